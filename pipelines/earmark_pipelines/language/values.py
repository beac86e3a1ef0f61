"""From the words as spoken to a value that can stand alone in a primer."""

import re
from itertools import dropwhile, groupby

from earmark_pipelines.language.pack import Pack, folded, words_in
from earmark_pipelines.language.spans import Span

PLACEHOLDER = re.compile(r"\[[A-Z][A-Z0-9_ ]*\]")
MARKUP = re.compile(r"[<>\[\]{}\n]")
EDGES = " ,.;:!?¿¡-'\"()/"
LONGEST_VALUE = 20  # words


def value_of(span: Span, text: str, pack: Pack) -> str | None:
    """`text` is the span's whole line. None for a redacted value, or one that only points at something."""
    if any(span.start < found.end() and found.start() < span.end for found in PLACEHOLDER.finditer(text)):
        return None
    spoken = [word for word in MARKUP.split(span.words)[0].split() if word.strip(EDGES).lower() not in pack.fillers]
    unstuttered = [word for word, repeats in groupby(spoken) for _ in (repeats if len(word) < 2 else [word])]
    # A capital makes an article part of a name: "El Paso".
    value = " ".join(dropwhile(lambda word: _is_article(word, span, pack), unstuttered)).strip(EDGES)
    words = words_in(value)
    if len(words) > LONGEST_VALUE or (pack.empty.issuperset(words) and not (value.isupper() and len(value) > 1)):
        return None
    return value


def _is_article(word: str, span: Span, pack: Pack) -> bool:
    return folded(word) in pack.determiners and (word.islower() or span.kind not in ("home", "origin", "name"))
