"""Printing callers' words, which must never act as markup or as terminal escapes."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

if TYPE_CHECKING:
    from pydantic import BaseModel

console = Console(markup=False, highlight=False, emoji=False)
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def plain(value: object, style: str = "") -> Text:
    text = "" if value is None else str(value)
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in text), style)


def escaped(text: str) -> str:
    """With control characters written as JSON writes them, so that JSON means the same as before."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def json_of(reply: "BaseModel", indent: int | None = None) -> str:
    """JSON itself lets through the controls from U+007F to U+009F, and terminals obey those too."""
    return escaped(reply.model_dump_json(indent=indent))


def printed_json(reply: "BaseModel", as_json: bool) -> bool:
    if as_json:
        print(json_of(reply, indent=2))
    return as_json


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints nothing if there are no rows. Ids and dates are never wrapped, so that they can be copied."""
    columns = (Column(name, no_wrap=name in ("id", "date"), overflow="fold") for name in headings)
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    if table.row_count:
        console.print(table)
