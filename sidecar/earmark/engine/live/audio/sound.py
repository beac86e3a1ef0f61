"""How a live turn sounds, and what was on the screen. The primer and the stored turn share one reading of it."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.engine.resources.threads import Pool
from earmark_models.sound.audio import FRAME_MS
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.classify import question_in
from earmark_pipelines.persona.baseline import against_usual
from earmark_pipelines.persona.prosody import Prosody, describe
from earmark_pipelines.persona.stance import Reading, advice, is_approval, read_stance

Screen = dict[str, str | None]


@dataclass(frozen=True, slots=True)
class Heard:
    prosody: Prosody | None = None
    voice: dict[str, float] | None = None
    screen: Screen | None = None
    reading: Reading = field(default_factory=Reading)
    advice: str | None = None


@dataclass(slots=True, eq=False)
class Sound:
    """A turn so far."""

    name: str | None
    screen: Screen | None
    first_screen: Screen | None
    question: str | None
    asked_at_ms: int | None
    silent: bool  # there is audio, and no speech in it
    analyse: Callable[[], asyncio.Future[np.ndarray]] | None  # None without audio
    _contour: asyncio.Future[np.ndarray] | None = None
    _heard: tuple[tuple[str, Refused, str], Heard] | None = None

    def begin(self) -> asyncio.Future[np.ndarray] | None:
        if self.analyse and self._contour is None:
            self._contour = self.analyse()
        return self._contour

    async def finish(self) -> None:
        """Before `spoken_ms` or `heard`, which can then be called on any thread."""
        if contour := self.begin():
            await asyncio.shield(contour)

    @property
    def spoken_ms(self) -> tuple[int, int] | None:
        contour = self._contour.result() if self._contour else None
        if contour is None or not len(voiced := contour["end_ms"][contour["speech"]]):
            return None
        return int(voiced[0]) - FRAME_MS, int(voiced[-1])

    def heard(self, text: str, refused: Refused, caller_id: str, earlier: Sequence[Prosody]) -> Heard:
        """Kept, since `earlier` comes to hold this very turn."""
        asked = (text, refused, caller_id)
        if self._heard is None or self._heard[0] != asked:
            self._heard = (asked, self._read(text, refused, earlier))
        return self._heard[1]

    def _read(self, text: str, refused: Refused, earlier: Sequence[Prosody]) -> Heard:
        prosody = voice = None
        if self._contour and len(self._contour.result()) and not refused & (Refused.PROSODY | Refused.MEMORY):
            spoken, asked = self.spoken_ms, self.asked_at_ms
            delay_ms = spoken[0] - asked if spoken and asked is not None and spoken[0] >= asked else None
            prosody = describe(self._contour.result(), FRAME_MS, text, earlier, delay_ms)
            voice = against_usual(prosody, earlier) if spoken else None
        screen = None if refused & (Refused.SCREEN | Refused.MEMORY) else self.screen
        reading = read_stance(text, voice, screen, screen and self.first_screen)
        return Heard(prosody, voice, screen, reading, advice(reading, is_approval(text, self.question)))


class Surroundings:
    """What a call's next turn is heard against."""

    def __init__(self, detector: VoiceDetector | None, pool: Pool) -> None:
        self.name: str | None = None  # who speaks for the caller
        self._detector, self._pool = detector, pool
        self._screen: Screen | None = None
        self._first_screen: Screen | None = None
        self._question: str | None = None
        self._asked_at_ms: int | None = None
        self._latest: tuple[object, Sound] | None = None

    def screen_changed(self, screen: Screen) -> None:
        self._screen, self._first_screen = screen, self._first_screen or screen

    def agent_said(self, text: str) -> None:
        self._question, self._asked_at_ms = question_in(text), self._detector.now_ms if self._detector else None

    def caller_finished(self) -> None:
        self._question = self._asked_at_ms = self._latest = None

    def sound(self, start_ms: int, end_ms: int, name: str | None = None) -> Sound:
        """The same object until there is more speech or something else has changed."""
        detector = self._detector
        around = (name or self.name, self._screen, self._first_screen, self._question, self._asked_at_ms)
        key = (start_ms, min(end_ms, detector.spoke_at_ms) if detector else 0, around)
        if self._latest is None or self._latest[0] != key:
            analyse = (lambda: self._pool(detector.contour, start_ms, end_ms)) if detector else None
            self._latest = (key, Sound(*around, bool(detector and detector.spoke_at_ms <= start_ms), analyse))
        return self._latest[1]
