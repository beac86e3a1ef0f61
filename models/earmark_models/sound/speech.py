"""What the sidecar asks of a speech recogniser."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from earmark_models.sound.audio import Samples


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


class Recogniser(Protocol):
    languages: Collection[str]

    def transcribe(self, utterance: Utterance, abandoned: Callable[[], bool] = bool) -> Transcript | None:
        """Empty text for noise. None if `abandoned()` was true at a point where it could stop."""
