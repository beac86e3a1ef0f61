"""Which turns a tenant's retention deletes."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual import beliefs
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Turn
from earmark_pipelines.sleep.decay import Decay


@dataclass(frozen=True, slots=True)
class Retention:
    days: float | None = None
    keep_critical: bool = True
    retired_days: float | None = None


def expired(memory: WorkingSet, retention: Retention, at: datetime) -> list[str]:
    decay = Decay(memory, at)
    doomed: dict[str, Turn] = {}
    if retention.days is not None:
        spared, oldest = decay.vital if retention.keep_critical else set(), at - timedelta(days=retention.days)
        doomed |= {turn.id: turn for turn in memory.turns.values() if turn.said_at < oldest and turn.id not in spared}
    if retention.retired_days is not None:
        oldest = at - timedelta(days=retention.retired_days)
        for turns in memory.transcripts.of_call.values():
            episodes = [turn for turn in turns if turn.id in memory.rows]
            gone = [
                turn for turn in episodes if (since := memory.note_index.retired_at(turn.id, at)) and since <= oldest
            ]
            # The greetings and the agent's side go with a call's last episode.
            if len(gone) == len(episodes) and turns[-1].said_at <= oldest:
                gone = turns
            doomed |= {turn.id: turn for turn in gone if turn.id not in decay.lasting}
    return sorted(_less_those_that_close_a_belief(memory, doomed))


def _less_those_that_close_a_belief(memory: WorkingSet, doomed: dict[str, Turn]) -> set[str]:
    """To delete "I moved to Leeds" and keep an older "I live in Paris" would make the caller live in Paris again."""

    def held(claims: list[Claim]) -> set[str]:
        found = beliefs(claims, memory.relations)
        facts = [fact.claim_ids for fact in found.facts if fact.status != "historical"]
        return set().union(*facts, *(promise.claim_ids for promise in found.promises if promise.status == "open"))

    def revived(deleted: set[str]) -> list[Claim]:
        kept = [claim for claim in memory.claims if claim.episode_id not in deleted]
        ids = held(kept) - before
        return [claim for claim in kept if claim.id in ids]

    with_claims = {turn.id for turn in doomed.values() if turn.claims}
    before = held(memory.claims) if with_claims else set()
    if not with_claims or not (back := revived(with_claims)):
        return set(doomed)
    relations = {claim.relation for claim in back}
    closers = {each for each in with_claims if any(claim.relation in relations for claim in doomed[each].claims)}
    return set(doomed) - (with_claims if revived(with_claims - closers) else closers)
