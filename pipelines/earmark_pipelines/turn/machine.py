"""The four stages of a turn, on audio time. Silence is counted from the last voiced frame.

    listening --quiet--> speech_tail --200 ms--> anticipation --400 ms--> search --end of turn--> (no turn)
        ^--------------------------- speech resumes -------------------------'

Those times are latest starts: once the words are in, the remaining stages pass at once.

Where turns begin and end depends on the frames alone, never on how soon a transcript comes back. A turn that is over
but still lacks its words holds later input in a backlog, so there is one turn at a time at any speed.
"""

from collections import deque
from dataclasses import dataclass, field
from itertools import count
from typing import get_args

import numpy as np

from earmark_pipelines.turn import events
from earmark_pipelines.turn.events import Aside, Flush, Frame, Input, Output, Stage
from earmark_pipelines.turn.pieces import Piece, join

STAGES: tuple[Stage, ...] = get_args(Stage)
SPEECH_STARTS, SPEECH_GOES_ON = 0.5, 0.3
SURE_FRAMES = 6  # fewer than this may be a sneeze, and only the recogniser can say
LEAD_IN_FRAMES = 14  # the detector is late for a soft first word
SHORTEST_WORD_MS, LONGEST_WORD_MS = 120, 1000

BET_MS = 32  # a lost bet is stopped at once, and a won one is that much earlier
PAUSE_MS = 96  # a shorter silence may be inside a word
ANTICIPATION_MS = 192
DEADLINE_MS = 384  # leaves the rest of the 500 ms for the detector's own lag, and the socket
PARTIAL_EVERY_MS = 960
COMMIT_AT_PAUSE_MS = 4000
LONGEST_PIECE_MS = 7000
OVERLAP_MS = 1500
LONGEST_TURN_MS = 5 * 60_000


@dataclass(slots=True)
class _OpenTurn:
    start_ms: int
    voiced_until_ms: int
    partial_at_ms: int
    frames: list[Frame]  # those not yet in a committed piece
    sure_frames: int = 0
    noisy: bool = False
    overlaps: bool = False
    stage: Stage | None = None
    pieces: list[Piece] = field(default_factory=list)
    bet: Piece | None = None  # all that is left, should the turn be over
    partial: Piece | None = None
    guess: str = ""  # the latest words for `frames`
    searched: bool = False
    over: bool = False

    @property
    def sure(self) -> bool:
        return self.sure_frames >= SURE_FRAMES

    @property
    def whole(self) -> list[Piece]:
        return [*self.pieces, self.bet] if self.bet else self.pieces

    @property
    def pending(self) -> int:
        return sum(piece.text is None for piece in self.whole)


