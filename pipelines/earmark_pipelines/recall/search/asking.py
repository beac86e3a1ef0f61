"""Makes a query of the caller's words."""

import re
from collections.abc import Collection
from dataclasses import replace

from earmark_pipelines.ports import Embedder, Lexicon
from earmark_pipelines.recall.search.query import Query, last_words
from earmark_pipelines.words import plain_words

_WORD = re.compile(r"([^\W\d_]+)(['\u2019]s\b)?")
_FIRST_NAME = re.compile(r"\bI (?=(?:I|my)\b)")


def query_for(text: str, speakers: Collection[str], embedder: Embedder, lexicon: Lexicon) -> Query:
    """`speakers` are the words of the names on the caller's side."""
    text = last_words(text)
    query = Query(text=text, vector=embedder.embed([text])[0], lexicon=lexicon)
    wanted = in_first_person(query.around[1], speakers)
    return query if wanted == text else replace(query, reworded=embedder.embed([wanted])[0])


def in_first_person(text: str, speakers: Collection[str]) -> str:
    """People say "I" of themselves. Their name would only draw the turns that greet or thank them."""

    def own(word: re.Match[str]) -> str:
        is_speaker = word[1][0].isupper() and "".join(plain_words(word[1])) in speakers
        return ("my" if word[2] else "I") if is_speaker else word[0]

    changed = _WORD.sub(own, text) if speakers else text
    return text if changed == text else _FIRST_NAME.sub("", changed)
