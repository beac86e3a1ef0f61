"""Whether two names or values are the same thing, by spelling or by sound."""

import re
from functools import lru_cache

import jellyfish
import Stemmer

from earmark_pipelines.language.pack import folded, packs

WORD = re.compile(r"[^\W_]+")
EMPTY_WORDS = frozenset({"dr", "doctor", "mr", "mrs", "ms", "of", "to", "s"}).union(
    *(pack.determiners for pack in packs().values())
)
IN_ENGLISH = {word: english for pack in packs().values() for english, own in pack.glossary.items() for word in own}
# Metaphone knows English spelling alone. These are the commonest sounds in names that it reads wrongly.
RESPELLINGS = [(r"[bm]h", "v"), (r"^s(?=[ei][ao])", "sh")]
SHORTEST_SOUND = 3  # shorter keys join too many different names


@lru_cache(maxsize=1 << 16)
def stems(text: str) -> frozenset[str]:
    words = [IN_ENGLISH.get(word, word) for word in WORD.findall(folded(text.casefold()))]
    # A stemmer is not safe to share between threads, and is cheap to make.
    return frozenset(Stemmer.Stemmer("english", 0).stemWords([w for w in words if w not in EMPTY_WORDS] or words))


@lru_cache(maxsize=1 << 16)
def sound_key(name: str) -> str:
    """Equal for names that sound alike, such as Siobhan and Shivon. Fit to be an index's key."""
    words = [word for word in WORD.findall(name.casefold()) if word not in EMPTY_WORDS]
    for spelling, sound in RESPELLINGS:
        words = [re.sub(spelling, sound, word) for word in words]
    return "".join(jellyfish.metaphone(word) if word.isascii() and word.isalpha() else word for word in words)


def _first_vowel(name: str) -> str:
    """Metaphone drops vowels, which alone tell Boston from Beeston. Front vowels are often heard as each other."""
    words = [word for word in WORD.findall(name.casefold()) if word not in EMPTY_WORDS]
    vowel = re.search("[aeiouy]", "".join(words))
    return "" if not vowel else "e" if vowel[0] in "eiy" else vowel[0]


def sounds_alike(one: str, other: str) -> bool:
    key = sound_key(one)
    return len(key) >= SHORTEST_SOUND and key == sound_key(other) and _first_vowel(one) == _first_vowel(other)


def mentions(text: str, phrase: str) -> bool:
    return stems(phrase) <= stems(text)
