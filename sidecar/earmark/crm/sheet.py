"""A CSV file's header and rows, as spreadsheets save them. It is never held in memory."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from earmark.crm.columns import Choices, is_known
from earmark.transcripts.files import decoded
from earmark.transcripts.formats import captions, documents, tables
from earmark.transcripts.rows import Unreadable, cleaned, key_of

CHUNK = 2**20  # bytes, and the longest line in characters
SPOKEN = {"speaker", "role"}
_AS_TEXT = re.compile(r'^="(.*)"$|^\'(?=[\d=+\-@])', re.DOTALL)  # how spreadsheets keep a leading zero or plus


@dataclass(frozen=True, slots=True)
class Sheet:
    path: Path
    encoding: str
    line: int  # the header's
    delimiter: str
    headings: list[str]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Those under the header that are not blank, each with the line on which it begins."""
        lines = islice(_lines(self.path, self.encoding), self.line, None)
        for line, cells in tables.records(lines, self.line, self.delimiter):
            if any(cells):
                yield line, [_AS_TEXT.sub(r"\1", cell) if cell[:1] in "='" else cell for cell in cells]


def sheet_in(path: Path, choices: Choices) -> Sheet | None:
    """None if it is not a table of customers. Whatever is wrong with it is then the transcripts' reader's to say."""
    with suppress(OSError, Unreadable):
        if not path.is_file():  # a pipe can be read only once
            return None
        encoding = _encoding_of(path)
        top = list(islice(_lines(path, encoding), tables.MOST_TITLE_LINES))
        text = "".join(top)
        if documents.OPENING.match(text) or captions.OPENING.match(text):
            return None
        if not choices.said_anything and tables.find_header(text):
            return None
        # In a text file, only the first line is surely nobody's words.
        candidates = top if path.suffix.lower() in (".csv", ".tsv") or choices.said_anything else top[:1]
        found = [header for line, written in enumerate(candidates, 1) for header in headers_in(written, line, choices)]
        if found:
            return Sheet(path, encoding, *found[0])
    return None


def is_header(cells: list[str], choices: Choices) -> bool:
    """A title such as "Customer, Acme Ltd" has one known heading, and a header has at least two."""
    known = [cell for cell in cells if is_known(cell, choices)]
    return len(known) > 1 and not any(cell[:1].isdigit() for cell in cells[:1] if cell not in known)


def headers_in(written: str, line: int, choices: Choices) -> Iterator[tuple[int, str, list[str]]]:
    for delimiter in tables.DELIMITERS:
        with suppress(csv.Error):
            cells = [cell.strip() for cell in next(csv.reader([written], delimiter=delimiter, skipinitialspace=True))]
            if is_header(cells, choices) and (choices.said_anything or SPOKEN.isdisjoint(map(key_of, cells[:2]))):
                yield line, delimiter, cells


def _encoding_of(path: Path) -> str:
    """From the first part that is not ASCII, since the only accent may be on the last line."""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            if b"\0" in chunk:
                return decoded(chunk).encoding
            if not (chunk := chunk + file.readline(CHUNK)).isascii():
                return decoded(chunk).encoding
    return "utf_8"


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            while written := file.readline(CHUNK):
                if len(written) == CHUNK:
                    raise Unreadable(None, f"it has a line of over {CHUNK:,} characters, which no row needs")
                yield cleaned(written)
    except UnicodeError:
        raise Unreadable(None, "it is in more than one encoding. Save it as CSV, in UTF-8") from None
    except OSError as error:
        raise Unreadable(None, f"it cannot be read: {error.strerror}") from None
