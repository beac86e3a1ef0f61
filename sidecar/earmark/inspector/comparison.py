"""Puts the same questions to each contender. Earmark's part is played by the real engine, on a scratch caller."""

import math
import time
from collections import defaultdict
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from statistics import fmean, median

from pydantic import JsonValue

from earmark.engine.engine import Engine
from earmark.engine.resources.llm_gateway import LlmError
from earmark.errors import EarmarkError
from earmark.inspector import contenders
from earmark.inspector.contenders import Shown
from earmark.inspector.grading import answers_correctly
from earmark.inspector.stories import Question, built_in_story, locomo_stories
from earmark.store.keys.api_keys import Access
from earmark.wire import verbs
from earmark.wire.base import Sent
from earmark_pipelines.recall.wording.quoting import estimate_tokens

MOST_GRADED = 40  # each costs eight requests, and one of them holds the whole history
STORY_TOLD_AT = datetime(2026, 6, 1, 10, tzinfo=UTC)  # fixed, so that two runs agree


class Compare(Sent):
    locomo: JsonValue = None  # the file's contents; left out, the built-in story


@dataclass(slots=True)
class Tally:
    evidence: list[float] = field(default_factory=list)
    stale: list[bool] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    latency_ms: list[float] = field(default_factory=list)
    correct: list[bool] = field(default_factory=list)

    def add(self, question: Question, shown: Shown, tokens: int, took_s: float) -> None:
        self.evidence.append(len(question.evidence & shown.turn_ids) / len(question.evidence))
        if question.stale:
            self.stale.append(not question.stale.isdisjoint(shown.turn_ids - shown.as_past))
        self.tokens.append(tokens)
        self.latency_ms.append(took_s * 1000)

    def figures(self) -> dict[str, float | None]:
        return {
            "evidence": fmean(self.evidence),
            "stale": fmean(self.stale) if self.stale else None,
            "tokens": fmean(self.tokens),
            "latency_ms": median(self.latency_ms),
            "correct": fmean(self.correct) if self.correct else None,
        }


async def compare(engine: Engine, access: Access, asked: Compare) -> AsyncGenerator[dict[str, object]]:
    """Events of the kind `progress`, and then one `result`."""
    if access.scope != "admin":
        raise EarmarkError("forbidden", "An agent key cannot run the comparison. Use an admin key.", 403)
    llm, bulk, tenant = engine.llm, engine.threads.bulk, access.tenant
    embedder = engine.policies.of(tenant).intake.embedder
    given = "locomo" in asked.model_fields_set
    stories = await bulk(locomo_stories, asked.locomo) if given else [built_in_story(STORY_TOLD_AT)]
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    tokens_in = lru_cache(8)(estimate_tokens)  # the full history is long, and the same for every question
    calls, questions = (sum(len(getattr(story, part)) for story in stories) for part in ("calls", "questions"))
    stored = answered = graded = 0
    llm_error = None
    for story in stories:
        async with engine.scratch.lend(tenant, "comparison") as caller:
            for call in story.calls:
                yield _progress("Storing calls", stored, calls)
                request = verbs.Remember(caller=caller, turns=call.turns, started_at=call.started_at, wait=True)
                await engine.rememberer.remember(tenant, request)
                stored += 1
            await _check_stored(engine, tenant, caller)
            ways = await contenders.baselines(lambda texts: bulk(embedder.embed, texts), story)
            ways |= await contenders.earmark(engine, tenant, caller, story)
            for question in story.questions:
                yield _progress("Asking questions", answered, questions)
                contexts = {}
                for name, way in ways.items():
                    began = time.perf_counter()
                    shown = await way(question.text)
                    took_s = time.perf_counter() - began
                    tallies[name].add(question, shown, await bulk(tokens_in, shown.text), took_s)
                    contexts[name] = shown.text
                if llm and not llm_error and answered % math.ceil(questions / MOST_GRADED) == 0:
                    try:  # a question counts for all the contenders or for none
                        verdicts = {name: await answers_correctly(llm, question, contexts[name]) for name in ways}
                    except LlmError as error:
                        llm_error = str(error)
                    else:
                        graded += 1
                        for name, verdict in verdicts.items():
                            tallies[name].correct.append(verdict)
                answered += 1
    yield {
        "kind": "result",
        "questions": questions,
        "with_stale": sum(bool(question.stale) for story in stories for question in story.questions),
        "graded": graded,
        "llm_error": llm_error,
        "contenders": [{"name": name, **tally.figures()} for name, tally in tallies.items()],
    }


def _progress(doing: str, done: int, total: int) -> dict[str, object]:
    return {"kind": "progress", "doing": doing, "done": done, "total": total}


async def _check_stored(engine: Engine, tenant: str, caller: str) -> None:
    if not (await engine.verbs.inspect(tenant, verbs.Inspect(caller=caller))).calls:
        message = "Nothing was stored: this tenant's consent or language forbids it. Use `earmark bench` instead."
        raise EarmarkError("nothing_stored", message, 409)
