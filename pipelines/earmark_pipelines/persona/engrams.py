"""A turn's topic, manner and screen as one vector, by which a live turn finds earlier moments that were like it."""

import zlib
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from earmark_pipelines.intake.noise import Noise
from earmark_pipelines.persona.mood_words import family_of
from earmark_pipelines.ports import Vector
from earmark_pipelines.records import ENGRAM_DIMENSIONS, Mood

MANNERS = ("calm", "happy", "frustrated", "sad", "worried", "confused")
UNSETTLED = slice(MANNERS.index("frustrated"), None)
UNSETTLED_FROM = 0.6
WORDS_SHARE = 0.7  # of the manner, where the words show one and there is a voice too
INTERACTIONS = ("viewing", "editing", "idle")
APP_BITS = 8
TOPIC_SHARE, MANNER_SHARE, SCREEN_SHARE = 0.55, 0.4, 0.05
# The last number is always 0. An engram in which it is not was made another way, and can't be compared.
TOPIC_DIMENSIONS = ENGRAM_DIMENSIONS - len(MANNERS) - len(INTERACTIONS) - APP_BITS - 1
Screen = Mapping[str, str | None]


class VoiceModel(Protocol):
    def chances(self, voice: Mapping[str, float]) -> Mapping[str, float]:
        """Of some of `MANNERS`, adding up to 1. `voice` is from `against_usual`."""


def manner_of(mood: Mood | None, voice: Mapping[str, float] | None, model: VoiceModel) -> Vector:
    """The roots of the chances of `MANNERS`, so that the product of two manners is how far they overlap."""
    heard = model.chances(voice) if voice else {"calm": 1.0}
    chances = np.array([heard.get(manner, 0.0) for manner in MANNERS], np.float32)
    if worded := manner_in_words(mood):
        share = WORDS_SHARE if voice else 1.0
        chances *= 1 - share
        chances[MANNERS.index(worded)] += share
    return np.sqrt(chances)


def manner_in_words(mood: Mood | None) -> str | None:
    if mood and mood.feeling:
        family = family_of(mood.feeling)
        return family if family in MANNERS else "sad"  # raters class embarrassment and guilt with sadness
    return mood.state if mood and mood.state in MANNERS else None


def is_unsettled(manner: Vector) -> bool:
    return bool(manner[UNSETTLED] @ manner[UNSETTLED] >= UNSETTLED_FROM)


def engram_of(text_vector: Vector, manner: Vector, screen: Screen | None, noise: Noise | None = None) -> Vector:
    """`text_vector` is by whichever model recall uses. Most of its numbers keep nearly all of its meaning."""
    topic = np.pad(text_vector[:TOPIC_DIMENSIONS], (0, max(0, TOPIC_DIMENSIONS - len(text_vector))))
    parts = ((TOPIC_SHARE, topic), (MANNER_SHARE, manner), (SCREEN_SHARE, _screen(screen)))
    engram = _unit(np.concatenate([share**0.5 * _unit(part) for share, part in parts]))
    return np.pad(noise.added_to(engram) if noise else engram, (0, 1))


def is_comparable(engram: Vector | None) -> bool:
    return engram is not None and not engram[-1]


def _screen(screen: Screen | None) -> Vector:
    if not screen:
        return np.zeros(len(INTERACTIONS) + APP_BITS, np.float32)
    app = zlib.crc32((screen.get("app") or "").casefold().encode())
    doing = [screen.get("interaction") == name for name in INTERACTIONS]
    return np.array([*doing, *(0.5 if app >> bit & 1 else -0.5 for bit in range(APP_BITS))], np.float32)


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
