"""Turns to train and test on: real words, real speakers' voices with synthetic shifts, and synthetic screens.

The words are GoEmotions (Demszky and others, 2020; Apache-2.0), PriMock57 (Babylon Health, 2022; CC BY 4.0) and the
model-written approvals below. No corpus here has both a hesitant voice and its words, so the two are paired at random.
"""

import random
import re
import zlib
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.persona.baseline import FURTHEST, NORMS
from earmark_pipelines.persona.engrams import INTERACTIONS, STANCES, signals_of
from earmark_pipelines.persona.prosody import FILLER
from earmark_pipelines.persona.stance import advice, is_approval, read_stance
from earmark_pipelines.records import Turn
from earmark_pipelines.words import sentences
from training.engram.recordings import Recording

COMMENTS = 3000
OFFER = "Shall I go ahead?"
OPENINGS = ("", "", "Um, ", "Uh, ", "Well, ")
YESES = ("yes", "yeah", "sure", "okay", "fine", "yes please", "all right", "I guess so", "I suppose", "yeah, maybe")
ENDINGS = (
    *(".", "?", ", go ahead.", ", do it.", ", that works.", ", that's fine.", ", send it.", ", book it.", ", I guess."),
    *(", go ahead with the transfer.", ", cancel the order.", ", pay the bill.", ", renew it.", ", I think so."),
)
# The direction in which each kind of synthetic turn leaves the speaker's real voice.
SHIFTS = (
    {},
    {},
    {"pace": -1, "rise": 1, "fillers": 1, "drawn_out": 1, "delay": 1.5, "pauses": 1.5},
    {"melody": -1.3, "pace": 1, "delay": 1},
    {"pitch": 1.3, "brightness": 1.3, "loudness": 1.3},
)

_embedder = cache(lambda: OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()))
_embedding = cache(lambda text: _embedder().embed([text])[0])


def held_out_speakers(recordings: list[Recording]) -> set[str]:
    return set(sorted({recording.speaker for recording in recordings})[1::3])


def texts(data: Path, held_out: bool) -> tuple[list[str], list[str]]:
    """Ordinary sentences, and approvals. One in five of each is held out."""
    comments = [line.split("\t")[0] for line in (data / "goemotions/train.tsv").read_text().splitlines()]
    spoken = [
        sentence
        for path in sorted(data.glob("primock57/*patient.TextGrid"))
        for said in re.findall(r'text = "(.+)"', path.read_text())
        for sentence in sentences(re.sub(r"<.*?>", "", said))
        if sentence
    ]
    ordinary = random.Random(0).sample(sorted(set(comments)), COMMENTS) + sorted(set(spoken))
    approvals = sorted({(text := "".join(parts))[0].upper() + text[1:] for parts in product(OPENINGS, YESES, ENDINGS)})

    def share(all_texts: list[str]) -> list[str]:
        return [text for text in all_texts if (zlib.crc32(text.encode()) % 5 == 0) == held_out]

    return share(ordinary), share(approvals)


def synthetic_turns(
    count: int, words: tuple[list[str], list[str]], voices: list[dict[str, float]], rng: random.Random
) -> list[Turn]:
    ordinary, approvals = words
    # Most of the approvals hedge and most of the voices are acted, so plain ones are drawn more often.
    approvals = approvals + 3 * [text for text in approvals if not re.search("Um|Uh|guess|suppose|maybe|think", text)]
    voices = voices + 2 * [voice for voice in voices if all(abs(value) < 2 for value in voice.values())]
    turns = []
    for _ in range(count):
        text = rng.choice(approvals if rng.random() < 0.35 else ordinary)
        question = rng.choice((OFFER, OFFER, OFFER, None))
        turns.append(turn_of(text, _shifted(rng.choice(voices), text, rng), rng, question))
    return turns


def _shifted(real: dict[str, float], text: str, rng: random.Random) -> dict[str, float]:
    voice = {name: value + rng.gauss(0, 0.3) for name, value in real.items()}
    voice["fillers"] = len(FILLER.findall(text)) / NORMS["fillers"].step
    voice["drawn_out"], voice["delay"] = 0, rng.gauss(0, 0.6)
    for name, direction in rng.choice(SHIFTS).items():
        if rng.random() < 0.6:
            voice[name] = voice.get(name, 0) + direction * rng.uniform(1, 3.5)
    # As on a first turn, or from a host that measures little.
    missing = rng.choice((0, 0, 0, 0.3))
    return {name: float(np.clip(value, -FURTHEST, FURTHEST)) for name, value in voice.items() if rng.random() > missing}


def turn_of(text: str, voice: dict[str, float], rng: random.Random, question: str | None = None) -> Turn:
    """With a synthetic screen, which has nothing to do with the voice."""
    screen: dict[str, str | None] = {"app": f"app {rng.randrange(1000)}", "interaction": rng.choice(INTERACTIONS)}
    screen["first_app"] = "another" if rng.random() < 0.25 else screen["app"]
    place = {"id": "", "call_id": "", "turn_id": "", "position": 1, "said_at": datetime(2000, 1, 1, tzinfo=UTC)}
    turn = Turn(**place, speaker="caller", text=text, question=question, voice=voice, screen=screen)
    return masked(turn, voice=True, screen=True)


def masked(turn: Turn, *, voice: bool, screen: bool) -> Turn:
    """The turn with only those signals, and the stance that the rules then give it."""
    turn = replace(turn, voice=turn.voice if voice else None, screen=turn.screen if screen else None)
    reading = read_stance(turn.text, turn.voice, turn.screen, turn.screen and {"app": turn.screen["first_app"]})
    notable = advice(reading, is_approval(turn.text, turn.question))
    return replace(turn, stance=reading.stance if notable else None, cues=reading.cues)


def inputs(turns: list[Turn]) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([_embedding(turn.text) for turn in turns]), np.stack([signals_of(turn) for turn in turns])


def labels(turns: list[Turn]) -> np.ndarray:
    return np.array([STANCES.index(turn.stance) for turn in turns])
