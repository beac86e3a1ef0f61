"""What Prometheus is told. Every label is a word of ours: no tenant, caller or call is ever named."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

REGISTRY = CollectorRegistry()
BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.35, 0.5, 1, 2, 5, 15)
LAG_EVERY_S = 0.25
ProcessCollector(registry=REGISTRY)


def _seconds(name: str, about: str, *labels: str) -> Histogram:
    return Histogram(f"earmark_{name}_seconds", about, labels, registry=REGISTRY, buckets=BUCKETS_S)


def _count(name: str, about: str, *labels: str) -> Counter:
    return Counter(f"earmark_{name}", about, labels, registry=REGISTRY)


def _level(name: str, about: str, *labels: str) -> Gauge:
    return Gauge(f"earmark_{name}", about, labels, registry=REGISTRY)


STAGE = _seconds("stage", "A spoken turn's time in each stage after its last word.", "stage")
PRIMER = _seconds("primer", "From noticing that speech has stopped to the complete primer.")
WAIT = _seconds("wait", "Time in a queue before work began.", "queue")
WORK = _seconds("work", "Time that a piece of work took.", "queue")
LOOP_LAG = _seconds("event_loop_lag", "How late the event loop ran a timer.")
TURNS = _count("turns", "Callers' turns in live calls.")
MISSED_DEADLINES = _count("missed_deadlines", "Pauses in which the complete primer was late, so a draft went out.")
SHED = _count("shed", "Work dropped, put off or refused under load.", "work")
ERRORS = _count("errors", "Errors told to live calls.", "code")
HAPPENINGS = _count("happenings", "Calls started and ended, recalls, forgets and the like.", "kind")
DEPTH = _level("queue_depth", "Work that is waiting or running.", "queue")
CALLS = _level("calls", "Calls in progress here.", "transcripts")
AUDIO_CALL_LIMIT = _level("audio_call_limit", "The most calls that may use the recogniser here.")
WORKER_DEATHS = _count("worker_deaths", "Worker processes that died, and were replaced.")
BACKLOG = _level("speech_backlog_seconds", "How long speech is waiting for the recogniser.")
UP = _level("dependency_up", "Whether the last use of it worked.", "dependency")
FEEDS_FULL = _level("feeds_full", "Change feeds in which new changes are waiting for room.")
WEBHOOKS = _level("webhooks", "Webhooks of all tenants.", "state")
DELIVERIES = _count("webhook_deliveries", "Attempts to deliver an event.", "outcome")

# Prometheus sees no increase in a counter that first appears at 1, so an alert would miss the start of an overload.
for _work in ("partial", "after_call", "audio_call", "call"):
    SHED.labels(_work)
for _outcome in ("delivered", "failed"):
    DELIVERIES.labels(_outcome)


def of_queues() -> list[Sample]:
    """All that a worker measures."""
    families = (family for metric in (WAIT, WORK, DEPTH) for family in metric.collect())
    return [sample for family in families for sample in family.samples if not sample.name.endswith("_created")]


class WithWorkers(Collector):
    """This process's metrics, with the workers' samples added to them."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._added = defaultdict[object, float](float)
        for sample in samples:
            self._added[sample.name, frozenset(sample.labels.items())] += sample.value

    def collect(self) -> Iterator[Metric]:
        for family in REGISTRY.collect():
            own = family.samples
            family.samples = [s._replace(value=s.value + self._added[s.name, frozenset(s.labels.items())]) for s in own]
            yield family


async def watch_loop_lag() -> None:
    loop = asyncio.get_running_loop()
    while True:
        due = loop.time() + LAG_EVERY_S
        await asyncio.sleep(LAG_EVERY_S)
        LOOP_LAG.observe(max(0, loop.time() - due))