class TurnMachine:
    def __init__(self, end_of_turn_ms: int, first_turn: int = 1) -> None:
        self.number = first_turn  # of the open turn, or the next
        self._end_of_turn_ms = end_of_turn_ms
        self._turn: _OpenTurn | None = None
        self._lead_in: deque[Frame] = deque(maxlen=LEAD_IN_FRAMES)
        self._backlog: deque[Input] = deque()
        self._asides: list[Aside] = []
        self._requests = count(1)
        self._out: list[Output] = []

    @property
    def idle(self) -> bool:
        return self._turn is None

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    def feed(self, *inputs: Input) -> list[Output]:
        self._backlog.extend(inputs)
        while self._backlog and not (self._turn and (self._turn.over or self._turn.pending > 2)):
            match self._backlog.popleft():
                case Frame() as frame:
                    self._hear(frame)
                case Flush() if self._turn:
                    self._end(self._turn)
                case Aside() as aside if self._turn and self._turn.bet:
                    self._asides.append(aside)
                case Aside() as aside:
                    self._out.append(aside)
                case _:
                    self._lead_in.clear()
        out, self._out = self._out, []
        return out

    def transcribed(self, request: int, text: str, confidence: float = 1.0) -> list[Output]:
        turn = self._turn
        piece = turn and next((p for p in (*turn.whole, turn.partial) if p and p.request == request), None)
        if turn and piece:
            piece.text, piece.confidence = text, confidence
            if piece is turn.partial or piece is turn.bet:
                turn.guess = text
            if turn.bet and not turn.pending:
                self._settle(turn)
            elif text and turn.stage:
                guess = [piece] if piece is turn.partial else []
                self._out.append(events.Partial(self.number, join([*turn.pieces, *guess])))
        return self.feed()

    def _hear(self, frame: Frame) -> None:
        turn = self._turn
        if turn is None:
            if frame.speech < SPEECH_STARTS and not frame.loud:
                self._lead_in.append(frame)
                return
            turn = self._turn = _OpenTurn(frame.start_ms, frame.end_ms, frame.start_ms, list(self._lead_in))
        turn.frames.append(frame)
        self._lead_in.append(frame)
        turn.sure_frames += frame.speech >= SPEECH_STARTS
        # Silero can miss a short word outright, so until it is sure of the turn a loud frame counts too.
        if frame.speech >= SPEECH_GOES_ON or (frame.loud and not turn.sure):
            self._on_voice(turn, frame)
        else:
            self._on_silence(turn, frame.end_ms - turn.voiced_until_ms)

    def _on_voice(self, turn: _OpenTurn, frame: Frame) -> None:
        if turn.bet:
            self._lose_bet(turn, turn.bet, paused=frame.start_ms - turn.voiced_until_ms >= PAUSE_MS)
        turn.voiced_until_ms = frame.end_ms
        if not turn.sure:
            self._drop_noise(turn, frame)
            return
        if turn.stage != "listening":
            turn.stage = "listening"
            self._out.append(events.StageChanged(self.number, "listening"))
        if frame.end_ms - turn.start_ms >= LONGEST_TURN_MS:
            self._end(turn)
        elif frame.end_ms - turn.frames[0].start_ms >= LONGEST_PIECE_MS:
            self._commit(turn, self._request(turn, "piece"), overlap_ms=OVERLAP_MS)
        elif frame.end_ms - turn.partial_at_ms >= PARTIAL_EVERY_MS:
            turn.partial = self._request(turn, "partial")

    def _on_silence(self, turn: _OpenTurn, silence_ms: int) -> None:
        if turn.sure:
            self._advance(turn, "speech_tail")
        if silence_ms >= (BET_MS if turn.sure else PAUSE_MS) and not turn.bet and not self._place_bet(turn):
            return
        if turn.sure and silence_ms >= ANTICIPATION_MS and self._advance(turn, "anticipation"):
            self._out.append(events.Anticipate(self.number))
        if turn.sure and silence_ms >= DEADLINE_MS and self._advance(turn, "search"):
            self._out.append(events.Deadline(self.number, turn.voiced_until_ms))
        if silence_ms >= self._end_of_turn_ms:
            self._end(turn)

    def _drop_noise(self, turn: _OpenTurn, frame: Frame) -> None:
        """A sound that goes on for longer than a word without convincing Silero is noise. Speech may still follow."""
        convincing = any(recent.speech >= SPEECH_STARTS for recent in self._lead_in)
        if frame.end_ms - turn.start_ms > LONGEST_WORD_MS and not convincing:
            self._turn = _OpenTurn(frame.start_ms, frame.end_ms, frame.start_ms, list(self._lead_in), noisy=True)

    def _place_bet(self, turn: _OpenTurn) -> bool:
        """Starts on the turn's last words. False if there is no turn after all."""
        if not turn.sure and (turn.noisy or turn.voiced_until_ms - turn.start_ms < SHORTEST_WORD_MS):
            self._turn = None
            return False
        turn.bet = self._request(turn, "final")
        return True

    def _lose_bet(self, turn: _OpenTurn, bet: Piece, paused: bool) -> None:
        """The caller went on. A long enough stretch is kept as a piece, if it ends at a pause."""
        if turn.sure and paused and bet.until_ms - turn.frames[0].start_ms >= COMMIT_AT_PAUSE_MS:
            self._commit(turn, bet, overlap_ms=0)
        elif bet.text is None:
            self._out.append(events.Withdraw(bet.request))
        turn.bet, turn.searched = None, False
        self._release_asides()

    def _commit(self, turn: _OpenTurn, piece: Piece, overlap_ms: int) -> None:
        turn.pieces.append(piece)
        turn.frames = [frame for frame in turn.frames if frame.end_ms > piece.until_ms - overlap_ms]
        turn.overlaps, turn.guess = overlap_ms > 0, ""

    def _request(self, turn: _OpenTurn, urgency: events.Urgency) -> Piece:
        if turn.partial and turn.partial.text is None:
            self._out.append(events.Withdraw(turn.partial.request))
        piece = Piece(next(self._requests), turn.frames[-1].end_ms, turn.overlaps)
        turn.partial, turn.partial_at_ms = None, piece.until_ms
        audio = np.concatenate([frame.samples for frame in turn.frames])
        doubtful = sum(frame.speech >= SPEECH_STARTS for frame in turn.frames) < SURE_FRAMES
        self._out.append(events.Transcribe(piece.request, audio, urgency, doubtful, turn.guess))
        return piece

    def _end(self, turn: _OpenTurn) -> None:
        if turn.bet or self._place_bet(turn):
            turn.over = True
            if not turn.pending:
                self._settle(turn)

    def _settle(self, turn: _OpenTurn) -> None:
        """Every piece has its words."""
        text = join(turn.whole)
        if text and not turn.searched:
            turn.searched = True
            self._advance(turn, "search")
            self._out.append(events.Partial(self.number, text))
            self._out.append(events.Search(self.number, text, turn.voiced_until_ms, turn.start_ms))
        if not turn.over:
            return
        if text:
            confidence = float(np.mean([piece.confidence for piece in turn.whole if piece.text]))
            self._out.append(events.Finished(self.number, text, turn.start_ms, turn.voiced_until_ms, confidence))
            self.number += 1
            while self._lead_in and self._lead_in[0].end_ms <= turn.voiced_until_ms:
                self._lead_in.popleft()  # or the next turn could start with this one's last word
        self._turn = None
        self._release_asides()

    def _advance(self, turn: _OpenTurn, stage: Stage) -> bool:
        """Passes through every stage up to this one. False if the turn was there already."""
        passed = STAGES[STAGES.index(turn.stage) + 1 if turn.stage else 0 : STAGES.index(stage) + 1]
        for turn.stage in passed:
            self._out.append(events.StageChanged(self.number, turn.stage))
        return bool(passed)

    def _release_asides(self) -> None:
        self._out += self._asides
        self._asides.clear()
