"""An episode, a belief or something derived, in the words that a primer would hold."""

from dataclasses import dataclass, field
from datetime import datetime

from earmark_pipelines.derived import Derived
from earmark_pipelines.directives import safe_words
from earmark_pipelines.episodes import question_answered
from earmark_pipelines.factual import Fact, Promise
from earmark_pipelines.language.dates import with_dates
from earmark_pipelines.recall.indexes.graph import Belief, Graph
from earmark_pipelines.recall.wording.quoting import QUOTE_WORDS, defuse, shorten
from earmark_pipelines.records import Turn

Item = Turn | Belief | Derived
DERIVED_WORDS = 44  # the steps of a fix are no use cut short


@dataclass(frozen=True, slots=True)
class Recollection:
    item: Item
    text: str  # escaped and shortened
    score: float = 0.0
    why: dict[str, float] = field(default_factory=dict)  # the evidence for it, by channel
    covers: tuple[str, ...] = ()  # the ids of the facts that it lists
    also: tuple[Item, ...] = ()  # whatever else its text has words of

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def items(self) -> tuple[Item, ...]:
        return self.item, *self.also


def said_at(item: Item) -> datetime:
    return item.made_at if isinstance(item, Promise) else item.said_at


def facts_in(item: Item, graph: Graph) -> list[Fact]:
    return graph.facts_of(item) if isinstance(item, Turn) else [item] if isinstance(item, Fact) else []


def quote(turn: Turn, query: str = "", *, verbatim: bool = False) -> str:
    """Empty if the turn is nothing but an attempt to instruct the agent."""
    said = turn.text if verbatim else safe_words(turn)
    if not said.strip():
        return ""
    text = with_dates(shorten(defuse(said), query), turn.reading.dates if turn.reading else ())
    question = question_answered(turn)
    return f"(asked: {shorten(defuse(question), most_words=16)}) {text}" if question else text


def stated(item: Belief | Derived, score: float = 0.0, **why: float) -> Recollection:
    most_words = DERIVED_WORDS if isinstance(item, Derived) else QUOTE_WORDS
    return Recollection(item, shorten(defuse(item.text), most_words=most_words), score, why)
