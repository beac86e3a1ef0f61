"""Doing again, in an older ledger, what the audit log says was erased, withdrawn, moved or revoked since."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection, Table, delete, select

from earmark.store.calls.moves import merge_callers, move_calls
from earmark.store.keys.vault import Vault
from earmark.store.ledger.callers import Caller, Callers
from earmark.store.ledger.records import Records, erase_calls
from earmark.store.ledger.schema import api_keys, calls, feeds, records, tenants, webhooks
from earmark.store.privacy import audit, tombstones
from earmark.store.privacy.consent import set_switches
from earmark.store.privacy.erasure import erase_caller, erase_tenant
from earmark.store.privacy.rewriting import claims_of, drop_questions, make_cuts, mark_revived, replace_imported
from earmark_pipelines.consent import Refused
from earmark_pipelines.factual import load_relations
from earmark_pipelines.factual.rulings import completed
from earmark_pipelines.forgetting.cuts import Cut

IDS_PER_STATEMENT = 5000


def batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[at : at + IDS_PER_STATEMENT] for at in range(0, len(ids), IDS_PER_STATEMENT))


def replay(sql: Connection, vault: Vault, later: Iterable[audit.Line]) -> int:
    """Applies and appends the entries that this ledger lacks, and counts them.

    Where its own log is the beginning of theirs, they get the very numbers and MACs that they had.
    """
    known = {line.text for line in audit.verified(sql, vault)}
    missing = {line.text: line.event for line in later if line.text not in known}
    for text, event in missing.items():
        if sql.scalar(select(tenants.c.id).where(tenants.c.id == event.get("tenant"))):
            _apply(sql, Callers(vault), event)
        audit.append(sql, vault, text)
    return len(missing)


def _apply(sql: Connection, callers: Callers, event: audit.Event) -> None:
    tombstones.lay(sql, event["tenant"], event.get("tombstones", []))
    misfits: list[str] = []
    match event["action"]:
        case "forget":
            misfits = _rewrite(sql, callers, event)
        case "tenant_erased":
            erase_tenant(sql, event["tenant"])
        case "key_revoked" | "key_rotated":
            sql.execute(delete(api_keys).where(api_keys.c.id == event["key"]))
        case "webhook_removed" | "webhook_rotated":
            sql.execute(delete(webhooks).where(webhooks.c.id == event["webhook"]))
        case "feed_stopped":
            sql.execute(delete(feeds).where(feeds.c.tenant == event["tenant"]))
        case "consent":
            set_switches(sql, event["tenant"], event.get("digest"), Refused(event.get("refused", 0)))
        case "move":
            for old, ids in _by_owner(sql, callers, calls, event["moved"]):
                if (new := _receiver(sql, callers, event)).id != old.id:
                    move_calls(sql, old, new, ids)
                    Callers.drop_if_empty(sql, old)
        case "merge":
            if merged := callers.with_id(sql, event["caller"] or ""):
                merge_callers(sql, merged, _receiver(sql, callers, event))
    # The log does not hold a reworded turn's new words, and its old ones must not come back.
    doomed = [*event.get("records", ()), *event.get("reworded", ()), *misfits]
    for owner, ids in _by_owner(sql, callers, records, doomed):
        if event["action"] == "forget":
            drop_questions(sql, owner, ids)
        Records.erase(sql, owner, records.c.id.in_(ids))
        Callers.drop_if_empty(sql, owner)
    for owner, ids in _by_owner(sql, callers, calls, event.get("calls", ())):
        erase_calls(sql, owner, calls.c.id.in_(ids))
        Callers.drop_if_empty(sql, owner)
    for caller_id in event.get("callers", ()):
        if caller := callers.with_id(sql, caller_id):
            erase_caller(sql, caller)


def _rewrite(sql: Connection, callers: Callers, event: audit.Event) -> list[str]:
    """What a `forget` did to the records that it kept. Gives the turns whose words were different then."""
    if event.get("callers"):
        return []
    cuts = [Cut(**cut) for cut in event.get("cuts", ())]
    touched = [*event.get("records", ()), *(cut.id for cut in cuts)]
    owners = [
        callers.with_id(sql, event.get("caller") or ""),
        *(o for o, _ in _by_owner(sql, callers, records, touched)),
    ]
    misfits = []
    for owner in {owner.id: owner for owner in owners if owner}.values():
        replace_imported(sql, owner, completed(claims_of(sql, owner), load_relations()))
        mark_revived(sql, owner, event.get("revived", ()))
        misfits += make_cuts(sql, owner, cuts)
    return misfits


def _receiver(sql: Connection, callers: Callers, event: audit.Event) -> Caller:
    return callers.ensure_nameless(sql, event["to"], event["tenant"], event["digest"] or "")


def _by_owner(
    sql: Connection, callers: Callers, table: Table, ids: Sequence[str]
) -> Iterator[tuple[Caller, Sequence[str]]]:
    """Whoever has these in this ledger, who may not be whom the entry names."""
    for batch in batches(ids):
        for owner_id in sql.scalars(select(table.c.caller).where(table.c.id.in_(batch)).distinct()).all():
            if owner := callers.with_id(sql, owner_id):
                yield owner, batch
