"""Fillers heard in the audio, against the transcribers' "um" and "uh", which are taken out of the text first.

python -m evals voice.fillers DATA

They are matched by count within each turn. Nobody says one in `emodb` or `librispeech`, so those show false alarms.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from earmark_models.sound.audio import FRAME_MS
from earmark_pipelines.persona.prosody import FILLER, describe
from training.engram.recordings import all_recordings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for recording in all_recordings(parser.parse_args().data):
        words, said = FILLER.subn("", recording.text)
        prosody = describe(recording.contour, FRAME_MS, words, [])
        heard, ms, drawn_out = (int(prosody[name] or 0) for name in ("fillers", "duration_ms", "drawn_out"))
        totals[recording.corpus.split()[0]].update(
            turns=1, ms=ms, said=said, heard=heard, right=min(said, heard), drawn_out=drawn_out
        )
    for corpus, total in totals.items():
        print(
            f"{corpus}: {total['turns']} turns, {total['ms'] / 60_000:.1f} minutes;",
            f"precision {total['right']} of {total['heard']}, recall {total['right']} of {total['said']};",
            f"{total['drawn_out']} drawn-out syllables",
        )


if __name__ == "__main__":
    main()
