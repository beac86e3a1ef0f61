"""What the agent was told in a call, and what it would be told for a query."""

from datetime import UTC, datetime

from earmark.engine.answers import explaining
from earmark.engine.engine import Engine
from earmark.engine.resources.activity import Happening
from earmark.errors import EarmarkError
from earmark.inspector import shapes
from earmark.store.keys.api_keys import Access
from earmark.store.ledger.callers import Caller, new_id
from earmark.wire.verbs import Recall
from earmark_pipelines.consent import Refused
from earmark_pipelines.recall.accounts import account_of
from earmark_pipelines.recall.wording.quoting import estimate_tokens
from earmark_pipelines.sent_primers import SentPrimer


def primed_calls(engine: Engine, tenant: str, asked: shapes.AskHistory) -> shapes.History:
    """The calls that had primers by then, the latest first, and all of the chosen one."""
    store = engine.store
    if (caller := store.caller_named(tenant, asked.caller)) is None:
        return shapes.History(calls=[], chosen=None)
    counts = store.primers.counts(caller)
    with engine.memories.of(caller) as memory:
        primed = {turn.call_id for turn in memory.turns.values() if turn.considered or turn.recalled}
    calls = [
        shapes.PrimedCall(call_id=call.call_id, started_at=call.started_at, shadow=call.shadow)
        for call in sorted(store.calls_of(caller), key=lambda call: call.started_at, reverse=True)
        if call.call_id in primed or store.vault.digest("call", tenant, call.call_id) in counts
        if _by(call.started_at, asked.at)
    ]
    chosen = next((call for call in calls if call.call_id == asked.call_id), calls[0] if calls else None)
    return shapes.History(calls=calls, chosen=_told(engine, caller, chosen.call_id, asked.at) if chosen else None)


async def so_far(engine: Engine, access: Access, asked: shapes.AskSoFar) -> shapes.Told:
    """For someone who joins a call. It may just have ended, and then the caller's name leads to it."""
    store, read = engine.store, engine.threads.read
    if asked.caller:
        caller = await read(store.caller_named, access.tenant, asked.caller)
    elif access.scope != "admin":
        raise EarmarkError("forbidden", "An agent key must name the caller.", 403)
    else:
        call = engine.calls.find(access.tenant, asked.call_id)
        caller = await read(store.caller_of, call.row) if call else None
    if caller is None:
        return shapes.Told(call_id=asked.call_id, turns=[], primers=[])
    return await engine.threads.bulk(_told, engine, caller, asked.call_id, None)


async def try_query(engine: Engine, tenant: str, asked: Recall) -> shapes.Tried:
    caller, primer = await engine.recaller.recall(tenant, asked)
    if caller:
        engine.activity.publish(Happening("recalled", tenant, caller.id, memory_ids=tuple(primer.used)))
    lines, candidates = await engine.threads.bulk(account_of, primer, Refused.NOTHING)
    made = SentPrimer(id=new_id(), at=datetime.now(UTC), occasion="asked", lines=lines, candidates=candidates)
    return shapes.Tried(primer=explaining.explained(made, None), tokens=estimate_tokens(primer.text))


def _told(engine: Engine, caller: Caller, call_id: str, at: datetime | None) -> shapes.Told:
    primers = explaining.primers_of_call(engine.store, caller, call_id)
    with engine.memories.of(caller) as memory:
        turns = [
            shapes.CallerTurn(number=turn.number, text=turn.text, primed=bool(turn.considered or turn.recalled))
            for turn in memory.transcripts.of_call.get(call_id, ())
            if turn.number and _by(turn.said_at, at)
        ]
    return shapes.Told(call_id=call_id, turns=turns, primers=[primer for primer in primers if _by(primer.at, at)])


def _by(moment: datetime, at: datetime | None) -> bool:
    return at is None or moment <= at
