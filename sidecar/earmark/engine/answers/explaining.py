"""Primers with their candidates, as an export and the inspector show them."""

from dataclasses import asdict

from earmark.store.ledger.callers import Caller
from earmark.store.store import Store
from earmark.wire import primers as wire
from earmark_pipelines.sent_primers import SentPrimer


def primers_of_call(store: Store, caller: Caller, call_id: str) -> list[wire.SentPrimer]:
    digest = store.vault.digest("call", caller.tenant, call_id)
    return [explained(primer, call_id) for primer in store.primers.of_call(caller, digest)]


def every_primer(store: Store, tenant: str, name: str) -> list[wire.SentPrimer]:
    if (caller := store.caller_named(tenant, name)) is None:
        return []
    calls = sorted(store.calls_of(caller), key=lambda call: call.started_at)
    return [primer for call in calls for primer in primers_of_call(store, caller, call.call_id)]


def explained(primer: SentPrimer, call_id: str | None) -> wire.SentPrimer:
    return wire.SentPrimer(
        id=primer.id,
        call_id=call_id,
        at=primer.at,
        occasion=primer.occasion,
        turn=primer.turn,
        other_words=primer.other_words,
        withheld=primer.withheld,
        lines=[wire.PrimerLine(text=line.text, persona=line.persona) for line in primer.lines],
        candidates=[
            wire.Weighed(
                id=each.id,
                kind=each.kind,
                said_at=each.said_at,
                text=each.words.text,
                score=each.score,
                why=each.why,
                miss=wire.Miss(**asdict(each.miss)) if each.miss else None,
            )
            for each in primer.candidates
        ],
    )
