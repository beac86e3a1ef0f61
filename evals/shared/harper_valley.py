"""Harper Valley's bank calls (Wu, Nafziger, Scodary and Maas, 2020; CC BY 4.0), as the benchmarks read them.

The folder holds `transcript/NAME.json` and `audio/{caller,agent}/NAME.wav`, as in the corpus's own `data` folder.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

ONE_TURN_WITHIN_MS = 1000


@dataclass
class SpokenTurn:
    start_ms: int
    end_ms: int
    text: str


def recorded_calls(folder: Path, side: str = "caller") -> Iterator[tuple[Path, list[SpokenTurn]]]:
    """Each call's recording of that side, with the turns as its transcribers wrote them."""
    transcripts = sorted(folder.glob("transcript/*.json"))
    if not transcripts:
        raise SystemExit(f"{folder} has no transcript/*.json. Give the path of the Harper Valley data.")
    for transcript in transcripts:
        turns: list[SpokenTurn] = []
        for segment in json.loads(transcript.read_bytes()):
            text = " ".join(word for word in segment["human_transcript"].split() if word[0] not in "[<")
            if text and segment["speaker_role"] == side:
                turn = SpokenTurn(segment["start_ms"], segment["start_ms"] + segment["duration_ms"], text)
                if turns and turn.start_ms < turns[-1].end_ms + ONE_TURN_WITHIN_MS:
                    earlier = turns.pop()
                    turn = SpokenTurn(earlier.start_ms, turn.end_ms, f"{earlier.text} {text}")
                turns.append(turn)
        yield folder / "audio" / side / f"{transcript.stem}.wav", turns


def word_error_rate(truths: Sequence[str], heard: Sequence[str]) -> float:
    """After Whisper's normaliser, with each digit a word, so that "7 1 5" and "715" agree."""
    normaliser = EnglishTextNormalizer()

    def tokens(text: str) -> str:
        return " ".join("1" if token == "one" else token for token in re.findall(r"\d|[^\W\d]+", normaliser(text)))

    return float(jiwer.wer([tokens(text) for text in truths], [tokens(text) for text in heard]))
