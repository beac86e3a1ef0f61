"""Does an engram find the earlier moment that was alike, where words alone can't? On actors left out of training.

pip install scikit-learn pyworld && python -m evals voice.engrams DATA

No corpus here has both callers' words and listeners' labels, so each Emo-DB clip is given a random request from
MultiDoGO. Two of an actor's turns are alike if listeners heard one emotion in both and annotators gave their requests
one intent. The words therefore say nothing of the manner, which is the case that engrams are for.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_models.engram import VoiceManners
from earmark_pipelines.persona.engrams import MANNERS, engram_of, is_unsettled, manner_of
from earmark_pipelines.recall.like_moments import MANNER_ALIKE, TOPIC_ALIKE
from evals.shared.arguments import data_folder
from training import speech
from training.engram.recordings import LINES, Recording, as_calls, as_heard, harper_valley, recorded
from training.engram.train import MANNER_OF

INTENTS = ("reportlostcard", "checkbalance", "changeseatassignment", "getproofofinsurance", "startserviceintent")
REQUESTS_AN_INTENT, DRAWS = 40, 20
MODEL = VoiceManners()
Voice = dict[str, float]
SIGNALS: dict[str, Callable[[Voice], Voice | None]] = {
    "words alone": lambda voice: None,
    "engram, less aperiodicity": lambda voice: {name: value for name, value in voice.items() if name != "breath"},
    "engram": lambda voice: voice,
}


@cache
def requests(data: Path) -> list[tuple[str, np.ndarray]]:
    rows = [json.loads(line) for line in (data / "training/multidogo.jsonl").read_text("utf-8").splitlines()]
    embedder, found = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()), []
    for intent in INTENTS:
        texts = sorted({row["text"] for row in rows if row["intent"] == intent and len(row["text"].split()) >= 5})
        found += [(intent, vector) for vector in embedder.embed(random.Random(0).sample(texts, REQUESTS_AN_INTENT))]
    return found


def histories(recordings: list[Recording]) -> Iterator[list[tuple[str, Voice]]]:
    """Each actor's turns that have a baseline, with the manner that listeners heard."""
    turns = defaultdict(list)
    for said, _, voice in as_heard(as_calls(recordings)):
        if "pitch" in voice:
            turns[said.speaker].append((MANNER_OF[said.emotion], voice))
    yield from turns.values()


def retrieval(actors: list[list[tuple[str, Voice]]], data: Path, signals: str) -> str:
    """Each turn in which listeners heard trouble is the live one, and the actor's others are the past."""
    counts, rng = Counter[str](), random.Random(0)
    for turns in actors * DRAWS:
        intents, texts = map(np.array, zip(*rng.sample(requests(data), len(turns)), strict=True))
        heard = np.array([manner for manner, _ in turns])
        manners = np.array([manner_of(None, SIGNALS[signals](voice), MODEL) for _, voice in turns])
        engrams = np.array([engram_of(text, manner, None) for text, manner in zip(texts, manners, strict=True)])
        nearness = texts @ texts.T if signals == "words alone" else engrams @ engrams.T
        for live, trouble in enumerate(np.isin(heard, ("frustrated", "sad"))):
            past = np.arange(len(turns)) != live
            alike = past & (heard == heard[live]) & (intents == intents[live])
            if wanted := trouble and alike.any():
                counts.update(wanted=1, first=int(alike[np.where(past, nearness[live], -2).argmax()]))
            passing = past & (texts @ texts[live] >= TOPIC_ALIKE) & (manners @ manners[live] >= MANNER_ALIKE)
            if passing.any() and (signals == "words alone" or is_unsettled(manners[live])):
                told = np.where(passing, nearness[live], -2).argmax()
                delight = intents[told] == intents[live] and "happy" in (heard[live], heard[told])
                counts.update(told=1, right=int(wanted and alike[told]), delight=int(delight))
    ratios = (("first", "wanted"), ("right", "told"), ("delight", "told"), ("right", "wanted"))
    return " | ".join(f"{counts[part] / counts[whole]:.2f}" for part, whole in ratios)


def manners(actors: list[list[tuple[str, Voice]]]) -> str:
    heard, voices = zip(*(turn for turns in actors for turn in turns), strict=True)
    guessed = [MANNERS[manner_of(None, voice, MODEL).argmax()] for voice in voices]
    return f"balanced accuracy over four manners, {len(heard)} clips: {balanced_accuracy_score(heard, guessed):.2f}"


def speakers(recordings: list[Recording]) -> None:
    heard = list(as_heard(recordings))
    truth = [said.speaker for said, _, _ in heard]
    features = {
        "an engram's manner": [manner_of(None, voice, MODEL) for _, _, voice in heard],
        "raw prosody": [[value or 0 for value in prosody.values()] for _, prosody, _ in heard],
    }
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    for name, rows in features.items():
        guessed = cross_val_predict(RandomForestClassifier(random_state=0), np.array(rows), truth, cv=folds)
        print(f"which of {len(set(truth))} speakers, from {name}: {balanced_accuracy_score(truth, guessed):.2f}")


def main() -> None:
    data = data_folder(__doc__)
    _, held_out = speech.split(speech.emodb_clips(data))
    print("line | signals | nearest is alike | told and alike | told, but one was happy | share of alike ones told")
    for line in LINES:
        actors = list(histories(recorded("emodb", held_out, line)))
        for signals in SIGNALS:
            print(line, signals, retrieval(actors, data, signals), sep=" | ")
        print(manners(actors))
    ordinary = [manner_of(None, voice, MODEL) for _, _, voice in as_heard(list(harper_valley(data, "caller")))]
    print(f"ordinary callers' turns heard as unsettled: {sum(map(is_unsettled, ordinary))} of {len(ordinary)}")
    speakers(as_calls(recorded("emodb", speech.emodb_clips(data))))
    speakers(recorded("librispeech", speech.librispeech_clips(data)))


if __name__ == "__main__":
    main()
