"""What each way of remembering puts in front of the LLM, and the one prompt that they all go in."""

import asyncio
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from earmark import Client
from earmark.cli.scratch import scratch_sidecar
from earmark.engine.resources.text_models import load_embedder
from earmark.inspector.contenders import FULL_HISTORY, PRIMER, VECTOR_SEARCH, Contender, Shown, baselines
from earmark.inspector.stories import Story
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL
from earmark_pipelines.recall.wording.quoting import estimate_tokens
from evals.agent.parts.exams import Asked, Exam
from evals.agent.parts.llm import Llm, Messages, Reply
from evals.agent.parts.scoring import Verdict, verdict

NO_MEMORY, HISTORY = "No memory", "History, cut to fit"
CONTENDERS = (NO_MEMORY, HISTORY, VECTOR_SEARCH, PRIMER)
HISTORY_TOKENS, ANSWER_TOKENS = 2000, 24
INSTRUCTION = (
    "You answer questions about earlier conversations, using the notes that come with each question. "
    "Give only the answer, in a few words."
)
# A small model answers briefly only by example. These are in no contender's format.
EXAMPLES = [
    ("Sam has a cat and drives a red van.", "What does Sam drive?", "A red van"),
    ("Ines opened her shop on 3 June 2011, and sold it in 2015.", "When did Ines open her shop?", "3 June 2011"),
]


@dataclass(frozen=True)
class Context:
    asked: Asked
    text: str
    has_evidence: bool  # any of the turns that answer it
    took_s: float


def prompt(notes: str, question: str) -> Messages:
    def asking(notes: str, question: str) -> dict[str, str]:
        return {"role": "user", "content": f"Notes:\n{notes or 'None.'}\n\nQuestion: {question}"}

    shown = [each for *asked, said in EXAMPLES for each in (asking(*asked), {"role": "assistant", "content": said})]
    return [{"role": "system", "content": INSTRUCTION}, *shown, asking(notes, question)]


def answer(llm: Llm, asked: Asked, notes: str) -> tuple[Reply, Verdict]:
    reply = llm.ask(prompt(notes, asked.text), ANSWER_TOKENS)
    return reply, verdict(reply.text, asked.text, asked.answer, asked.outdated)


def gather(
    sets: dict[str, Iterable[Exam]], history_tokens: int = HISTORY_TOKENS
) -> dict[str, dict[str, list[Context]]]:
    """By set and contender, in the order of the questions."""
    embedder = load_embedder(DEFAULT_MODEL, default_cache_dir())

    async def embed(texts: list[str]) -> np.ndarray:
        return embedder.embed(texts)

    async def contexts_of(exams: Iterable[Exam], client: Client) -> dict[str, list[Context]]:
        found: dict[str, list[Context]] = {name: [] for name in CONTENDERS}
        for exam in exams:
            ways = await baselines(embed, exam.story)
            ways[NO_MEMORY] = _always(Shown("", frozenset()))
            ways[HISTORY] = _always(latest(exam.story, (await ways[FULL_HISTORY]("")).text, history_tokens))
            ways[PRIMER] = _primer(client, exam.story)
            for name in CONTENDERS:
                for asked in exam.questions:
                    began = time.perf_counter()
                    shown = await ways[name](asked.text)
                    took_s = time.perf_counter() - began
                    found[name].append(Context(asked, shown.text, bool(asked.evidence & shown.turn_ids), took_s))
        return found

    with scratch_sidecar(None, speech=False) as options:
        client = Client(**options)
        return {name: asyncio.run(contexts_of(exams, client)) for name, exams in sets.items()}


def latest(story: Story, history: str, most_tokens: int) -> Shown:
    """As many of the last turns as fit."""
    lines, turns = history.split("\n"), [turn for call in story.calls for turn in call.turns]
    count = sum(total <= most_tokens for total in accumulate(map(estimate_tokens, reversed(lines))))
    text = "\n".join(lines[len(lines) - count :])
    return Shown(text, frozenset(turn.id for turn in turns[max(0, len(turns) - count) :] if turn.text in text))


def _always(shown: Shown) -> Contender:
    async def same(_: str) -> Shown:
        return shown

    return same


def _primer(client: Client, story: Story) -> Contender:
    caller = uuid.uuid4().hex
    for call in story.calls:
        turns = [turn.model_dump(exclude_none=True) for turn in call.turns]
        client.remember(caller, turns, started_at=call.started_at, wait=True)

    async def primer(question: str) -> Shown:
        found = client.recall(caller, question, at=story.asked_at)
        told = (source.turn_id for memory in found.memories if memory.in_primer for source in memory.sources)
        return Shown(found.primer, frozenset(told))

    return primer
