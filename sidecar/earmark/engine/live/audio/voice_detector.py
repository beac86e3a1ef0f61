"""One call's audio, from bytes to judged frames. It runs on a thread, one chunk at a time."""

import threading

import numpy as np

from earmark.wire.live import AudioFormat
from earmark_models.sound.audio import FRAME_MS, Framer
from earmark_models.sound.pitch import PitchTracker
from earmark_models.sound.voice_activity import Silero, VoiceActivity
from earmark_pipelines.turn.events import Frame
from earmark_pipelines.turn.machine import SPEECH_STARTS


class VoiceDetector:
    def __init__(self, audio: AudioFormat, silero: Silero, stored_until_ms: int) -> None:
        """A reopened call may resend audio from `offset_ms`, and what its stored turns cover is then skipped."""
        self._framer = Framer(audio.encoding, audio.sample_rate)
        self._activity = VoiceActivity(silero)
        self._pitch = PitchTracker()
        self._pitch_lock = threading.Lock()  # a contour may be asked for on another thread
        self._skip_until_ms = stored_until_ms
        self.now_ms = stored_until_ms if audio.offset_ms is None else audio.offset_ms
        self.spoke_at_ms = 0
        self.bytes_per_second = self._framer.bytes_per_second

    def hear(self, chunk: bytes, paused: bool) -> list[Frame]:
        audio = self._framer.push(chunk)
        skipped = len(audio) if paused else max(0, (self._skip_until_ms - self.now_ms) // FRAME_MS)
        self.now_ms += FRAME_MS * len(audio[:skipped])
        if not len(audio := audio[skipped:]):
            return []
        frames = []
        for samples, (speech, loud, level_db) in zip(audio, self._activity.judge(audio), strict=True):
            self.now_ms += FRAME_MS
            spoken = speech >= SPEECH_STARTS or loud
            self.spoke_at_ms = self.now_ms if spoken else self.spoke_at_ms
            with self._pitch_lock:
                self._pitch.add(samples, self.now_ms, spoken, level_db)
            frames.append(Frame(samples, self.now_ms - FRAME_MS, self.now_ms, speech, loud))
        return frames

    def contour(self, after_ms: int, until_ms: int) -> np.ndarray:
        with self._pitch_lock:
            return self._pitch.contour(after_ms, until_ms)
