"""Whether this sidecar can take one more call."""

from earmark.engine.resources import metrics
from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark.errors import EarmarkError
from earmark.settings import Limits
from earmark.wire import live

OR_SEND_TRANSCRIPTS = 'Try again, or start with transcripts: "host".'
# A call keeps a core busy for about this many usual turns' recognition each second, its voice detection and primers
# included. Past that share of the cores, turns queue for longer than the deadline allows.
USUAL_TURNS_A_SECOND, BUSY_SHARE = 0.6, 0.6
FEWEST_PER_LANE = 2  # a slow model's calls are late even alone, and drafts still serve them


def audio_calls_held(usual_turn_s: float, lanes: int) -> int:
    return max(FEWEST_PER_LANE * lanes, int(BUSY_SHARE * lanes / (USUAL_TURNS_A_SECOND * usual_turn_s)))


class Capacity:
    def __init__(self, limits: Limits, speech: SpeechScheduler | None, audio_calls: int) -> None:
        self._audio_calls = audio_calls
        self._limits = limits
        self._speech = speech

    def check_speech(self, start: live.Start, language: str) -> None:
        speech = self._speech
        if start.needs_recogniser and speech is None:
            raise EarmarkError("speech_disabled", 'speech.enabled is false here. Start with transcripts: "host".')
        if start.needs_recogniser and speech and language not in speech.recogniser.languages:
            message = (
                f"The speech model does not know {language!r}. Check the code, or set a multilingual speech.model."
            )
            raise EarmarkError("bad_language", message)

    def check_room(self, start: live.Start, calls: int, *, reopening: bool) -> None:
        """A call that was cut off is still a call in progress, so a backlog does not keep it out."""
        limits, speech = self._limits, self._speech
        if calls >= limits.calls:
            raise _refusal("call", "too_many_calls", "The sidecar is at limits.calls. Try again, or raise it.")
        if not (start.needs_recogniser and speech):
            return
        if speech.calls >= self._audio_calls:
            message = (
                f"The recogniser has its {self._audio_calls} calls (limits.audio_calls_per_lane). {OR_SEND_TRANSCRIPTS}"
            )
            raise _refusal("audio_call", "too_many_calls", message)
        if not reopening and (backlog_s := speech.backlog_s) > limits.backlog_s:
            message = (
                f"The recogniser is {backlog_s:.1f} s behind, which is over limits.backlog_s. {OR_SEND_TRANSCRIPTS}"
            )
            raise _refusal("audio_call", "overloaded", message)

    def count(self, calls: int, heard_here: int) -> None:
        """Of the `calls` in progress, `heard_here` use the recogniser."""
        metrics.CALLS.labels("sidecar").set(heard_here)
        metrics.CALLS.labels("host").set(calls - heard_here)
        if self._speech:
            self._speech.calls = heard_here


def _refusal(work: str, code: str, message: str) -> EarmarkError:
    metrics.SHED.labels(work).inc()
    return EarmarkError(code, message, 503)
