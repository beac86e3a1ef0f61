import asyncio
import threading

import numpy as np

from earmark.engine.resources.speech_scheduler import SpeechScheduler
from earmark_models.sound.speech import Transcript, Utterance


class HeldRecogniser:
    """Stops half-way through each job until released. A job's `language` serves as its name."""

    def __init__(self):
        self.started = []
        self.release = threading.Event()

    def transcribe(self, utterance, attempt):
        self.started.append(utterance.language)
        self.release.wait()
        if utterance.language == "broken":
            raise RuntimeError
        return None if attempt.stopped else Transcript(utterance.language)


async def schedule(*jobs, lanes=1, withdraw=()):
    """Submits the jobs in order while the first holds its lane. Gives those that started, and the results."""
    recogniser, results = HeldRecogniser(), []
    scheduler = SpeechScheduler(recogniser, lanes)
    for name, urgency in jobs:
        job = scheduler.submit(Utterance(np.zeros(1), name), urgency, results.append)
        if name in withdraw:
            job.withdraw()
        await asyncio.sleep(0.01)
    recogniser.release.set()
    while not scheduler.idle:
        await asyncio.sleep(0.01)
    scheduler.close()
    return recogniser.started, [result and result.text for result in results]


async def test_a_turns_last_words_overtake_a_piece_of_a_turn_that_is_still_going():
    _, done = await schedule(("a", "final"), ("piece", "piece"), ("b", "final"), ("c", "final"))
    assert done == ["a", "b", "c", "piece"]


async def test_a_partial_is_shed_when_the_lane_is_busy():
    assert await schedule(("a", "final"), ("guess", "partial")) == (["a"], ["a"])
    assert await schedule(("guess", "partial")) == (["guess"], ["guess"])


async def test_a_partial_never_takes_the_last_of_several_lanes():
    started, _ = await schedule(("one", "partial"), ("two", "partial"), lanes=2)
    assert started == ["one"]


async def test_a_running_partial_is_abandoned_for_a_final():
    assert await schedule(("guess", "partial"), ("a", "final")) == (["guess", "a"], ["a"])


async def test_a_withdrawn_job_never_runs_and_a_failure_frees_the_lane():
    jobs = ("broken", "final"), ("lost bet", "final"), ("a", "final")
    assert await schedule(*jobs, withdraw=["lost bet"]) == (["broken", "a"], [None, "a"])
