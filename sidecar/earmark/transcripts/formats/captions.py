"""WebVTT, with speakers as `<v Name>` or as "Name:". SubRip differs so little that it is read too."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import webvtt
from webvtt.errors import MalformedCaptionError

from earmark.transcripts.headings import Heading, fields_of, heading_in
from earmark.transcripts.labels import BRACKETS, COLON, PARENTHESES, Cast, Likeness, Opening, opening_of
from earmark.transcripts.rows import Row, Skipped, Unreadable

OPENING = re.compile(r"\s*(?:WEBVTT|(?:\d+\s+)?[\d:.,]+ +--> )")
_NO_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"(?=<v[ .\t])")
_NEW_SPEAKER = re.compile(r">>+\s*|-\s+|-(?=[^\W\d])")
_LONGEST_JOINED = 2000  # characters; captions with no punctuation would otherwise make one endless turn

_Block = list[tuple[int, str]]  # lines, with their numbers


@dataclass(frozen=True, slots=True)
class _Piece:
    """A line of a cue, or one voice's part of it."""

    line: int
    words: str
    opening: Opening | None
    opens_a_cue: bool
    new_speaker: bool


def rows_in(text: str, named: Collection[str]) -> Iterator[Row | Skipped]:
    """Joined files hold a call each, and so does each run of cues under a NOTE of its own caller, id or date."""
    calls: list[tuple[dict[str, str], list[_Piece]]] = [({}, [])]
    last_start = 0.0
    for block in _blocks(text):
        shared, pieces = calls[-1]
        line, first = block[0]
        if any("-->" in written for _, written in block):
            start, said = _cue_in(block)
            if pieces and first in ("0", "1") and start <= last_start:
                calls.append(({}, []))
            if " " in first and "-->" not in first:
                yield Skipped(line, "a cue's name")
            calls[-1][1].extend(said)
            last_start = start
            continue
        if pieces and not _NO_CUE.match(first):
            raise Unreadable(line, "this text belongs to no cue. Give it times, or remove the blank line above")
        headings = {number: heading_in(written.removeprefix("NOTE")) or Heading() for number, written in block}
        given = fields_of(headings.values())
        if first.startswith("WEBVTT"):
            calls.append((given, []))
        elif pieces and any(shared.get(name) != given[name] for name in given.keys() & {"caller", "call_id", "date"}):
            kept = {} if "caller" in given else {n: shared[n] for n in ("caller", "language") if n in shared}
            calls.append((kept | given, []))
        else:
            shared |= given
        unread = (n for n, written in block if not headings[n].field and written not in ("WEBVTT", "NOTE"))
        yield from (Skipped(number, "outside any cue") for number in unread)
    for section, (shared, pieces) in enumerate(calls):
        yield from _turns(pieces, shared, section, named)


def _turns(pieces: list[_Piece], shared: dict[str, str], section: int, named: Collection[str]) -> list[Row]:
    cast = Cast(((piece.words, piece.opening) for piece in pieces), named)
    cues = [piece for piece in pieces if piece.opens_a_cue]
    all_labelled = all(piece.opening for piece in cues)
    rows: list[Row] = []
    for piece in pieces:
        last = rows[-1].fields if rows else None
        if piece.opening:
            if not (piece.new_speaker or (all_labelled and piece.opens_a_cue)):
                cast.check(piece.opening, piece.line)
            speaker, words = piece.opening.label, piece.opening.text
        elif last and not piece.new_speaker:
            speaker, words = last["speaker"], piece.words
        else:
            raise Unreadable(piece.line, 'the cue has no speaker. Begin it with <v Name> or "Name:"')
        if last and last["speaker"] == speaker and _runs_on(last["text"]):
            last["text"] = f"{last['text']} {words}".strip()
        else:
            rows.append(Row(piece.line, shared | {"speaker": speaker, "text": words}, section))
    return rows


def _blocks(text: str) -> Iterator[_Block]:
    """They part at blank lines. Where files were joined without one, they part at a header or at a cue's times."""
    block: _Block = []
    for (number, written), (_, below) in pairwise(enumerate([*map(str.strip, text.split("\n")), ""], 1)):
        timed = any("-->" in above for _, above in block[:2])
        numbered = timed and block[0][1].isdigit()
        if timed and "-->" in below and numbered and not written.isdigit() and written.endswith("1"):
            block.append((number, written[:-1]))
            written = "1"
        elif timed and written.endswith("WEBVTT") and written != "WEBVTT":
            block.append((number, written.removesuffix("WEBVTT")))
            written = "WEBVTT"
        next_cue = timed and ("-->" in written or (numbered and written.isdigit() and "-->" in below))
        after_a_header = block and "-->" in written and block[0][1].startswith("WEBVTT")
        if block and (not written or next_cue or after_a_header or written.startswith("WEBVTT")):
            yield block
            block = []
        if written:
            block.append((number, written))
    if block:
        yield block


def _cue_in(block: _Block) -> tuple[float, list[_Piece]]:
    """Its start in seconds, and what is said. The library passes over a cue that it can't read, so each goes alone."""
    at = next(at for at, (_, written) in enumerate(block) if "-->" in written)
    line, times = block[at]
    try:
        cues = webvtt.from_string(f"WEBVTT\n\n{times.replace(',', '.')}\n.").captions
    except MalformedCaptionError:
        cues = []
    if not cues:
        raise Unreadable(line, "a cue's times must read like 00:01:02.000 --> 00:01:04.500")
    if at > 1:
        raise Unreadable(block[0][0], "this text belongs to no cue. Give it times, or remove the blank line above")
    pieces: list[_Piece] = []
    voiced = False
    for number, span in ((number, span) for number, written in block[at + 1 :] for span in _VOICE.split(written)):
        part = webvtt.Caption(text=span)
        words, voiced = html.unescape(part.text).strip(), voiced or bool(part.voice)
        mark = None if voiced else _NEW_SPEAKER.match(words)
        words = words[mark.end() :] if mark else words
        if part.voice:
            opening: Opening | None = Opening(html.unescape(part.voice).strip(), words, None, Likeness.LABEL)
        else:
            opening = None if voiced else opening_of(words, BRACKETS, COLON, PARENTHESES)
        if words or opening:
            pieces.append(_Piece(number if pieces else line, words, opening, not pieces, bool(mark)))
    return cues[0].start_in_seconds, pieces


def _runs_on(text: str) -> bool:
    """Captions break in mid-sentence, and a fact is read from a whole one."""
    return not text.endswith((".", "?", "!")) and len(text) < _LONGEST_JOINED
