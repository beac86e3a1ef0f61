"""A caller's words, made safe and short enough to put in front of a language model."""

import math
import re

from earmark_pipelines.episodes import parts_of
from earmark_pipelines.words import normalised, terms

QUOTE_WORDS = 32
QUOTE_CHARACTERS = 240
# Look-alikes, so that nothing quoted can close the quote or the primer, or open a tag, a template or a code block.
_DEFUSED = str.maketrans('<>"\u201c\u201d`{}\\', "\u2039\u203a''''()/")


def defuse(text: str) -> str:
    """One line, with no markup and nothing invisible."""
    spaced = " ".join(normalised("NFKC", text).split())
    visible = spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))
    return visible.translate(_DEFUSED)


def shorten(text: str, query: str = "", most_words: int = QUOTE_WORDS) -> str:
    """Keeps the sentence that best matches the query, and as much around it as fits."""
    if len(text.split()) > most_words:
        parts, asked = parts_of(text), set(terms(query))
        first = last = max(range(len(parts)), key=lambda at: len(asked.intersection(terms(parts[at]))))
        while last + 1 < len(parts) and _count(parts[first : last + 2]) <= most_words:
            last += 1
        while first > 0 and _count(parts[first - 1 : last + 1]) <= most_words:
            first -= 1
        words = " ".join(parts[first : last + 1]).split()
        cut_short = last + 1 < len(parts) or len(words) > most_words
        text = "\u2026" * (first > 0) + " ".join(words[:most_words]) + "\u2026" * cut_short
    longest = QUOTE_CHARACTERS * max(most_words, QUOTE_WORDS) // QUOTE_WORDS
    return text if len(text) <= longest else text[:longest] + "\u2026"


def estimate_tokens(text: str) -> int:
    """Errs high, since hosts use it as a hard budget: a token per four letters, and per other mark."""
    return sum(math.ceil(len(run) / 4) for run in re.findall(r"[A-Za-z]+|\d{1,2}|\S", text))


def _count(parts: list[str]) -> int:
    return sum(len(part.split()) for part in parts)
