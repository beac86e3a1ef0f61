"""JSON and JSON Lines: turns, calls that hold turns, or anything that wraps those."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from earmark.transcripts.rows import (
    CALL_FIELDS,
    NO_TURNS,
    SPEAKER_FIELDS,
    Row,
    Skipped,
    Unreadable,
    cleaned,
    fields_named,
    holds_a_name,
    key_of,
    shown,
    words_of,
)
from earmark.transcripts.speakers import side_named

OPENING = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\]\s*$)')
_HOLDS_CALLS = ("calls", "conversations", "sessions", "transcripts")
_HOLDS_TURNS = words_of("turns messages utterances segments transcript conversation dialogue transcriptobject artifact")
# An agent's set-up lists messages that nobody said.
_ABOUT_THE_CALL = words_of("metadata assistant assistantoverrides squad workflow analysis callanalysis")
_DETAILS = ("prosody", "screen", "tool")
_MACHINERY = frozenset(("tool", "function", "handoff", "config"))
_EVENTS = frozenset(("event", "attachment", "metadata", "typing"))
_STRING_OR_MARK = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\n]')
_BETWEEN_VALUES = re.compile(r"[\s,]*")


class _Object(dict[str, Any]):
    line: int


def rows_in(text: str) -> list[Row | Skipped]:
    sections = count(1)
    try:
        return [row for value in _values_in(text) for row in _rows_under(value, {}, 0, sections, 1)]
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON at column {error.colno}: {error.msg}"
        if text[error.pos :].startswith(("/", "#", "`", "]", "}")):
            cause += ". JSON has no comments, no ``` fences, and no comma before a closing bracket"
        raise Unreadable(error.lineno, cause) from None
    except RecursionError:
        raise Unreadable(None, "its JSON is nested too deeply to be a transcript") from None


def _values_in(text: str) -> Iterator[Any]:
    """One value or many. Numbers stay as written, since they may be ids."""
    lines = _opening_lines(text)

    def with_line(pairs: list[tuple[str, Any]]) -> _Object:
        made = _Object()
        made.line = next(lines, 1)
        for name, value in pairs:
            if made.setdefault(name, value) != value:
                raise Unreadable(made.line, f"{shown(name)} is there twice. Keep one")
        return made

    decoder = json.JSONDecoder(object_pairs_hook=with_line, parse_int=str, parse_float=str, strict=False)
    at = 0
    while (gap := _BETWEEN_VALUES.match(text, at)) and gap.end() < len(text):
        value, at = decoder.raw_decode(text, gap.end())
        if not isinstance(value, dict | list):
            raise Unreadable(text.count("\n", 0, at) + 1, "it is neither a turn nor a call. Give JSON objects")
        yield value


def _opening_lines(text: str) -> Iterator[int]:
    """The line on which each object opens, in the order in which they close, as the decoder hands them over."""
    line, opened = 1, []
    for found in _STRING_OR_MARK.finditer(text):
        if found[0] == "\n":
            line += 1
        elif found[0] == "{":
            opened.append(line)
        elif found[0] == "}" and opened:
            yield opened.pop()


def _rows_under(
    value: Any, shared: dict[str, str], section: int, sections: Iterator[int], line: int
) -> Iterator[Row | Skipped]:
    if isinstance(value, list):
        for item in value:
            yield from _rows_under(item, shared, next(sections) if isinstance(item, list) else section, sections, line)
    elif isinstance(value, _Object):
        own = _fields_of(value)
        if parts := _parts_of(value, own):
            if "id" in value and isinstance(value["id"], str) and any(key_of(name) in _HOLDS_TURNS for name in parts):
                own.setdefault("call_id", value["id"])
            shared = shared | {name: own[name] for name in CALL_FIELDS if name in own}
            for name in value:
                if name in parts:
                    yield from _rows_under(value[name], shared, next(sections), sections, value.line)
                elif key_of(name) not in _ABOUT_THE_CALL and _holds_speech(value[name]):
                    yield Skipped(value.line, f"{shown(name)} is not read, only {shown(parts[0])}")
        elif _is_machinery(value, own):
            yield Skipped(value.line, "a tool's call, a handoff or an event")
        elif _is_a_call_with_no_text(value, own):
            yield Skipped(value.line, NO_TURNS)
        else:
            if side_named(own.get("caller", "")) and own["caller"].isalpha() and not own.keys() & SPEAKER_FIELDS:
                own["role"] = own.pop("caller")  # {"user": "assistant", "text": ...}
                own.pop("known_as", None)
            yield _turn(value, shared | own, section, timed=bool(own.keys() & {"date", "time"}))
    elif value is not None:
        raise Unreadable(line, 'a list holds something that is no turn. Give each as {"speaker": ..., "text": ...}')


def _fields_of(value: _Object) -> dict[str, str]:
    metadata, call = value.get("metadata"), value.get("call")
    fields = _fields_of(metadata) if isinstance(metadata, _Object) else {}
    if isinstance(call, _Object):  # a report of a call describes it beside its turns
        described = _fields_of(call) | ({"call_id": call["id"]} if isinstance(call.get("id"), str) else {})
        fields |= {name: described[name] for name in CALL_FIELDS if name in described}
    for name, person in value.items():
        if isinstance(person, dict) and "caller" in fields_named([name], value.line):
            fields |= _caller_in(person)
    for field, name in fields_named(value, value.line).items():
        written = value[name]
        if isinstance(written, dict) and field in ("agent", *SPEAKER_FIELDS):
            written = written.get("role") or written.get("id") or written.get("name")
        elif isinstance(written, list) and field == "text" and _has_speaker(value):  # a chat message's parts
            parts = (part.get("text") if isinstance(part, dict) else part for part in written)
            written = " ".join(part for part in parts if isinstance(part, str))
        if isinstance(written, str | bool) and (written := cleaned(str(written)).strip()):
            fields[field] = written
            if field == "caller" and holds_a_name(name):
                fields["known_as"] = written
    return fields


def _caller_in(person: dict[str, Any]) -> dict[str, str]:
    """Their name never serves as their id, since two people may share it."""
    given = {key_of(name): cleaned(written).strip() for name, written in person.items() if isinstance(written, str)}
    fields = {
        "caller": given.get("role") or given.get("id"),
        "number": given.get("number") or given.get("phonenumber") or given.get("phone"),
        "known_as": given.get("name"),
    }
    return {field: written for field, written in fields.items() if written}


def _is_machinery(value: _Object, own: dict[str, str]) -> bool:
    """A tool's call or result, a handoff, or an event such as "joined", which a framework lists among the turns."""
    kinds = [written for name, written in value.items() if key_of(name) == "type" and isinstance(written, str)]
    words = words_of(" ".join([own.get("role", ""), *kinds]))
    return not _MACHINERY.isdisjoint(words) or "EVENT" in kinds or ("text" not in own and not _EVENTS.isdisjoint(words))


