"""A primer's account of itself, with the records behind each line. It is worked out after the primer has gone."""

from collections.abc import Iterable, Iterator, Sequence

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.consent import Refused
from earmark_pipelines.derived import Derived
from earmark_pipelines.factual import Fact
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.memories import Item, said_at
from earmark_pipelines.recall.primer import Primer
from earmark_pipelines.recall.wording.composition import of_persona
from earmark_pipelines.records import Turn
from earmark_pipelines.sent_primers import Candidate, Copy

SIGNALS = Refused.PROSODY | Refused.SCREEN | Refused.ENGRAMS


def account_of(primer: Primer, refused: Refused) -> tuple[tuple[Copy, ...], tuple[Candidate, ...]]:
    """Its lines and its candidates. `refused` is what was switched off when it was made."""
    sources = _Sources(primer.claims)

    def copy(text: str, items: Iterable[Item], persona: bool) -> Copy:
        about = tuple(dict.fromkeys(record for item in items for record in sources.of(item)))
        return Copy(text, about, persona, int(SIGNALS & ~refused) if persona else 0)

    candidates = (
        Candidate(
            id=each.id,
            kind="episode" if isinstance(each.item, Turn) else each.item.kind,
            said_at=said_at(each.item),
            words=copy(each.text, each.items, of_persona(each.item)),
            score=round(each.score, 3),
            why=each.why,
            miss=miss,
        )
        for each, miss in primer.weighed
    )
    return tuple(copy(line.text, line.items, line.persona) for line in primer.lines), tuple(candidates)


class _Sources:
    def __init__(self, claims: Sequence[Claim]) -> None:
        self._record_of = {claim.id: claim.episode_id or claim.id for claim in claims}
        self._of_others = [claim for claim in claims if claim.subject != CALLER and claim.kind == "fact"]

    def of(self, item: Item) -> Iterator[str]:
        if isinstance(item, Turn):
            yield item.id
        elif isinstance(item, Derived):
            yield from item.record_ids if isinstance(item, Matter) else (turn.id for turn in item.turns)
        else:
            yield from (self._record_of[claim] for claim in item.claim_ids)
            if isinstance(item, Fact) and item.subject != CALLER:
                yield from self._naming(stems(item.text))

    def _naming(self, words: frozenset[str]) -> Iterator[str]:
        """A fact about someone else may call them by a name that another turn gave."""
        for claim in self._of_others:
            name = claim.value if claim.relation == "name" else claim.called or claim.subject
            if not (name == claim.subject and name.islower()) and words & stems(name):
                yield self._record_of[claim.id]
