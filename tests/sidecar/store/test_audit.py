from dataclasses import replace

import pytest
from sqlalchemy import delete, insert, select, update

from earmark import EarmarkError
from earmark.store.calls.moves import Moves
from earmark.store.ledger.schema import audit, meta, records
from earmark.store.privacy import leftovers
from earmark_pipelines.consent import Refused
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.records import Call, Entry
from tests.sidecar.store.ledgers import NOW, actions, add_call, feed, log_of, switch, turns


def findings(store):
    feed(store)
    return list(leftovers.in_ledger(store.database, store.vault))


def test_each_kind_of_change_is_logged_and_no_entry_holds_a_name_or_a_word(store):
    call = add_call(store, "ada-lovelace", "quince", "medlar", "damson", "bullace", call_id="orchard")
    said, moves = turns(store, "ada-lovelace"), Moves(store.database, store.vault, store.callers)
    store.erasure.forget("default", "ada-lovelace", memories=[said["quince"].id], by="a-key")
    store.journal.append(call, Admission(erased=[said["medlar"].id]), 0)
    store.journal.append(call, Admission(reworded=[Entry(replace(said["damson"], text="[CARD]"))]), 0)
    store.erasure.expire(store.caller_of(call), [said["bullace"].id], [])
    moves.move("default", "orchard", "bo-diddley")
    moves.merge("default", "bo-diddley", "cy-twombly")
    switch(store, "cy-twombly", off=Refused.PROSODY)
    store.erasure.discard(call)
    store.journal.open("default", None, Call(call_id="unclaimed", started_at=NOW), -1)
    store.erasure.expire_held([])
    key, _ = store.api_keys.issue("clinic", "agent")
    store.api_keys.issue("clinic", "agent", key.id)
    store.api_keys.revoke(key.id)
    store.erasure.forget_tenant("clinic")

    assert " ".join(actions(store)) == (
        "key_created forget off_the_record redaction retention move merge consent withdrawal discard retention "
        "key_created key_rotated key_revoked tenant_erased"
    )
    assert {"by": "a-key", "records": [said["quince"].id]}.items() <= log_of(store)[1].event.items()
    text = "".join(line.text for line in log_of(store))
    assert not [word for word in (*said, "lovelace", "diddley", "twombly", "orchard", "unclaimed") if word in text]
    assert findings(store) == []


def test_what_changes_nothing_logs_nothing(store):
    add_call(store, "ada", "first")
    store.erasure.forget("default", "ada", memories=["no-such-memory"])
    store.erasure.forget("default", "nobody")
    switch(store, "ada", on=Refused.PROSODY)
    assert actions(store) == ["key_created"]


def test_an_erasure_that_cannot_be_logged_does_not_happen(store, monkeypatch):
    add_call(store, "ada", "first")
    monkeypatch.setattr("earmark.store.privacy.audit.append", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store.erasure.forget("default", "ada")
    assert list(turns(store, "ada")) == ["first"]


TAMPERING = {
    "an edit": [update(audit).where(audit.c.sequence == 2).values(event='{"action":"forget"}')],
    "a removal": [delete(audit).where(audit.c.sequence == 2)],
    "a removal, renumbered": [
        delete(audit).where(audit.c.sequence == 3),
        update(audit).where(audit.c.sequence == 4).values(sequence=3),
    ],
    "the end cut off": [delete(audit).where(audit.c.sequence > 2)],
    "all of it gone": [delete(audit), delete(meta).where(meta.c.name == "audit_head")],
}


@pytest.mark.parametrize("how", TAMPERING)
def test_tampering_shows_and_later_entries_do_not_heal_it(store, how):
    for name in "abc":
        switch(store, name, off=Refused.SCREEN)
    with store.database.write() as sql:
        for statement in TAMPERING[how]:
            sql.execute(statement)
    for name in "de":
        with pytest.raises(EarmarkError, match="does not verify"):
            log_of(store)
        switch(store, name, off=Refused.SCREEN)
    assert "does not verify" in findings(store)[0]


def test_an_erased_row_that_is_put_back_is_found(store):
    add_call(store, "ada", "first")
    with store.database.read() as sql:
        row = dict(sql.execute(select(records)).mappings().one())
    store.erasure.forget("default", "ada", memories=[row["id"]])
    assert "queued for the index" in next(leftovers.in_ledger(store.database, store.vault))
    with store.database.write() as sql:
        sql.execute(insert(records).values(row))
    assert ["records that the log says were erased (1)" in finding for finding in findings(store)] == [True]
