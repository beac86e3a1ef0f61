"""How often each stance is read in real speech, and how often a turn that approves nothing gets a primer line.

python -m evals voice.stance DATA
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from sklearn.metrics import roc_auc_score

from earmark_pipelines.persona.stance import advice, read_stance
from training.engram.recordings import all_recordings, as_heard


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    aroused, scores = [], []
    for recording, prosody, voice in as_heard(all_recordings(parser.parse_args().data)):
        reading = read_stance(recording.text, voice, None, None)
        counted = counts[f"{recording.corpus} {recording.emotion or ''}".strip()]
        counted.update(["turns", reading.stance or "none"])
        counted["primer line"] += advice(reading, approval=False) is not None
        if recording.emotion:
            aroused.append(recording.emotion in ("anger", "happiness"))
            scores.append(prosody["arousal"])
    columns = ("turns", "none", "confident", "hesitant", "distracted", "stressed", "primer line")
    print("speech", *columns, sep=" | ")
    for name, counted in sorted(counts.items()):
        print(name, *(counted[column] for column in columns), sep=" | ")
    print(f"arousal AUC on emodb: {roc_auc_score(aroused, scores):.3f}")


if __name__ == "__main__":
    main()
