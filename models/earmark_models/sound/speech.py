"""What the sidecar asks of a speech recogniser."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from onnxruntime import RunOptions

from earmark_models.sound.audio import Samples

USUAL_TURN_S = 3


@dataclass(frozen=True, slots=True)
class Transcript:
    text: str = ""
    confidence: float = 0.0  # the geometric mean of its tokens' probabilities


@dataclass(frozen=True, slots=True)
class Utterance:
    audio: Samples  # 16 kHz, a few seconds at most
    language: str
    doubtful: bool = False  # it may be no speech at all, so only a sure transcript counts
    names: Sequence[str] = ()  # spellings to prefer
    interrupted: bool = False  # it stops in mid-speech, and its last moments will be heard again
    guess: str = ""  # what was heard in the start of this audio. It is checked, and only saves time


class Attempt:
    """One run of a recogniser, which any thread can stop."""

    def __init__(self, *, alone: bool = False) -> None:
        self.alone = alone  # nothing else is being recognised, so it may spread over several cores
        self.options = RunOptions()
        self.options.log_severity_level = 4  # being stopped is no error

    @property
    def stopped(self) -> bool:
        return bool(self.options.terminate)

    def stop(self) -> None:
        self.options.terminate = True


class Recogniser(Protocol):
    languages: Collection[str]

    def transcribe(self, utterance: Utterance, attempt: Attempt) -> Transcript | None:
        """Empty text for noise. None if the attempt was stopped in time to save any work."""

    def usual_turn_s(self) -> float:
        """Measures how long a lane takes here over a turn of `USUAL_TURN_S`."""
