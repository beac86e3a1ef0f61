"""The ways of giving an agent its memory that are compared. Each turns a question into the text for a prompt."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import numpy as np

from earmark.engine.engine import Engine
from earmark.inspector.stories import Story
from earmark.wire import verbs
from earmark.wire.base import Memory
from earmark_pipelines.recall.wording.quoting import defuse, shorten

TOP = 5
FULL_HISTORY, VECTOR_SEARCH, PRIMER = "Full history", "Vector search, top five", "Earmark's primer"


@dataclass(frozen=True, slots=True)
class Shown:
    text: str
    turn_ids: frozenset[str | None]  # the turns that it tells of
    as_past: frozenset[str | None] = frozenset()  # those of them that it says are no longer true


Contender = Callable[[str], Awaitable[Shown]]


async def baselines(embed: Callable[[list[str]], Awaitable[np.ndarray]], story: Story) -> dict[str, Contender]:
    """Both see each turn's date and speaker. To be fair, `embed` must be Earmark's own embedding model."""
    turns = [(call.started_at, turn) for call in story.calls for turn in call.turns]
    lines = [f"{when:%Y-%m-%d} {turn.name or turn.speaker}: {turn.text}" for when, turn in turns]
    ids = [turn.id for _, turn in turns]
    by_call = [[f"{turn.name}: {turn.text}" if turn.name else turn.text for turn in call.turns] for call in story.calls]
    vectors = np.concatenate([await embed(texts) for texts in by_call if texts])

    async def full_history(_: str) -> Shown:
        return Shown("\n".join(lines), frozenset(ids))

    async def vector_search(question: str) -> Shown:
        nearest = np.argsort(-(vectors @ (await embed([question]))[0]))[:TOP].tolist()
        return Shown("\n".join(lines[row] for row in nearest), frozenset(ids[row] for row in nearest))

    return {FULL_HISTORY: full_history, VECTOR_SEARCH: vector_search}


async def earmark(engine: Engine, tenant: str, caller: str, story: Story) -> dict[str, Contender]:
    """The caller must already hold the story. A memory tells of the one turn that first said it."""
    believed = await engine.verbs.inspect(tenant, verbs.Inspect(caller=caller, at=story.asked_at))
    past = {fact.id for fact in believed.facts if fact.status == "historical"}
    critical = [fact for fact in believed.facts if fact.critical and fact.id not in past]

    def shown(text: str, memories: list[Memory]) -> Shown:
        told = [(memory.sources[0].turn_id, memory.id in past) for memory in memories if memory.sources]
        every = frozenset(turn for turn, _ in told)
        return Shown(text, every, every - {turn for turn, is_past in told if not is_past})

    async def recall(question: str) -> verbs.Recollection:
        asked = verbs.Recall(caller=caller, query=question, limit=TOP, at=story.asked_at)
        return await engine.verbs.recall(tenant, asked)

    async def top_five(question: str) -> Shown:
        memories = (await recall(question)).memories
        return shown("\n".join(f"{each.said_at:%Y-%m-%d} {each.text}" for each in memories), [*memories])

    async def primer(question: str) -> Shown:
        found = await recall(question)
        standing = [fact for fact in critical if shorten(defuse(fact.text)) in found.primer]  # outside `memories`
        return shown(found.primer, [*standing, *(each for each in found.memories if each.in_primer)])

    return {"Earmark, top five": top_five, PRIMER: primer}
