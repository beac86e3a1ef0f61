"""Makes a query of the caller's words."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from earmark_pipelines.ports import Embedder, Lexicon, Vector
from earmark_pipelines.recall.search.query import Query, last_words
from earmark_pipelines.words import plain_words

_NAME = re.compile(r"([^\W\d_]+)(['\u2019]s\b)?")


@dataclass(frozen=True, slots=True)
class Asker:
    embedder: Embedder
    lexicon: Lexicon | None = None
    towards_answers: Callable[[Vector], Vector] | None = None  # it suits one embedder only

    def query(self, text: str, speakers: Collection[str] = ()) -> Query:
        """`speakers` are the words of the names on the caller's side."""
        text = last_words(text)
        query = Query(text=text, vector=self.embedder.embed([text])[0], lexicon=self.lexicon)
        own = in_first_person(text, speakers)
        sought = query.vector if own == text else self.embedder.embed([own])[0]
        if self.towards_answers and query.asks_a_fact:
            sought = self.towards_answers(sought)
        return replace(query, answer=sought)


def in_first_person(text: str, speakers: Collection[str]) -> str:
    """People say "I" of themselves. Their name would only draw the turns that greet or thank them."""

    def own(word: re.Match[str]) -> str:
        is_speaker = word[1][0].isupper() and "".join(plain_words(word[1])) in speakers
        return ("my" if word[2] else "I") if is_speaker else word[0]

    return re.sub(r"\b(?:I )+(?=(?:I|my)\b)", "", _NAME.sub(own, text)) if speakers else text
