"""Shares the recogniser among all calls: finals by earliest deadline, and partials only with time to spare."""

import asyncio
import heapq
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from earmark.engine.resources import metrics
from earmark.engine.resources.threads import Pool
from earmark_models.sound.speech import Attempt, Recogniser, Transcript, Utterance
from earmark_pipelines.turn.events import Urgency

log = logging.getLogger(__name__)
DUE_IN_S: dict[Urgency, float] = {"final": 0.4, "piece": 1.5, "partial": 0.0}
BACKLOG_OVER_S = 10
BEHIND_FROM_S = 0.1  # a wait that costs a primer its deadline
# Work that nobody is waiting for starts with this. It waits for as long as live recognition is behind.
YieldToCalls = Callable[[], Awaitable[None]]


async def never_behind() -> None:
    """There is nothing to yield to in a sidecar with no recogniser."""


@dataclass(order=True, slots=True)
class Job:
    due: float
    utterance: Utterance = field(compare=False)
    urgency: Urgency = field(compare=False)
    on_done: Callable[[Transcript | None], None] = field(compare=False)  # None if the recogniser failed
    withdrawn: bool = field(default=False, compare=False)
    submitted: float = field(default_factory=time.monotonic, compare=False)
    attempt: Attempt = field(default_factory=Attempt, compare=False)

    def withdraw(self) -> None:
        self.withdrawn = True
        self.attempt.stop()


class SpeechScheduler:
    def __init__(self, recogniser: Recogniser, lanes: int) -> None:
        self.recogniser = recogniser
        self.calls = 0  # those that use it
        self.lanes = self._free = lanes
        self._pool = Pool("speech", lanes)
        self._waiting: list[Job] = []
        self._partials: list[Job] = []
        self._running_partials: dict[int, Job] = {}
        self._waits: deque[tuple[float, float]] = deque(maxlen=20 * lanes)  # when a job began, and how long it waited

    @property
    def idle(self) -> bool:
        return self._free == self.lanes and not self._waiting

    @property
    def waiting(self) -> int:
        return sum(not job.withdrawn for job in self._waiting)

    @property
    def backlog_s(self) -> float:
        """The longest wait for a lane now, or the mean of the latest ones if that is more."""
        now = time.monotonic()
        latest = [waited for began, waited in self._waits if self.calls and began > now - BACKLOG_OVER_S]
        longest = max((now - job.submitted for job in self._waiting if not job.withdrawn), default=0)
        return max(longest, sum(latest) / max(1, len(latest)))

    async def caught_up(self) -> None:
        if self.backlog_s > BEHIND_FROM_S:
            metrics.SHED.labels("after_call").inc()
        while self.backlog_s > BEHIND_FROM_S:  # noqa: ASYNC110 - it falls with time alone, so no event marks it
            await asyncio.sleep(0.1)

    def close(self) -> None:
        self._pool.close()

    def submit(self, utterance: Utterance, urgency: Urgency, on_done: Callable[[Transcript | None], None]) -> Job:
        """`on_done` is never called for a job that is withdrawn, or for a partial that is shed."""
        loop = asyncio.get_running_loop()
        job = Job(loop.time() + DUE_IN_S[urgency], utterance, urgency, on_done)
        if urgency == "partial":
            self._partials.append(job)
        else:
            heapq.heappush(self._waiting, job)
        loop.call_soon(self._dispatch)  # not at once: the rest of a large chunk may withdraw it
        return job

    def _dispatch(self) -> None:
        while self._free and self._waiting:
            self._start(heapq.heappop(self._waiting))
        for running in self._running_partials.values() if self.waiting else ():
            running.attempt.stop()
        for partial in self._partials:
            if self._free > 1 or self.idle:  # it leaves a core for primers, unless there is only one
                self._start(partial)
            elif not partial.withdrawn:
                metrics.SHED.labels("partial").inc()
        self._partials.clear()

    def _start(self, job: Job) -> None:
        def finish(result: asyncio.Future[Transcript | None]) -> None:
            self._free += 1
            self._running_partials.pop(id(job), None)
            self._dispatch()
            if error := result.exception():
                log.error("The recogniser failed.", exc_info=error)
            if not job.withdrawn and (error or result.result()):
                job.on_done(None if error else result.result())

        if not job.withdrawn:
            job.attempt.alone = job.urgency == "final" and self.idle
            self._free -= 1
            if job.urgency == "partial":
                self._running_partials[id(job)] = job
            else:
                now = time.monotonic()
                self._waits.append((now, now - job.submitted))
                metrics.WAIT.labels("lane").observe(now - job.submitted)
            self._pool(self.recogniser.transcribe, job.utterance, job.attempt).add_done_callback(finish)
