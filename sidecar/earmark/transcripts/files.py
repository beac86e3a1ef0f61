"""From a file's bytes to its calls. The format is told from the content, since names mislead."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from earmark.transcripts.calls import Options, calls_of
from earmark.transcripts.formats import captions, dialogue, documents, tables
from earmark.transcripts.rows import Row, Skipped, Unreadable, cleaned, shown
from earmark.wire.verbs import Remember

# Left to choose among all code pages, a detector reads short Spanish as Polish.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]
_DOCUMENT = re.compile(r"\s*(?:\{\\rtf|%PDF-|<\?xml|<!doctype|<html)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reading:
    calls: list[tuple[int, Remember]]  # each with its first line
    skipped: list[Skipped]


def read_file(path: Path, options: Options) -> Reading:
    """Every call, checked, and every line that is in none. Or an error that names the line and the cause."""
    try:
        found = list(
            _with_dialogues_opened(_rows_in(_text_of(path), path.suffix.lower(), options.names), options.names)
        )
        skipped = [each for each in found if isinstance(each, Skipped)]
        calls = calls_of([each for each in found if isinstance(each, Row)], options, skipped)
        return Reading(calls, sorted(skipped))
    except Unreadable as fault:
        raise fault.in_file(path) from None


def decoded(content: bytes) -> charset_normalizer.CharsetMatch:
    if (found := charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()) is None:
        raise Unreadable(None, "it is not text in a known encoding. Save it as CSV or text, in UTF-8")
    return found


def _text_of(path: Path) -> str:
    try:
        text = str(decoded(path.read_bytes()))
    except OSError as error:
        raise Unreadable(None, f"it cannot be read: {error.strerror}") from None
    return cleaned(re.sub(r"\r{0,2}\n|\r", "\n", text))


def _rows_in(text: str, suffix: str, named: Collection[str]) -> Iterable[Row | Skipped]:
    if _DOCUMENT.match(text):
        raise Unreadable(None, "it is a formatted document. Save it as plain text or CSV")
    if suffix in (".json", ".jsonl", ".ndjson") or documents.OPENING.match(text):
        return documents.rows_in(text)
    if suffix == ".vtt" or captions.OPENING.match(text):
        return captions.rows_in(text, named)
    if header := tables.find_header(text):
        return tables.rows_in(text, header)
    if suffix in (".csv", ".tsv") and text.strip():
        raise Unreadable(
            1, "no row names the columns. Add one that has `speaker` and `text`, above a row for each turn"
        )
    return dialogue.rows_in(text, named)


def _with_dialogues_opened(rows: Iterable[Row | Skipped], named: Collection[str]) -> Iterator[Row | Skipped]:
    """A cell or a string with no speaker of its own may hold a whole call as "Name: text"."""
    for number, row in enumerate(rows):
        if isinstance(row, Skipped) or row.fields.keys() & {"role", "speaker"}:
            yield row
        elif dialogue.opens_with_a_turn(row.fields.get("text", ""), named=bool(row.label)):
            yield from _opened(row, number, named)
        else:
            yield row


def _opened(row: Row, number: int, named: Collection[str]) -> Iterator[Row | Skipped]:
    shared = {name: value for name, value in row.fields.items() if name not in ("name", "turn_id")}
    try:
        found = list(dialogue.rows_in(row.fields["text"], named))
    except Unreadable as fault:
        raise Unreadable(row.line, f"on line {fault.line} of its transcript, {fault.cause}") from None
    for each in found:
        if isinstance(each, Skipped):
            yield Skipped(row.line, f"line {each.line} of its transcript: {each.reason}")
        elif (inner := each.fields.get("caller")) and inner != shared.get("caller", inner):
            cause = f"the caller is {shown(shared['caller'])}, and its transcript names {shown(inner)}. Drop one"
            raise Unreadable(row.line, cause)
        else:
            section = (number, each.section) if "\n" in row.fields["text"] else row.section
            yield Row(row.line, shared | each.fields, section)
