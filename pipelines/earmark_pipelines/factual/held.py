"""One belief while claims are being folded, and an index of those that are still held."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual.matching import mentions, stems
from earmark_pipelines.factual.relations import Relation, Relations, relation_named
from earmark_pipelines.language.numbers import quantity

Key = frozenset[str]


def plain_name(value: str, relation: Relation) -> str:
    """The first of a value's aliases, or the value itself."""
    return next((names[0] for names in relation.aliases if stems(value) in map(stems, names)), value)


@dataclass(eq=False, slots=True)
class Belief:
    subject: str
    relation: Relation
    aspect: str | None
    claims: list[Claim]  # those that say it
    records: dict[str, None] = field(default_factory=dict)  # the host's records that still do
    contenders: list["Belief"] = field(default_factory=list)  # those it is in dispute with
    questioned: bool = False  # disputed, though nothing stands against it
    struck: bool = False  # it was withdrawn, so it may never have been true
    ended_at: datetime | None = None
    reason: str | None = None
    value: str = field(init=False)
    key: Key = field(init=False)
    critical: bool = field(init=False)

    def __post_init__(self) -> None:
        self._describe(self.claims[0].value)

    def repeat(self, other: "Belief") -> None:
        """Take in another saying of this belief, and its wording if that is fuller."""
        self.claims += other.claims
        if self.key < other.key or (self.relation.lasts_days and self.key != other.key and other.claims[0].until):
            self._describe(other.value)

    def _describe(self, value: str) -> None:
        self.value = value
        name = plain_name(self.value, self.relation)
        number = quantity(value) if self.relation.numeric else None
        self.key = stems(name) if number is None else frozenset([str(number)])
        self.critical = not self.negated and (
            self.relation.critical or any(mentions(name, word) for word in self.relation.critical_words)
        )

    @property
    def negated(self) -> bool:
        return self.claims[0].state == "denied"

    @property
    def expires_at(self) -> datetime | None:
        """When its time will have passed. What the host's records say lasts until they say otherwise."""
        if not self.relation.lasts_days or self.records or self.negated:
            return None
        if dated := next((claim for claim in reversed(self.claims) if claim.until), None):
            assert dated.until
            return datetime.combine(dated.until + timedelta(days=1), time(), dated.said_at.tzinfo)
        return self.claims[-1].said_at + timedelta(days=self.relation.lasts_days)

    @property
    def slot(self) -> tuple[str, str, Key]:
        return self.subject, self.relation.name, stems(self.aspect or "")


def is_critical(claim: Claim, relations: Relations) -> bool:
    """Whether it would be, if it held."""
    relation = relation_named(claim.relation, relations)
    return Belief(claim.subject, relation, claim.aspect, [replace(claim, state="holds")]).critical


class Held:
    """Finds beliefs by relation and by word, so that no claim has to look through them all."""

    def __init__(self) -> None:
        self._lists: defaultdict[tuple[object, ...], dict[Belief, None]] = defaultdict(dict)

    @staticmethod
    def _entries(belief: Belief) -> Iterator[tuple[object, ...]]:
        yield belief.subject, "all"
        if belief.relation.lasts_days:
            yield ("passing",)
        yield belief.subject, "relation", belief.relation.name
        yield belief.subject, "key", belief.key
        yield belief.subject, "aspect", stems(belief.aspect or "")
        if not belief.negated:
            yield "slot", belief.slot
        for word in belief.key:
            yield belief.subject, "word", word

    def add(self, belief: Belief) -> None:
        for entry in self._entries(belief):
            self._lists[entry][belief] = None

    def remove(self, belief: Belief) -> None:
        for entry in self._entries(belief):
            self._lists[entry].pop(belief, None)

    def of_relation(self, subject: str, relation: str) -> list[Belief]:
        return list(self._lists[subject, "relation", relation])

    def in_slot_of(self, belief: Belief) -> list[Belief]:
        """Those that are not negated."""
        return list(self._lists["slot", belief.slot])

    def about(self, subject: str) -> list[Belief]:
        return list(self._lists[subject, "all"])

    def passing(self) -> list[Belief]:
        """Those that end by themselves."""
        return list(self._lists[("passing",)])

    def with_key(self, subject: str, key: Key) -> list[Belief]:
        return list(self._lists[subject, "key", key])

    def with_aspect(self, subject: str, key: Key) -> list[Belief]:
        return list(self._lists[subject, "aspect", key])

    def with_all_words(self, subject: str, key: Key) -> list[Belief]:
        rarest = min((self._lists[subject, "word", word] for word in sorted(key)), key=len, default={})
        return [belief for belief in rarest if key <= belief.key]

    def with_any_word(self, subject: str, words: Iterable[str]) -> list[Belief]:
        return list({belief: None for word in sorted(words) for belief in self._lists[subject, "word", word]})
