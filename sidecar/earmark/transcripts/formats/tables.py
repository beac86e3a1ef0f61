"""CSV and its kin, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from earmark.transcripts.formats.dialogue import opens_with_a_turn
from earmark.transcripts.rows import SPEAKER_FIELDS, Row, Skipped, Unreadable, fields_named, holds_a_name

DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 50
# The apostrophe that an export puts before whatever a spreadsheet could take for a formula.
_ESCAPED_FORMULA = re.compile(r"""(?:^|(?<=[;\t\n]))'(?=['" ]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^'(?='*[\t\n])""")
# Whole cells, since "#1001" is an id and "Total Fitness Ltd" is a customer.
ASIDE = re.compile(r"#(?:[ #].*)?|(?:grand |sub-?)?totals?(?:[\W\d]|rows?|calls?|turns?|records?)*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(text: str) -> Header | None:
    """The first line that names the text's column and another. Whatever stands above it is a title."""
    for line, written in enumerate(islice(io.StringIO(text), MOST_TITLE_LINES), 1):
        if header := _header_in(written, line):
            return header
    return None


def rows_in(text: str, header: Header) -> Iterator[Row | Skipped]:
    above = enumerate(islice(io.StringIO(text), header.line - 1), 1)
    yield from (Skipped(line, "above the header") for line, written in above if written.strip())
    found = list(_rows_under(text, header))
    # An export also has rows of facts and the like.
    is_export = any(isinstance(row, Row) and row.fields.get("kind") == "turn" for row in found)
    for row in found:
        no_turn = is_export and isinstance(row, Row) and row.fields.get("kind", "turn") != "turn"
        yield Skipped(row.line, "not a turn") if no_turn else row


def _header_in(written: str, line: int) -> Header | None:
    for delimiter in DELIMITERS:
        with suppress(csv.Error):
            names = [name.strip() for name in next(csv.reader([written], delimiter=delimiter, skipinitialspace=True))]
            if len(fields := fields_named(dict.fromkeys(names), line)) > 1 and "text" in fields:
                return Header(line, delimiter, names)
    return None


def _rows_under(text: str, header: Header) -> Iterator[Row | Skipped]:
    names, columns = header.names, _columns(header.names, header.line)
    stray, after_blank, section, under_a_new_header = None, False, 0, False
    for line, cells in records(islice(io.StringIO(text), header.line, None), header.line, header.delimiter):
        filled = [at for at, cell in enumerate(cells) if cell]
        fields = {field: _ESCAPED_FORMULA.sub("", cells[at]) for field, at in columns.items() if at in filled}
        if not filled:
            pass
        elif cells == names or _is_another_header(cells, columns):
            section += _columns(cells, line).keys() != columns.keys()
            names, columns, stray, under_a_new_header = cells, _columns(cells, line), None, True
            yield Skipped(line, "another header")
        elif _is_aside(cells[filled[0]], fields, alone=len(cells) == 1):
            yield Skipped(line, "a comment, a total or a rule")
        elif len(filled) == 1 and len(cells) < len(names):
            if _header_in(cells[filled[0]], line):
                raise Unreadable(line, "another table begins here, with another delimiter. Import it as its own file")
            # A footer, if it is set apart and no row follows. Otherwise it is the rest of somebody's words.
            if not (after_blank or stray):
                raise _broken_row(line)
            stray = stray or line
            yield Skipped(line, "below the table")
        elif stray:
            raise _broken_row(stray)
        elif not any(names[filled[-1] :]):
            raise Unreadable(line, f"it has more cells than the header. Quote text that has {header.delimiter!r} in it")
        elif len(cells) <= columns["text"]:
            raise _broken_row(line)
        else:
            # It may be another file's first row, which does not go on with the caller above.
            section += under_a_new_header and "caller" in columns and "caller" not in fields
            under_a_new_header = False
            by_name = "caller" in fields and holds_a_name(names[columns["caller"]])
            yield Row(line, fields | ({"known_as": fields["caller"]} if by_name else {}), section)
        after_blank = not filled


def _columns(names: list[str], line: int) -> dict[str, int]:
    return {field: names.index(name) for field, name in fields_named(names, line).items()}


def _is_another_header(cells: list[str], columns: dict[str, int]) -> bool:
    """Joined files may order their columns differently. But "Customer,Message" may be a turn."""
    fields = {field for cell in cells if len(cell) < 40 for field in fields_named([cell], 0)}
    if "text" not in fields or any(cell[:1].isdigit() for cell in cells):
        return False
    return fields == columns.keys() or len(fields) > 2 or bool(fields & {"speaker", "role"})


def records(lines: Iterable[str], header_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """From the lines under a header, each with the line on which it begins."""
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        cause = f"a cell's quotes do not pair up ({error}). Quote the whole cell, and double each quote inside it"
        raise Unreadable(line, cause) from None


def _is_aside(first_cell: str, fields: dict[str, str], alone: bool) -> bool:
    """A row that holds somebody's words is never one."""
    is_rule = not any(map(str.isalnum, first_cell + "".join(fields.values())))
    text = fields.get("text", "")
    spoken = bool(text and fields.keys() & SPEAKER_FIELDS) or opens_with_a_turn(text, named=False)
    return is_rule or (alone and first_cell.startswith("#")) or (bool(ASIDE.fullmatch(first_cell)) and not spoken)


def _broken_row(line: int) -> Unreadable:
    return Unreadable(line, "it has too few cells for a turn. Put text that runs over several lines in quotes")
