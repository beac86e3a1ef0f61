"""Summaries as memories, and the repeats that they spare a primer."""

import re
from collections.abc import Sequence
from datetime import datetime

from earmark_pipelines.derived import Derived
from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.notes import Summary
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.recall.wording.quoting import shorten
from earmark_pipelines.recall.working_set import WorkingSet

SAYS_THE_SAME = 0.8
STAND_IN_WORDS = 12
MOST_IN_OVERVIEW = 3
_ASKS_OVERVIEW = re.compile(
    r"\b(?:what (?:have|do) (?:i|we) (?:\w+ )?(?:been )?(?:call|talk|discuss|ask|r[iau]ng|speak|spoke)\w*"
    r"(?: about)?(?: before| so far| lately| recently| this \w+)?\W*$"
    r"|(?:summar\w+|overview|recap) (?:of )?(?:my|our) (?:\w+ )?(?:calls|conversations|history))",
    re.IGNORECASE,
)


def as_memory(memory: WorkingSet, summary: Summary, at: datetime | None) -> Derived | None:
    """As it stood then, or None before it was made. A quote that has retired or gone out of date is left out."""
    members = [member for member in summary.members if at is None or member.since <= at]
    if not members:
        return None
    graph, turns = memory.graph(at), {member.episode_id: memory.turns[member.episode_id] for member in members}
    current = [m for m in members if not graph.outdated_in(turns[m.episode_id])]
    fresh = [m for m in current if not memory.note_index.retired_at(m.episode_id, at)] or current
    quoted = {m.episode_id: m.quote for m in fresh if m.quote}
    quoted = quoted or {m.episode_id: shorten(turns[m.episode_id].text, "", STAND_IN_WORDS) for m in fresh[-1:]}
    words = summary.written if summary.written and len(current) == len(summary.members) else " / ".join(quoted.values())
    calls = len({turn.call_id for turn in turns.values()})
    return Derived(
        id=summary.id,
        kind="summary",
        text=f"{words or 'Since changed.'} ({calls} call{'s' * (calls > 1)})",
        said_at=max(turn.said_at for turn in turns.values()),
        turns=tuple(sorted(turns.values(), key=lambda turn: turn.id not in quoted)),
    )


def overview(memory: WorkingSet, query: str, at: datetime | None) -> list[Derived]:
    """For "what have I called about?": the summaries that span the most calls."""
    if not (memory.note_index.summaries and _ASKS_OVERVIEW.search(query)):
        return []
    found = (as_memory(memory, summary, at) for summary in memory.note_index.summaries.values())
    worth_telling = [
        each
        for each in found
        if each and not (is_small_talk(each.turns[0]) or memory.note_index.retired_at(each.turns[0].id, at))
    ]
    return sorted(worth_telling, key=lambda each: -len({turn.call_id for turn in each.turns}))[:MOST_IN_OVERVIEW]


def without_repeats(memory: WorkingSet, hits: Sequence[Hit], at: datetime | None) -> list[Hit]:
    """Of the hits that one summary stands for and that say the same, only the best."""
    kept: list[Hit] = []
    for hit in hits:
        summary = memory.note_index.summary_of(hit.turn.id, at)
        siblings = (other for other in kept if summary and memory.note_index.summary_of(other.turn.id, at) is summary)
        if not any(_say_the_same(memory, hit, other) for other in siblings):
            kept.append(hit)
    return kept


def _say_the_same(memory: WorkingSet, one: Hit, other: Hit) -> bool:
    first, second = (memory.episodes[memory.rows[hit.turn.id]].vectors for hit in (one, other))
    same_numbers = re.findall(r"\d+", one.turn.text) == re.findall(r"\d+", other.turn.text)
    return same_numbers and first is not None and second is not None and bool(first[0] @ second[0] >= SAYS_THE_SAME)
