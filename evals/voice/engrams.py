"""What engrams hold: an ablation on speakers left out of training, and how far they give a speaker away.

pip install scikit-learn && python -m evals voice.engrams DATA
"""

import argparse
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from earmark_models.engram import OnnxEngrams
from earmark_pipelines.persona.engrams import STANCES, decoded
from earmark_pipelines.persona.prosody import Prosody
from earmark_pipelines.records import Turn
from training.engram import examples
from training.engram.recordings import Recording, all_recordings, as_heard

SYNTHETIC_TURNS = 4000
FOLDS = 4
ABLATION = {"text": (False, False), "with prosody": (True, False), "with screen": (False, True), "all": (True, True)}
MODEL = OnnxEngrams()

Heard = list[tuple[Recording, Prosody, Turn]]


def engrams(turns: list[Turn], signals: str) -> np.ndarray:
    voice, screen = ABLATION[signals]
    return MODEL.encode(*examples.inputs([examples.masked(turn, voice=voice, screen=screen) for turn in turns]))


def linear_probe() -> BaseEstimator:
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))


def emotions(heard: Heard, held_out: set[str]) -> None:
    acted = [(recording, turn) for recording, _, turn in heard if recording.emotion]
    truth = np.array([recording.emotion for recording, _ in acted])
    test = np.array([recording.speaker in held_out for recording, _ in acted])
    turns = [turn for _, turn in acted]
    print(f"\nEmo-DB's four emotions, balanced accuracy of a linear probe on {test.sum()} clips of held-out actors")
    features = {signals: engrams(turns, signals) for signals in ABLATION}
    for name, rows in {**features, "the encoder's signals, unfused": examples.inputs(turns)[1]}.items():
        guessed = linear_probe().fit(rows[~test], truth[~test]).predict(rows[test])
        print(f"  {name}: {balanced_accuracy_score(truth[test], guessed):.2f}")


def stances(turns: list[Turn]) -> None:
    print(f"\nThe decoder against the rules' reading of all signals, macro F1 on {len(turns)} synthetic turns")
    for signals in ABLATION:
        guessed = [STANCES.index(decoded(engram, MODEL)) for engram in engrams(turns, signals)]
        scores = f1_score(examples.labels(turns), guessed, average=None)
        each = ", ".join(f"{stance} {score:.2f}" for stance, score in zip(STANCES, scores, strict=True))
        print(f"  {signals}: {scores.mean():.2f} ({each}), with a stance for {np.count_nonzero(guessed)} turns")


def notes(heard: Heard, held_out: set[str]) -> None:
    print("\nWhat held-out speakers' real turns decode to")
    counts: dict[str, Counter[str | None]] = {}
    for recording, _, turn in heard:
        if recording.speaker in held_out:
            stance = decoded(engrams([turn], "with prosody")[0], MODEL)
            counts.setdefault(recording.emotion or recording.corpus, Counter())[stance] += 1
    for name, counted in counts.items():
        print(f"  {name}: {dict(counted)}")


def search(turns: list[Turn]) -> None:
    distinct = list({turn.text: turn for turn in turns}.values())
    found = (engrams(distinct, "text") @ engrams(distinct, "all").T).argmax(axis=1)
    share = np.mean(found == np.arange(len(distinct)))
    print(f"\nA turn's words alone find its full engram first among {len(distinct)}: {share:.2f}")


def speakers(heard: Heard, corpus: str) -> None:
    own = [row for row in heard if row[0].corpus == corpus]
    truth, turns = [recording.speaker for recording, _, _ in own], [turn for _, _, turn in own]
    same_words = [replace(turn, text="It is on the table.") for turn in turns]
    people = len(set(truth))
    print(f"\nWhich of {people} {corpus} speakers, in {len(own)} clips: balanced accuracy (chance {1 / people:.2f})")
    features = {
        "engrams of text": engrams(turns, "text"),
        "engrams with prosody": engrams(turns, "with prosody"),
        "engrams with prosody, all with the same words": engrams(same_words, "with prosody"),
        "raw prosody": np.array([[value or 0 for value in prosody.values()] for _, prosody, _ in own]),
    }
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for name, rows in features.items():
        linear, forest = (
            balanced_accuracy_score(truth, cross_val_predict(probe, rows, truth, cv=folds))
            for probe in (linear_probe(), RandomForestClassifier(random_state=0))
        )
        print(f"  {name}: linear {linear:.2f}, random forest {forest:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    rng = random.Random(1)
    recordings = all_recordings(data)
    held_out = examples.held_out_speakers(recordings)
    print(f"{len(held_out)} of {len({said.speaker for said in recordings})} speakers are held out:", sorted(held_out))
    heard = [(said, prosody, examples.turn_of(said.text, voice, rng)) for said, prosody, voice in as_heard(recordings)]
    voices = [turn.voice for said, _, turn in heard if said.speaker in held_out and turn.voice]
    synthetic = examples.synthetic_turns(SYNTHETIC_TURNS, examples.texts(data, held_out=True), voices, rng)
    emotions(heard, held_out)
    stances(synthetic)
    notes(heard, held_out)
    search(synthetic)
    speakers(heard, "emodb")
    speakers(heard, "librispeech")


if __name__ == "__main__":
    main()
