"""All that one `forget` does, worked out before anything is touched, so that it can be asked first."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from earmark_pipelines.claims import Claim
from earmark_pipelines.derived import Derived
from earmark_pipelines.episodes import is_episode
from earmark_pipelines.factual import Beliefs, Fact, Promise, beliefs
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.factual.rulings import completed
from earmark_pipelines.forgetting.cuts import Cut, after_cut, unasked, wordless
from earmark_pipelines.forgetting.facts import Excision
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.indexes.dockets import Dockets
from earmark_pipelines.recall.indexes.insights import Insights, Transcripts
from earmark_pipelines.recall.lookup import find, records_behind
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_words

Belief = Fact | Promise


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    erased: Sequence[str] = ()  # turns and imported claims that go whole
    cuts: Sequence[Cut] = ()
    rulings: Sequence[Claim] = ()  # as they must be stored, to outlive what goes
    revived: Sequence[str] = ()  # claims that become the latest again
    # The rest is only to be told.
    turns: dict[str, tuple[str, str | None]] = field(default_factory=dict)  # each one's words, and what is left
    lost: Sequence[Belief | Derived] = ()
    changed: Sequence[Belief | Matter] = ()  # as they will be
    kept: Sequence[Belief] = ()  # they stay, though one might think that they would go


def for_caller(memory: WorkingSet) -> Plan:
    return _plan(memory, [*memory.turns, *(claim.id for claim in memory.claims if not claim.episode_id)])


def for_call(memory: WorkingSet, call_id: str) -> Plan:
    return _plan(memory, [turn.id for turn in memory.transcripts.of_call.get(call_id, ())])


def for_records(memory: WorkingSet, record_ids: list[str]) -> Plan:
    return _plan(memory, record_ids)


def for_memory(memory: WorkingSet, memory_id: str) -> Plan:
    """A fact is cut out of every turn. Anything else goes with the turns that it came from."""
    if matter := next((each for each in memory.matters() if each.id == memory_id), None):
        return _plan(memory, matter.record_ids)
    item = find(memory, memory_id)
    if not isinstance(item, Fact):
        imported = [claim.id for claim in memory.claims if claim.id == memory_id and not claim.episode_id]
        return _plan(memory, records_behind(memory, item) if item else imported)
    excision, people = Excision(memory, item), Acquaintances(memory.claims)
    records = [claim for claim in _records(memory) if claim.id in excision.claim_ids]
    erased = [record.id for record in records if not record.ends]
    cuts = [Cut(id=record.id) for record in records if record.ends]
    for cut in excision.cuts():
        turn = memory.turns[cut.id]
        left, spoke_of_it = after_cut(turn, cut, people), "text" in cut.masks or len(cut.keeps) < len(turn.claims)
        if left and (left.claims or is_episode(left) or content_words(left.text) or not spoke_of_it):
            cuts.append(cut)
        else:
            erased.append(cut.id)
    return _plan(memory, erased, cuts, excision)


def _plan(memory: WorkingSet, erased: list[str], cuts: Sequence[Cut] = (), excision: Excision | None = None) -> Plan:
    if not erased and not cuts:
        return Plan()
    gone, before = set(erased), memory.graph().beliefs
    turns = {turn.id: turn for turn in _turns_left(memory, gone, cuts)}
    records, cut_ids = [record for record in _records(memory) if record.id not in gone], {cut.id for cut in cuts}
    claims = [wordless(record) if record.id in cut_ids else record for record in records]
    claims += (claim for turn in turns.values() for claim in turn.claims)
    over = {claim for fact in before.facts if fact.status == "historical" for claim in fact.claim_ids}
    after = beliefs(claims, memory.relations, now=memory.now)
    held = (fact for fact in after.facts if fact.status != "historical" and fact.claim_ids[-1] in over)
    if revived := {claim for fact in held for claim in fact.claim_ids}:
        claims = [replace(claim, revived=True) if claim.id in revived else claim for claim in claims]
        after = beliefs(claims, memory.relations, now=memory.now)

    was = {claim: belief for belief in _all(before) for claim in belief.claim_ids}
    staying = {claim for belief in _all(after) for claim in belief.claim_ids}
    changed, kept = [], []
    for new in _all(after):
        old = next((was[claim] for claim in reversed(new.claim_ids) if claim in was), None)
        if old is None or (old.text, old.status) != (new.text, new.status):
            changed.append(new)
        elif not staying.issuperset(old.claim_ids) or (excision and excision.trace.named_in(new.text)):
            kept.append(new)
    touched = [memory.turns[each] for each in (*erased, *(cut.id for cut in cuts)) if each in memory.turns]
    lost = [old for old in _all(before) if staying.isdisjoint(old.claim_ids)]
    matters_lost, matters_changed = _matters_affected(memory, turns.values(), records)
    return Plan(
        erased=erased,
        cuts=cuts,
        rulings=[record for record in records if record.amends],
        revived=sorted(revived),
        turns={turn.id: (turn.text, turns[turn.id].text if turn.id in turns else None) for turn in touched},
        lost=[*lost, *matters_lost, *_insights_lost(memory, turns)],
        changed=[*changed, *matters_changed],
        kept=kept,
    )


def _records(memory: WorkingSet) -> list[Claim]:
    """The claims that belong to no turn."""
    rulings = {ruling.id: ruling for ruling in completed(memory.claims, memory.relations)}
    return [rulings.get(claim.id, claim) for claim in memory.claims if not claim.episode_id]


def _turns_left(memory: WorkingSet, gone: set[str], cuts: Sequence[Cut]) -> Iterator[Turn]:
    people, cut_of = Acquaintances(memory.claims), {cut.id: cut for cut in cuts}
    for call in memory.transcripts.of_call.values():
        spoken = sorted((turn for turn in call if not turn.tool), key=lambda turn: turn.position)
        answers = {answer.id for asked, answer in pairwise(spoken) if asked.id in gone}
        for turn in call:
            left = after_cut(turn, cut_of[turn.id], people) if turn.id in cut_of else turn
            if left and turn.id not in gone:
                yield unasked(left) if turn.id in answers else left


def _matters_affected(
    memory: WorkingSet, turns: Iterable[Turn], records: Iterable[Claim]
) -> tuple[list[Matter], list[Matter]]:
    """Those that go, and those that read otherwise, as a booking does once its cancellation is forgotten."""
    dockets = Dockets()
    dockets.add(turns, records)
    before, after = memory.matters(), dockets.matters(None, memory.now)
    # A matter's id is its first turn's, so it may outlive that id.
    staying = {(matter.kind, record) for matter in after for record in matter.record_ids}
    lost = [old for old in before if staying.isdisjoint((old.kind, record) for record in old.record_ids)]
    said = {matter.text for matter in before}
    return lost, [new for new in after if new.text not in said]


def _insights_lost(memory: WorkingSet, turns: dict[str, Turn]) -> list[Derived]:
    transcripts = Transcripts()
    for turn in sorted(turns.values(), key=lambda turn: (turn.said_at, turn.position)):
        transcripts.add(turn)
    left = {name for each in _drawn(transcripts.insights([], None, None)) for name in (each.id, each.text)}
    return [each for each in _drawn(memory.insights()) if left.isdisjoint((each.id, each.text))]


def _drawn(insights: Insights) -> tuple[Derived, ...]:
    return (*insights.lessons, *insights.feelings, *insights.traits)


def _all(believed: Beliefs) -> tuple[Belief, ...]:
    return (*believed.facts, *believed.promises)
