"""The texts that train and measure the mood heads, and their embeddings."""

import json
import pickle
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.directives import tidied
from earmark_pipelines.persona.mood_words import cue, named_in

# GoEmotions (Demszky et al. 2020) has no working states, so each takes its nearest emotions.
STATES = {
    "confident": {"approval", "pride", "optimism"},
    "uncertain": {"nervousness", "fear"},
    "confused": {"confusion"},
    "frustrated": {"annoyance", "anger"},
    "insight": {"realization"},
    "breakthrough": {"relief", "excitement"},
}
FEELINGS = {
    "worried": {"nervousness", "fear"},
    "sad": {"sadness", "grief", "disappointment"},
    "happy": {"joy", "excitement", "pride"},
}
LABELS = STATES | FEELINGS
AIMS = ("correction", "plants")  # which only the call sentences have
OPENERS = [
    "From now on,",
    "Next time",
    "In future",
    "Going forward,",
    "Please remember,",
    "Note for next time:",
    "For future reference,",
    "Whenever I call,",
    "Every time we speak,",
    "Keep in mind,",
    "Make a note:",
    "No, that's wrong,",
    "um so from here on",
    "Put this on my file:",
    "Just so you know for later,",
    "I've told you before,",
    "As a rule,",
    "On all my calls,",
]
PER_LABEL = 1600
UNLABELLED = 6000
PLAIN_QUESTIONS, PLAIN_STATEMENTS = 1500, 700
_ASKS = re.compile(r"(?:what|how|which|when|where|is|are|do|does|can|could|will) ", re.IGNORECASE)
_QUESTION = re.compile(r"\b(?:what|how|is (?:there|it|that)|are there|does) [a-z' ]{10,70}\?", re.IGNORECASE)


@dataclass(frozen=True)
class Example:
    text: str
    labels: frozenset[str]
    emotions: frozenset[str] = field(default=frozenset(), compare=False)  # as GoEmotions' raters gave them


def goemotions(data: Path, split: str) -> list[Example]:
    names = (data / "goemotions" / "labels.txt").read_text("utf-8").split()
    examples = []
    for line in (data / "goemotions" / f"{split}.tsv").read_text("utf-8").splitlines():
        text, numbers, _ = line.split("\t")
        emotions = {names[int(number)] for number in numbers.split(",")}
        labels = frozenset(label for label in LABELS if LABELS[label] & emotions)
        examples.append(Example(text, labels, frozenset(emotions)))
    return examples


def subsample(examples: Sequence[Example], seed: int) -> list[Example]:
    shuffled = random.Random(seed).sample(examples, len(examples))
    chosen = [example for example in shuffled if not example.labels][:UNLABELLED]
    for label in LABELS:
        chosen += [example for example in shuffled if label in example.labels][:PER_LABEL]
    return list(dict.fromkeys(chosen))


def call_sentences(seed: int) -> list[Example]:
    """Model-written and model-labelled. A line that starts with "=" gives the labels of the lines under it."""
    examples, labels, chance = [], frozenset[str](), random.Random(seed)
    for line in Path(__file__).with_name("calls.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            labels = frozenset(line[1:].split())
        elif line.startswith("*"):
            for text in line[1:].split("|"):
                examples += [Example(f"{opener} {text.strip()}.", labels) for opener in chance.sample(OPENERS, 3)]
        elif line and not line.startswith("#"):
            examples += [Example(text.strip(), labels) for text in line.split("|")]
    return examples


def patient_turns(data: Path, day: str) -> list[list[str]]:
    """What the patient said in each of a day's PriMock57 consultations."""
    calls = []
    for path in sorted((data / "primock57").glob(f"{day}_*_patient.TextGrid")):
        said = (
            " ".join(re.sub(r"<[^>]*>", "", text).split()) for text in re.findall('text = "(.*)"', path.read_text())
        )
        calls.append([text for text in said if re.search(r"\w", text)])
    return calls


def plain_patient_turns(data: Path) -> list[str]:
    """The first day's that name no feeling, so that a symptom is not taken for one. The second day only measures."""
    return [text for call in patient_turns(data, "day1") for text in call if not any(named_in(tidied(text)))]


def plain_requests(data: Path, seed: int) -> list[str]:
    """Customers' turns of MultiDoGO (Peskov et al. 2019) and what ACI-Bench's speakers ask (Yim et al. 2023).

    Nobody labelled them for mood. They are taken to show none, since on Reddit a bare question is often confusion.
    """
    rows = map(json.loads, (data / "training/multidogo.jsonl").read_text("utf-8").splitlines())
    said = sorted({row["text"] for row in rows if len(row["text"].split()) >= 4})
    said += sorted(set(_QUESTION.findall((data / "training/aci_bench.jsonl").read_text("utf-8"))))
    plain = [text for text in said if not (any(named_in(tidied(text))) or cue("confused").search(text.lower()))]
    random.Random(seed).shuffle(plain)
    questions = [f"{text.rstrip(' ?.').capitalize()}?" for text in plain if _ASKS.match(text)]
    return [*questions[:PLAIN_QUESTIONS], *[text for text in plain if not _ASKS.match(text)][:PLAIN_STATEMENTS]]


def embedded(texts: Sequence[str], cache: Path | None) -> NDArray[np.float32]:
    known = pickle.loads(cache.read_bytes()) if cache and cache.exists() else {}
    if missing := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(missing, OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()).embed(missing), strict=True))
        if cache:
            cache.write_bytes(pickle.dumps(known))
    return np.array([known[text] for text in texts])
