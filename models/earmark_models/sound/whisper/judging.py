"""Whisper writes something for any sound. This is how its inventions are told from speech."""

import re
from collections.abc import Callable

UNSURE_EDGE_S = 0.2  # a word that starts this near the end of an interrupted utterance is left to the next
SURE, FEW_WORDS = 0.5, 2
DOUBTFUL_WORD, DOUBTFUL_WORDS = 0.33, 0.6
CAPTION_OVER_CONFIDENCE, CAPTION_OF_A_WORD = 0.4, 0.12  # a real lone word may draw that much
_LAST_WORD = re.compile(r"(?<=\s)\S{1,20}$")  # some scripts have no spaces, and a whole sentence is no word
# A run of words, said again and again to the end of the text, the last time perhaps cut short.
_LOOP = re.compile(r"(.{2,}?)\1{2,}.{0,40}$|(.{12,}?)\2.{0,40}$", re.IGNORECASE)


def loops(text: str) -> bool:
    return bool(_LOOP.search(text))


def without_loop(text: str) -> str:
    return _LOOP.sub(lambda loop: loop[1] or loop[2], text)


def cut_at_a_word(text: str, start: str) -> str:
    """The `start` of the text, less any word or character that it has only part of."""
    start = start.rstrip("\N{REPLACEMENT CHARACTER}")
    return _LAST_WORD.sub("", start) if re.match(r"\w", text[len(start) :]) else start


def _is_convincing(text: str, confidence: float) -> bool:
    """Such words were said, even if a cough came first."""
    return confidence >= SURE and len(set(re.findall(r"\w+", text.casefold()))) > FEW_WORDS and not loops(text)


def is_noise(text: str, confidence: float, doubtful: bool, caption: Callable[[], float]) -> bool:
    """`caption` is the chance that Whisper would sooner have described the sound, as in "[dog barks]"."""
    if not any(character.isalnum() for character in text):
        return True
    # The voice detector can miss one short word, which Whisper is never sure of. It seldom misses several.
    if doubtful and confidence < (DOUBTFUL_WORD if len(text.split()) == 1 else DOUBTFUL_WORDS):
        return True
    return not _is_convincing(text, confidence) and caption() > max(
        CAPTION_OVER_CONFIDENCE * confidence, CAPTION_OF_A_WORD
    )
