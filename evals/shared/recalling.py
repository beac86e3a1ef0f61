"""Callers' memories and questions about them, with the real models and no sidecar."""

import argparse
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from earmark.engine.resources.text_models import load_word_vectors
from earmark_pipelines.fusion import fuse, scenes
from earmark_pipelines.recall.memories import Item
from earmark_pipelines.recall.search.asking import query_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry, Turn
from evals.shared.locomo import Conversation, conversations
from evals.shared.reading import default_intake

_intake = cache(default_intake)


@dataclass(frozen=True)
class Question:
    memory: WorkingSet
    query: Query
    evidence: set[str]  # the ids of turns
    category: int = 0
    wanted: tuple[str, ...] = ()  # words that a primer must have

    def share_among(self, found: Iterable[Item]) -> float:
        """A fact stands for the first turn that said it."""
        sources = (each.id if isinstance(each, Turn) else _first_source(each) for each in found)
        return len(self.evidence.intersection(sources)) / len(self.evidence)


def _first_source(item: Item) -> str | None:
    return item.sources[0].episode_id if hasattr(item, "sources") else None


def stored(call: Sequence[Turn]) -> list[Entry]:
    added = _intake().admit(call, "en").added
    return fuse(scenes(added, [entry.record for entry in added]), _intake().embedder)


def memory_of(entries: Iterable[Entry]) -> WorkingSet:
    memory = WorkingSet()
    memory.update(entries)
    return memory


def question(memory: WorkingSet, text: str, evidence: Iterable[str], at: datetime, category: int = 0) -> Question:
    query = query_for(text, memory.names, _intake().embedder, load_word_vectors())
    return Question(memory, replace(query, at=at), set(evidence), category)


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache", type=Path, help="a file of your own that keeps the stored turns between runs")


def locomo(file: Path, cache_file: Path | None) -> list[tuple[list[Entry], list[Question]]]:
    """For each conversation. Storing them takes a minute or two."""
    read = list(conversations(file, photos=True))
    if cache_file and cache_file.exists():
        histories: list[list[Entry]] = pickle.loads(cache_file.read_bytes())
    else:
        histories = [[entry for call in each.calls for entry in stored(call)] for each in read]
        if cache_file:
            cache_file.write_bytes(pickle.dumps(histories))
    return [(entries, _asked(each, memory_of(entries))) for each, entries in zip(read, histories, strict=True)]


def _asked(conversation: Conversation, memory: WorkingSet) -> list[Question]:
    at = conversation.calls[-1][0].said_at + timedelta(days=1)
    asked = zip(conversation.questions, conversation.categories, strict=True)
    return [question(memory, text, evidence, at, category) for (text, evidence), category in asked]
