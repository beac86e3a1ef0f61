"""Turns one call's events into OpenTelemetry spans. They hold times, counts and words of ours, and nothing else."""

import time
from contextvars import ContextVar
from dataclasses import dataclass, field

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from earmark.engine.live.listener import Listener
from earmark.wire import live

TRACER: ContextVar[trace.Tracer | None] = ContextVar("tracer", default=None)  # set for each socket, if tracing is on
Attributes = dict[str, str | int | bool]


@dataclass(slots=True)
class _Turn:
    marks: list[tuple[str | None, int]] = field(default_factory=list)  # each stage and its start; None between stages
    attributes: Attributes = field(default_factory=dict)

    @property
    def stage(self) -> str | None:
        return self.marks[-1][0] if self.marks else None


class Spans(Listener):
    """A turn's spans are made once it is over, since a sound may turn out to be no turn at all."""

    def __init__(self) -> None:
        super().__init__()
        self._tracer = TRACER.get()
        self._parent = context.get_current()
        self._turns: dict[int, _Turn] = {}
        self._requests: dict[str | int | None, trace.Span] = {}

    @property
    def on(self) -> bool:
        return self._tracer is not None

    def begin(self, number: int, stage: str | None) -> None:
        if not self.on:
            return
        if stage == "listening":
            self._turns.pop(number, None)
        turn = self._turns.setdefault(number, _Turn())
        if turn.stage != stage:
            turn.marks.append((stage, time.time_ns()))

    def asked(self, request: live.GetPrimer) -> None:
        if self._tracer:
            parent = TraceContextTextMapPropagator().extract({"traceparent": request.traceparent or ""}, self._parent)
            span = self._tracer.start_span("earmark.get_primer", parent, trace.SpanKind.SERVER)
            self._requests[request.request_id] = span

    def send(self, event: live.SidecarEvent) -> None:
        match event:
            case live.StageEvent():
                self.begin(event.turn, event.stage)
            case live.PrimerEvent() if span := self._requests.pop(event.request_id, None):
                span.set_attributes(_about(event))
                span.end()
            case live.PrimerEvent(request_id=None) if turn := self._turns.get(event.turn):
                turn.attributes |= _about(event) if event.complete else {"earmark.primer.late": True}
                if event.complete and turn.stage == "search":
                    self.begin(event.turn, None)
            case live.TurnEvent() if turn := self._turns.pop(event.turn, None):
                turn.attributes |= {"earmark.not_stored": event.not_stored} if event.not_stored else {}
                self._report(event.turn, turn, trace.StatusCode.UNSET)
            case live.Closed(reason="failed"):
                for number, unstored in self._turns.items():
                    self._report(number, unstored, trace.StatusCode.ERROR)

    def _report(self, number: int, turn: _Turn, status: trace.StatusCode) -> None:
        assert self._tracer
        attributes, now = turn.attributes | {"earmark.turn": number}, time.time_ns()
        whole = self._tracer.start_span(
            "earmark.turn", self._parent, attributes=attributes, start_time=turn.marks[0][1]
        )
        within = trace.set_span_in_context(whole)
        for (stage, began), (_, ended) in zip(turn.marks, [*turn.marks[1:], (None, now)], strict=True):
            if stage:
                self._tracer.start_span(f"earmark.{stage}", within, start_time=began).end(ended)
        whole.set_status(status)
        whole.end(now)


def _about(primer: live.PrimerEvent) -> Attributes:
    shown = sum(memory.in_primer for memory in primer.memories)
    about: Attributes = {"earmark.turn": primer.turn, "earmark.primer.memories": shown}
    return about | ({"earmark.primer.withheld": primer.withheld} if primer.withheld else {})
