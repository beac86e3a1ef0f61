"""What a key may do, and the calls in progress that it may follow."""

from earmark.engine.engine import Engine
from earmark.inspector.shapes import CallInProgress, Overview
from earmark.store.keys.api_keys import Access
from earmark.store.ledger.directory import name_on_call


async def overview(engine: Engine, access: Access, chosen: str | None) -> Overview:
    """The chosen caller's calls bear that very spelling of their name."""
    admin = access.scope == "admin"
    store, calls = engine.store, engine.calls.of_tenant(access.tenant)

    def look_up() -> tuple[bool, list[CallInProgress]]:
        known = bool(chosen and store.caller_named(access.tenant, chosen))
        own = store.journal.caller_as_stored(access.tenant, chosen) if chosen and known else None
        listed = []
        for call in calls if admin or known else ():
            name = name_on_call(store, call.row)
            if (is_own := known and name == own) or admin:
                ids = {"call_id": call.call_id, "connection_id": call.connection_id}
                listed.append(CallInProgress(**ids, caller=chosen if is_own else name, shadow=call.shadow))
        return known, listed

    known, listed = await engine.threads.bulk(look_up)
    return Overview(
        tenant=access.tenant,
        admin=admin,
        speech=engine.speech is not None,
        llm=engine.llm is not None,
        body_mb=engine.settings.limits.body_mb,
        known=known,
        calls=listed,
    )
