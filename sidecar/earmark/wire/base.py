"""Shapes that both the verbs and the live socket use."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

LONGEST_TEXT = 20_000
MOST_TURNS = 5000
_MOST_FIELDS = 32  # more than any request has


def _iso_8601(written: object) -> object:
    """Pydantic would read "20240105" as seconds since 1970."""
    try:
        return written if isinstance(written, date) else datetime.fromisoformat(written)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError("give an ISO 8601 time, such as 2026-03-10T21:30:00-07:00") from None


def _language_of(tag: str) -> str:
    if not (found := re.fullmatch(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]{1,8}){0,3}", tag)):
        raise ValueError("give a language code, such as en or es-MX")
    return found[1].lower()


def _in_range(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2999:
        raise ValueError("the year must be from 1900 to 2999")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be blank")
    return text


Id = Annotated[str, StringConstraints(max_length=256), AfterValidator(_not_blank)]
Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT)]
Moment = Annotated[
    datetime, BeforeValidator(_iso_8601), AfterValidator(_in_range), Field(description="ISO 8601. With no offset, UTC.")
]
Language = Annotated[str, AfterValidator(_language_of)]
Speaker = Literal["caller", "agent"]
Outcome = Literal["helped", "wrong"]
Measure = Annotated[float, Field(ge=-1e6, le=1e6)] | None
Count = Annotated[int, Field(ge=0, le=10**9)] | None


class Sent(BaseModel):
    """From a host. A field that is not known is an error, since a misspelt one would be silently ignored."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _with_few_unknown_fields(cls, given: Any) -> Any:
        """Each unknown field costs an error, and a few are enough to refuse it by."""
        if not isinstance(given, dict) or len(given) <= _MOST_FIELDS:
            return given
        return dict(islice(given.items(), _MOST_FIELDS)) | {n: given[n] for n in cls.model_fields if n in given}


class Answered(BaseModel):
    """From the sidecar. A newer one may add fields."""

    model_config = ConfigDict(extra="allow", defer_build=True, json_schema_serialization_defaults_required=True)


class Screen(Sent):
    app: Id
    interaction: Literal["viewing", "editing", "idle"]
    title: Annotated[str, StringConstraints(max_length=1000)] | None = None


class Tool(Sent):
    """Marks an agent's turn as the report of a tool call. Its text says what was tried, and was not spoken."""

    name: Id
    ok: bool


class OffTheRecord(Answered):
    """What was done about a caller's wish, so that the agent can confirm just that."""

    scopes: list[str] = Field(description="Of turn, previous, topic, next, rest_of_call and call.")
    erased: int = Field(description="Earlier turns, of both sides.")


class Persona(Answered):
    shaped: bool = Field(default=False, description="The persona brain put something in this primer.")
    words: list[str] = Field(default=[], description="Those lines of the primer.")


class Prosody(Answered):
    """A value that could not be measured is null."""

    pitch_median_hz: Measure = None
    pitch_std_hz: Measure = None
    final_pitch_slope: Measure = Field(default=None, description="Semitones a second, over the last 400 ms of voice.")
    words_per_minute: Measure = None
    intensity_db: Measure = None
    intensity_std_db: Measure = None
    brightness_db: Measure = Field(default=None, description="Energy above 500 Hz over energy below.")
    pitch_movement: Measure = Field(default=None, description="Semitones a second, up or down.")
    vowel_std_db: Measure = None
    tilt_db: Measure = Field(default=None, description="The spectrum's slope in the louder vowels. Effort raises it.")
    aperiodicity_db: Measure = Field(default=None, description="Breath near 3 kHz. Null unless pyworld tracked it.")
    tempo: Measure = Field(default=None, description="Speed without the pauses. 1 is typical.")
    duration_ms: Count = None
    pause_count: Count = None
    pause_ms: Count = None
    fillers: Count = None
    drawn_out: Count = Field(default=None, description="Syllables held for longer than speech needs.")
    answer_delay_ms: Count = Field(default=None, description="From the end of the agent's turn.")
    arousal: Measure = Field(default=None, description="0 is this caller's usual; higher is more worked up.")


class Source(Answered):
    """A turn, or one of the host's records."""

    call_id: str | None
    turn_id: str | None
    record_id: str | None = None


class Memory(Answered):
    id: str
    kind: str
    text: str
    sources: list[Source]
    said_at: datetime
    imported: bool = Field(default=False, description="It stands in the host's records.")
    by_staff: bool = Field(default=False, description="An operator typed or confirmed it in the inspector.")


class Recalled(Memory):
    score: float
    why: dict[str, float] = Field(description="The evidence for it, by channel.")
    in_primer: bool


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings in one line, without the values, which may be a caller's words."""
    findings = []
    for error in islice(errors, 5):
        where = ".".join(str(part)[:40] for part in error["loc"])
        what = "this is not a known field" if error["type"] == "extra_forbidden" else error["msg"][:200]
        findings.append(f"{where}: {what.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(findings)
