"""Text as the word index sees it."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

import Stemmer

_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_]+")  # Chinese and Japanese have no spaces
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
# Combining marks are among these, with the two letters that decompose into one.
_MANY_MARKS = re.compile(r"[\W\uff9e\uff9f]{32}")
_CONTRACTION = re.compile(r"n['\u2019]t\b|['\u2019](?:s|m|d|ll|re|ve)\b")
_PLACEHOLDER = re.compile(r"\[[A-Z_]+\]")
_SENTENCE_END = re.compile(r"\s(?<=[.!?\u3002]\s)(?<!\b[DM]r\.\s)(?<!\bMrs\.\s)(?<!\bMs\.\s)\s*")

_FUNCTION_WORDS = """
    a about after again all also am an and any anything are as at be because been before being both but by ca can could
    did do does doing done for from had has have having he her here hers herself him himself his how i if in into is it
    its just me more most my myself no nor not of off on once only or other our ours out over own same she should so
    some something such than that the their theirs them then there these they this those through to too under until up
    us very was we were what when where which while who whom why will with wo would you your yours yourself
    al como con de del el en es esta este la las le lo los mi mis para pero por que se su sus te tu un una y yo
"""
_SMALL_TALK = """
    absolutely actually afternoon ah alright awesome bye certainly cheers cool correct course day definitely eh else er
    erm evening exactly fine going gonna good goodbye got great hang hear hello help hey hi hm hmm hold huh know like
    lovely mhm mm moment morning much need needed nice nope nothing now oh ok okay one perfect please really right
    second see sorry sounds sure thank thanks think today uh uhm um welcome well wow yeah yep yes yup
    adios bien bueno buenos buenas claro dias gracias hola si tardes vale
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
SMALL_TALK = frozenset(_SMALL_TALK.split())


def normalised(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a run longer than any language's is cut up."""
    if text.isascii():
        return text
    cuts = [run.end() for run in _MANY_MARKS.finditer(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pairwise([0, *cuts, len(text)]))


def plain_words(text: str) -> list[str]:
    """Lower case, with no accents, contractions or redaction placeholders."""
    folded = normalised("NFKD", _PLACEHOLDER.sub(" ", text)).casefold()
    if folded.isascii():  # the usual case, and several times faster
        return _ASCII_WORD.findall(_CONTRACTION.sub("", folded) if "'" in folded else folded)
    return _WORD.findall(_CONTRACTION.sub("", _ACCENT.sub("", folded)))


def terms(text: str) -> list[str]:
    return _stems([word for word in plain_words(text) if word not in FUNCTION_WORDS])


def content_terms(text: str) -> set[str]:
    return set(_stems(content_words(text)))


def content_words(text: str) -> list[str]:
    """None for "okay, thank you, bye"."""
    return [word for word in plain_words(text) if word not in FUNCTION_WORDS and word not in SMALL_TALK]


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text.strip())


def _stems(words: list[str]) -> list[str]:
    return list(Stemmer.Stemmer("english", 0).stemWords(words))
