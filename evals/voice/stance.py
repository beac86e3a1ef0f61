"""Arousal and stances against what listeners heard, and how often ordinary calls get a stance or a primer line.

pip install scikit-learn pyworld && python -m evals voice.stance DATA

Emo-DB is acted and its clips are levelled, so it flatters pitch and can't test loudness. The harder test sets its
angry and happy clips against the ordinary turns of Harper Valley's phone calls, which differ far more than its neutral.
"""

from collections import Counter, defaultdict

from sklearn.metrics import roc_auc_score

from earmark_pipelines.persona.stance import advice, read_stance
from evals.shared.arguments import data_folder
from training import speech
from training.engram.recordings import LINES, WARM_UP_TURNS, Recording, as_calls, as_heard, harper_valley, recorded

AROUSED = ("anger", "happiness")


def arousals(recordings: list[Recording]) -> list[tuple[Recording, float]]:
    """Of the turns that have a baseline."""
    turns, scored = Counter[str](), []
    for said, prosody, _ in as_heard(recordings):
        turns[said.speaker] += 1
        if turns[said.speaker] > WARM_UP_TURNS:
            scored.append((said, prosody["arousal"] or 0.0))
    return scored


def auc(scored: list[tuple[Recording, float]]) -> float:
    return roc_auc_score([said.emotion in AROUSED for said, _ in scored], [score for _, score in scored])


def stances(recordings: list[Recording]) -> None:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for said, _, voice in as_heard(recordings):
        reading = read_stance(said.text, voice, None, None)
        counted = counts[said.emotion or said.corpus]
        counted.update(["turns", reading.stance or "none"])
        counted["primer line"] += advice(reading, approval=False) is not None
    columns = ("turns", "none", "confident", "hesitant", "distracted", "stressed", "primer line")
    print("speech", *columns, sep=" | ")
    for name, counted in sorted(counts.items()):
        print(name, *(counted[column] for column in columns), sep=" | ")


def main() -> None:
    data = data_folder(__doc__)
    ordinary = [*harper_valley(data, "caller"), *harper_valley(data, "agent")]
    acted = {line: as_calls(recorded("emodb", speech.emodb_clips(data), line)) for line in LINES}
    print("line | arousal's AUC | for the worst actor | against ordinary phone turns")
    for line, recordings in acted.items():
        scored = arousals(recordings)
        speakers = {said.speaker for said, _ in scored}
        worst = min(auc([each for each in scored if each[0].speaker == speaker]) for speaker in speakers)
        against = auc([*(each for each in scored if each[0].emotion in AROUSED), *arousals(ordinary)])
        print(f"{line} | {auc(scored):.3f} | {worst:.3f} | {against:.3f}")
    stances([*acted["8 kHz"], *ordinary])
    held_out = {clip.speaker for clip in speech.split(speech.emodb_clips(data))[1]}
    print("The actors on whom no threshold was set:")
    stances([recording for recording in acted["8 kHz"] if recording.speaker in held_out])


if __name__ == "__main__":
    main()
