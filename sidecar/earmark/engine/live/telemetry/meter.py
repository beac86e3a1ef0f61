"""Turns one call's events into metrics."""

import time

from earmark.engine.live.listener import Listener
from earmark.engine.resources import metrics
from earmark.wire import live


class Meter(Listener):
    def __init__(self) -> None:
        super().__init__()
        self._stages: dict[int, list[tuple[str, float]]] = {}  # by turn, since its speech last stopped

    def send(self, event: live.SidecarEvent) -> None:
        match event:
            case live.StageEvent(stage="listening"):
                self._stages.pop(event.turn, None)
            case live.StageEvent():
                self._stages.setdefault(event.turn, []).append((event.stage, time.monotonic()))
            case live.PrimerEvent(request_id=None, complete=False):
                metrics.MISSED_DEADLINES.inc()
            case live.PrimerEvent(request_id=None) if stages := self._stages.pop(event.turn, None):
                now = time.monotonic()
                metrics.PRIMER.observe(now - stages[0][1])
                for (stage, began), (_, ended) in zip(stages, [*stages[1:], ("", now)], strict=True):
                    metrics.STAGE.labels(stage).observe(ended - began)
            case live.TurnEvent():
                self._stages.pop(event.turn, None)
                metrics.TURNS.inc()
            case live.ErrorEvent():
                metrics.ERRORS.labels(event.code).inc()
