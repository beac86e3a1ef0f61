"""A call in a few lines: why they called, what was done, what is still open, and what changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, get_args

from earmark_pipelines.episodes import is_episode
from earmark_pipelines.factual import Beliefs, Fact, Promise
from earmark_pipelines.language.small_talk import is_small_talk
from earmark_pipelines.matters.in_call.proceedings import LIKELY
from earmark_pipelines.matters.views import LIVE, Matter
from earmark_pipelines.matters.wording import QUOTE_WORDS, gist
from earmark_pipelines.records import Turn, UnderstoodTurn
from earmark_pipelines.words import content_words

Part = Literal["reason", "done", "open", "changed"]
OPENING_TURNS = 4  # of the caller's, among which they say why they called


@dataclass(frozen=True, slots=True)
class Line:
    part: Part
    text: str  # may hold the caller's own words
    turns: tuple[Turn, ...]
    memory_id: str | None = None


class Summaries:
    """Of one caller's calls. What is open is what is open now, so an old call's summary holds nothing stale."""

    def __init__(self, beliefs: Beliefs, matters: Sequence[Matter]) -> None:
        self._matters: defaultdict[str, list[Matter]] = defaultdict(list)
        for matter in matters:
            for call_id in {turn.call_id for turn in matter.turns}:
                self._matters[call_id].append(matter)
        held: list[Fact | Promise] = [*beliefs.facts, *beliefs.promises]
        self._of_claim = {claim_id: belief for belief in held for claim_id in belief.claim_ids}
        self._ended = {(fact.valid_to, fact.subject, fact.relation): fact for fact in beliefs.facts if fact.valid_to}

    def of(self, call: Sequence[Turn]) -> list[Line]:
        """`call` is its turns so far, in order."""
        if not call:
            return []
        lines = [*_reason(call), *self._of_matters(call[0].call_id), *self._of_beliefs(call)]
        return sorted(lines, key=lambda line: get_args(Part).index(line.part))

    def _of_matters(self, call_id: str) -> Iterator[Line]:
        for matter in self._matters.get(call_id, ()):
            title = matter.kind.capitalize()
            for event in matter.history:
                if isinstance(event.source, Turn) and event.source.call_id == call_id:
                    yield Line("done", f"{title}: {event.text}", (event.source,), matter.id)
            if matter.status in LIVE:
                turns = tuple(turn for turn in matter.turns if turn.call_id == call_id)
                yield Line("open", f"{title}: {matter.text}", turns, matter.id)

    def _of_beliefs(self, call: Sequence[Turn]) -> Iterator[Line]:
        lines: dict[str, Line] = {}
        for turn in call:
            for claim in turn.claims:
                belief = self._of_claim.get(claim.id)
                if isinstance(belief, Promise):
                    part: Part = "open" if belief.status == "open" else "done"
                    lines.setdefault(belief.id, Line(part, belief.text, (turn,), belief.id))
                    continue
                ended = self._ended.get((claim.said_at, claim.subject, claim.relation))
                for fact in filter(None, (belief if belief and belief.id == claim.id else None, ended)):
                    lines.setdefault(fact.id, Line("changed", fact.text, (turn,), fact.id))
        yield from lines.values()


def _reason(call: Sequence[Turn]) -> Iterator[Line]:
    telling = (turn for turn in call if is_episode(turn) and not turn.instruction and content_words(turn.text))
    opening = list(islice(telling, OPENING_TURNS))
    asking = [turn for turn in opening if _asks(turn)] or [turn for turn in opening if not is_small_talk(turn)]
    if asking:
        yield Line("reason", gist(asking[0].text, QUOTE_WORDS), (asking[0],))


def _asks(turn: UnderstoodTurn) -> bool:
    dealing = turn.reading and turn.reading.dealing
    return bool(dealing and sum(map(dealing.chance, ("problem", "follow_up", "request"))) >= LIKELY)
