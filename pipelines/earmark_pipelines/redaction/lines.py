"""What redaction takes and gives."""

from dataclasses import dataclass, field
from importlib.resources import files

from earmark_pipelines.language.pack import packs
from earmark_pipelines.records import Speaker

CATEGORIES: tuple[str, ...] = (
    "card",
    "security_code",
    "pin",
    "one_time_code",
    "password",
    "bank_account",
    "iban",
    "national_id",
    "passport_or_licence",
    "phone",
    "email",
    "street_address",
    "date_of_birth",
    "ip_address",
    "api_key",
)
LANGUAGES = tuple(code for code in packs() if (files(__package__) / "words" / f"{code}.toml").is_file())

# A question, a card number in eight pieces with an acknowledgement after each, a read-back and a correction.
WINDOW = 20


@dataclass(frozen=True, slots=True)
class Line:
    speaker: Speaker
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Finding:
    category: str
    value: str = field(repr=False)  # normalised: "four one" and "4-1" are both "41"


@dataclass(frozen=True, slots=True)
class Redacted:
    text: str
    findings: tuple[Finding, ...] = ()
    # For each placeholder, in order: the start and end of what it replaced, and its own length.
    edits: tuple[tuple[int, int, int], ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Span:
    """The characters of one line that hold a value."""

    start: int
    end: int
    category: str
    value: str = field(repr=False)
