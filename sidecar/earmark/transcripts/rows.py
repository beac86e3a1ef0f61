"""What every format is read into, and the many names that files give to the same field."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError

# Where a file has two names for one field, the earlier here wins.
_NAMES = {
    "text": "text utterance content message transcript transcription said speech sentence body words dialogue "
    "messagetext utterancetext turntext transcripttext whatwassaid spokentext texto mensaje transcripcion",
    "role": "role speakerrole speakertype participantrole participanttype sendertype side rol",
    "speaker": "speaker speakername speakerlabel who saidby spokenby participant sender author party speakerid from "
    "participantid hablante interlocutor quien locutor orador",
    "name": "name nombre",
    "caller": "caller callerid customerid clientid userid patientid memberid idcliente customer client user patient "
    "callername customername clientname patientname cliente paciente",
    "number": "customernumber callernumber customerphone callerphone customerphonenumber callerphonenumber",
    "from_number": "fromnumber",
    "to_number": "tonumber",
    "direction": "direction calldirection",
    "phone": "phone phonenumber telephone mobile telefono",
    "channel": "channel channelindex channeltag",
    "call_id": "callid callsid conversationid sessionid interactionid transcriptid chatid idllamada "
    "iddellamada callref callreference call conversation session llamada",
    "turn_id": "turnid utteranceid messageid",
    "date": "startedat calldate startdate callstart callstartedat started date datetime day fecha fechahora dia "
    "dateofcall calldatetime dateandtime startdatetime fechayhora starttimestamp starttimeunixsecs",
    "time": "timestamp time starttime calltime createdat saidat sentat absolutetime start hora",
    "language": "language lang locale languagecode idioma",
    "agent": "agent agentname agentid agente",
    "interrupted": "interrupted",
    "kind": "kind",
}
_FIELDS = {name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())}
_NAMED_CALLERS = ("callername", "customer", "client", "user", "patient", "paciente")
_LEFT_BEHIND = re.compile(
    r"\x1b\[[\d;]{0,20}m|[\0-\x08\x0e-\x1f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)
_OTHER_SPACE = re.compile(r"[\xa0\u2007\u2009\u202f]")
SPEAKER_FIELDS = ("role", "speaker", "name")
_HINTS = ("direction", "phone", "channel")  # a sheet may well have two of these
# `known_as` is the caller's name, which may be another's too.
CALL_FIELDS = (
    *("caller", "known_as", "number", "from_number", "to_number", "direction", "phone"),
    *("call_id", "date", "time", "language", "agent"),
)
NO_TURNS = "a call with no turns"


class Unreadable(Exception):
    """A fault in a file, or something that it leaves open. The cause says what to do about it."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause

    def in_file(self, path: Path) -> EarmarkError:
        where = f"{path}, line {self.line}" if self.line else path
        return EarmarkError("bad_file", f"{where}: {self.cause}.")


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    """A line, or the row or object that begins on it, of which nothing is stored."""

    line: int
    reason: str


@dataclass(slots=True)
class Row:
    """One turn, as written. A blank field is left out."""

    line: int
    fields: dict[str, str] = field(repr=False)
    section: Hashable = 0  # rows of two sections are one call only if they share an id
    details: dict[str, Any] = field(default_factory=dict)  # prosody, screen and tool
    timed: bool = True  # False if any time that it has is only its call's

    @property
    def label(self) -> str:
        return next((self.fields[name] for name in SPEAKER_FIELDS if name in self.fields), "")


@lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    """Without case, accents or punctuation."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", unaccented.casefold()))


def key_of(name: str) -> str:
    """The same for "Call ID", "call_id" and "callId"."""
    return "".join(words_of(name))


def fields_named(names: Iterable[str], line: int) -> dict[str, str]:
    """For each field, which of the names holds it."""
    ranked: dict[tuple[str, int], str] = {}
    for name in names:
        if found := _field_named(name):
            if found in ranked and found[0] not in _HINTS:
                raise Unreadable(line, f"{shown(name)} is there twice. Keep one")
            ranked[found] = name
    return {field: ranked[field, rank] for field, rank in sorted(ranked, reverse=True)}


@lru_cache(maxsize=1024)
def _field_named(name: str) -> tuple[str, int] | None:
    return _FIELDS.get(key_of(re.sub(r"\([^()]*\)\s*$", "", name)))  # "Date (UTC)"


def holds_a_name(caller_field: str) -> bool:
    """Whether a field such as `customer` may give a person's name for their id."""
    return key_of(caller_field).startswith(_NAMED_CALLERS) and not key_of(caller_field).endswith("id")


def cleaned(text: str) -> str:
    """Without what copying and exporting leave behind, any of which could hide a word from redaction."""
    return unicodedata.normalize("NFC", _OTHER_SPACE.sub(" ", _LEFT_BEHIND.sub("", text)))


def shown(value: str) -> str:
    """For a message: short, and with no terminal escapes."""
    return repr(value if len(value) <= 40 else value[:39] + "…")
