"""What stands above a call in a text: titles such as "=== Call 2 ===", and headings such as "Date:"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from earmark.transcripts.labels import CLOCK, ends_a_sentence, is_a_name, reads_as_speech
from earmark.transcripts.rows import CALL_FIELDS, fields_named, holds_a_name, key_of, words_of
from earmark.transcripts.speakers import is_role, side_named

_OF_A_CALL = words_of(
    "title subject topic transcript participants attendees exported generated created source file recording channel "
    "direction phone report asunto titulo"
)
# Only as the whole name: "Account Manager:" is speaking.
_WHOLE_NAMES = words_of("name email emailaddress account accountnumber queue reason nombre")
_NOTES = words_of("note notes summary status duration length outcome duracion resumen")
_CALL = r"(?:call|conversation|transcript|transcription|meeting|session|chat|llamada)"
_NUMBERED = re.compile(rf"[\W_]*{_CALL} ?(?:#|no\.? )?\d+(?: of \d+)?(?:[\W_]*| ?[-\u2013\u2014:(|].*)", re.IGNORECASE)
_ABOUT_A_CALL = re.compile(rf"(?=[A-Z])(?i:{_CALL} (?:with|from|on|of|con|de) .{{1,60}}|.{{0,40}}transcript)")
_WITHOUT_A_COLON = re.compile(r"((?:\w+ )?(?:ID|Id|Date)|\w+[ _]id)(?: [-\u2013\u2014] | ?= ?|\t)")
_DECORATED = re.compile(r"(?:==|[-*~_\u2014\u2500]{3}|#{1,6} ).*")
_END = re.compile(rf"\W*end of {_CALL}\W*", re.IGNORECASE)
_WITHIN_A_CALL = frozenset(words_of("hold transfer transferred page part continued music pause silence joined left"))
# What a transcriber adds between turns.
_MARK = re.compile(
    rf"[\[(]{CLOCK}[\])]|\d\d:\d\d:\d\d|transcribed by .{{1,40}}|.{{1,40}} (?:started|stopped) transcription"
    rf"|(?:meeting|transcription) ended after {CLOCK}.{{0,3}}",
    re.IGNORECASE,
)
_SHORT_REPLIES = frozenset(
    words_of(
        "hello hi hey good yes yeah no ok okay sure thanks thank bye goodbye welcome hola si buenas buenos gracias"
    )
)


@dataclass(frozen=True, slots=True)
class Heading:
    name: str = ""  # a title has none
    value: str = ""
    field: str | None = None

    @property
    def is_a_note(self) -> bool:
        """It may as well stand below a call, or within one."""
        return self.name.casefold().partition(" ")[0] in _NOTES


def heading_in(written: str) -> Heading | None:
    """Not "Customer: Bo Smith", which only the lines around it tell from a turn."""
    if found := _WITHOUT_A_COLON.match(written):
        written = f"{found[1]}:{written[found.end() :]}"
    name, colon, value = (part.strip(" *_#\t") for part in written.replace("\uff1a", ":").partition(":"))
    if (
        not colon or len(name) > 40 or is_role(name.partition("(")[0]) or name[-1:].isdigit()
    ):  # "Channel 1:" is speaking
        return None
    if field := next(iter(fields_named([name], 0).keys() & CALL_FIELDS), None):
        return Heading(name, value, field)
    if side_named(name) or reads_as_speech(name):
        return None
    other = name.casefold().partition(" ")[0] in (*_OF_A_CALL, *_NOTES) or key_of(name).endswith("transcript")
    return Heading(name, value) if other or key_of(name) in _WHOLE_NAMES else None


def fields_of(headings: Iterable[Heading]) -> dict[str, str]:
    """A caller's id comes before their name, in whichever order they stand."""
    fields: dict[str, str] = {}
    for heading in headings:
        if heading.field == "caller" and heading.value and holds_a_name(heading.name):
            fields["known_as"] = heading.value
            fields.setdefault("caller", heading.value)
        elif heading.field and heading.value:
            fields[heading.field] = heading.value
    return fields


def is_a_mark(written: str) -> bool:
    """As "[00:05:00]" or "--- on hold ---"."""
    within = _DECORATED.fullmatch(written) and not _WITHIN_A_CALL.isdisjoint(words_of(written))
    return bool(_MARK.fullmatch(written) or (within and not _NUMBERED.fullmatch(written)))


def is_a_title(written: str, after_a_break: bool = True) -> bool:
    plain = after_a_break and _ABOUT_A_CALL.fullmatch(written) and not ends_a_sentence(written)
    return bool(_DECORATED.fullmatch(written) or plain) or parts_calls(written)


def parts_calls(written: str) -> bool:
    """As "Call 2" or "End of call"."""
    return bool(_END.fullmatch(written) or (_NUMBERED.fullmatch(written) and not ends_a_sentence(written)))


def may_be_a_title(written: str, after_a_break: bool) -> bool:
    """Of a plain line between one call's last turn and the next one's headings."""
    short = len(written.split()) <= 10 and not ends_a_sentence(written) and not written[0].islower()
    return short and (after_a_break or bool(re.search(rf"\b{_CALL}\b", written, re.IGNORECASE)))


def is_a_value(text: str) -> bool:
    """A name, an id or a number, rather than something said."""
    words = words_of(text)
    name = is_a_name(re.sub(r"\s*[(<].*[)>]$", "", text)) or text.isdigit()
    finished = ends_a_sentence(text) and not text.endswith(("Jr.", "Sr.", "Ltd.", "Inc."))
    return bool(words) and name and not finished and words[0] not in _SHORT_REPLIES