def _is_a_call_with_no_text(value: _Object, own: dict[str, str]) -> bool:
    signs = own.keys() & {"caller", "known_as", "number", "from_number", "call_id"}
    empty = any(key_of(name) in (*_HOLDS_CALLS, *_HOLDS_TURNS, "endedreason") for name in value)
    return "text" not in own and not _has_speaker(value) and bool(signs or empty)


def _has_speaker(value: _Object) -> bool:
    return bool(fields_named(value, value.line).keys() & {"role", "speaker"})


def _parts_of(value: _Object, own: dict[str, str]) -> list[str]:
    """The keys to look under. A known one is taken alone: an export also lists facts, which nobody said."""
    nested = {key_of(name): name for name, inner in value.items() if inner and isinstance(inner, list | dict)}
    known = [nested[key] for key in (*_HOLDS_CALLS, *_HOLDS_TURNS) if key in nested]
    if known := [name for name in known if key_of(name) != "artifact" or _holds_speech(value[name])]:
        return known[:1]
    if "text" in own or _has_speaker(value):
        return []
    others = [name for key, name in nested.items() if key not in _ABOUT_THE_CALL]
    # A call's other lists are of costs and the like. Those of a mere wrapper are all taken for calls or turns.
    wraps = not _is_a_call_with_no_text(value, own)
    return [name for name in others if _holds_speech(value[name]) or (wraps and _holds_objects(value[name]))]


def _holds_speech(inner: Any) -> bool:
    if isinstance(inner, list):
        return any(map(_holds_speech, inner))
    if not isinstance(inner, dict):
        return False
    texts = (written for name, written in inner.items() if "text" in fields_named([name], 0))
    deeper = (written for name, written in inner.items() if key_of(name) not in _ABOUT_THE_CALL)
    return any(isinstance(written, str | list) and written for written in texts) or any(map(_holds_speech, deeper))


def _holds_objects(inner: list[Any] | dict[str, Any]) -> bool:
    items = inner if isinstance(inner, list) else [item for item in inner.values() if isinstance(item, list | dict)]
    return any(isinstance(item, list | dict) for item in items)


def _turn(value: _Object, fields: dict[str, str], section: int, timed: bool) -> Row:
    name = fields_named(value, value.line).get("text")
    if name is None and not any(key_of(each) == "toolcalls" for each in value):
        raise Unreadable(value.line, "an object has neither `text` nor `turns`. Name its words `text`")
    if name and isinstance(value[name], dict):
        raise Unreadable(value.line, f"{shown(name)} is an object. Give the words as a string")
    if isinstance(value.get("id"), str):
        fields.setdefault("turn_id" if fields.keys() & SPEAKER_FIELDS else "call_id", value["id"])
    details = {key: value[key] for key in _DETAILS if isinstance(value.get(key), dict)}
    return Row(value.line, fields, section, details, timed)
