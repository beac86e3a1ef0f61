"""A live call's events, as lines in the terminal."""

import time

from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.text import Text

from earmark.cli.terminal import console, plain
from earmark.wire import live
from earmark.wire.base import Prosody

BUDGET_MS = 500
LABEL_WIDTH = 9
METER_WIDTH, METER_FLOOR_DB, METER_FALL_DB, TOO_LOUD_DB = 16, -60, 1.0, -6


class CallView:
    def __init__(self, *, partials: bool = True) -> None:
        self._partials = partials
        self.began: float | None = None  # when audio time 0 was, if the audio comes at real speed
        self._stages: dict[int, list[str]] = {}  # by turn: the next can begin while this one is being stored
        self._partial = ""

    def show(self, event: live.SidecarEvent) -> None:
        match event:
            case live.Ready():
                self.line("opening", plain("primer" if event.primer else "nothing is remembered yet", "dim"))
                self._block(event.primer)
            case live.StageEvent():
                if not self._stages:
                    self._heading(event.turn)
                so_far = [] if event.stage == "listening" else self._stages.get(event.turn, [])
                self._stages[event.turn] = [*so_far, event.stage]
            case live.PartialEvent() if (
                self._partials and self._stages == {event.turn: ["listening"]} and event.text != self._partial
            ):
                self._partial = event.text
                self.line("hearing", plain(event.text, "dim"))
            case live.PrimerEvent():
                self._primer(event)
            case live.TurnEvent():
                self.line("caller", plain(event.text, "bold"))
                if event.prosody:
                    self.line("voice", plain(describe_prosody(event.prosody)))
                if event.stance:
                    self.line("stance", plain(event.stance))
                if event.not_stored:
                    self.line("not kept", plain(event.not_stored.replace("_", " "), "yellow"))
                self._stages = {turn: stages for turn, stages in self._stages.items() if turn > event.turn}
                self._partial = ""
                if self._stages:
                    self._heading(min(self._stages))

    @staticmethod
    def _heading(turn: int) -> None:
        console.print(f"\nTurn {turn}", style="bold")

    @staticmethod
    def line(label: str, text: Text) -> None:
        console.print(Text.assemble((f"  {label:<{LABEL_WIDTH}}", "cyan"), text))

    def _primer(self, event: live.PrimerEvent) -> None:
        notes = [event.withheld or ("" if event.text else "empty"), "" if event.complete else "best so far"]
        style = ""
        if self.began is not None and event.end_ms is not None:
            delay_ms = (time.monotonic() - self.began) * 1000 - event.end_ms
            notes.insert(0, f"{delay_ms:.0f} ms after the last word")
            style = "green" if delay_ms <= BUDGET_MS else "yellow"
        self.line("stages", plain(" > ".join(self._stages.get(event.turn, [])).replace("_", " "), "dim"))
        self.line("primer", plain(", ".join(filter(None, notes)) or "complete", style))
        if event.complete:
            self._block(event.text)

    @staticmethod
    def _block(primer: str) -> None:
        if primer:
            console.print(Padding(plain(primer, "magenta"), (0, 0, 0, LABEL_WIDTH + 2), expand=False))


class StatusLine:
    """The level, the stage and the words so far, on one line for Rich to redraw."""

    def __init__(self) -> None:
        self._level_db: float = METER_FLOOR_DB
        self._connected = True
        self._stage = "waiting"
        self._words = ""

    def update(self, level_db: float, connected: bool) -> None:
        self._level_db = max(level_db, self._level_db - METER_FALL_DB)  # so that a peak lasts long enough to be seen
        self._connected = connected

    def show(self, event: live.SidecarEvent) -> None:
        match event:
            case live.StageEvent():
                self._stage = event.stage.replace("_", " ")
            case live.PartialEvent():
                self._words = event.text
            case live.TurnEvent() | live.Ready():
                self._stage, self._words = "waiting", ""

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> RenderResult:
        lit = round(METER_WIDTH * max(0, 1 - self._level_db / METER_FLOOR_DB))
        full, empty = "#." if options.ascii_only else "█·"
        line = Text.assemble(
            (f"  {'level':<{LABEL_WIDTH}}", "cyan"),
            (full * lit, "red" if self._level_db > TOO_LOUD_DB else "green"),
            (empty * (METER_WIDTH - lit), "dim"),
            f" {self._level_db:3.0f} dB  ",
            (f"{self._stage:<13}", "bold") if self._connected else ("reconnecting ", "yellow"),
            no_wrap=True,
        )
        room = max(options.max_width - line.cell_len, 1)
        yield line.append_text(plain(self._words[-room:], "dim"))


def describe_prosody(prosody: Prosody) -> str:
    parts = (
        (prosody.pitch_median_hz, "pitch {:.0f} Hz"),
        (prosody.pitch_std_hz, "spread {:.0f} Hz"),
        (prosody.final_pitch_slope, "ends {:+.0f} st/s"),
        (prosody.words_per_minute, "{:.0f} words/min"),
        (prosody.pause_count, "pauses {}"),
        (prosody.arousal, "arousal {:+.1f}"),
    )
    return ", ".join(pattern.format(value) for value, pattern in parts if value is not None)
