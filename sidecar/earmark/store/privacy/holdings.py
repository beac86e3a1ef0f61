"""All that the ledger holds of one caller, unsealed, as JSON values."""

from typing import Any

from earmark.store.calls.journal import CALL_CODEC, Journal
from earmark.store.ledger.notes import NOTE_CODEC, read_notes
from earmark.store.ledger.records import CLAIM_CODEC, TURN_CODEC, Records
from earmark.store.store import Store
from earmark_pipelines.records import Entry


def holdings(store: Store, tenant: str, name: str) -> dict[str, list[dict[str, Any]]]:
    with store.database.read() as sql:
        if (caller := store.callers.named(sql, tenant, name)) is None:
            return {}
        calls = sorted(Journal.calls_of(sql, caller), key=lambda call: call.started_at)
        entries = sorted(store.records.read(sql, caller), key=lambda e: (e.record.said_at, e.record.position))
        imported, notes = Records.read_imported(sql, caller), read_notes(sql, caller)
    return {
        "calls": [CALL_CODEC.dump_python(call, mode="json") for call in calls],
        "turns": [_turn(entry) for entry in entries],
        "imported": [CLAIM_CODEC.dump_python(claim, mode="json") for claim in imported],
        "notes": [NOTE_CODEC.dump_python(note, mode="json") for note in notes],
    }


def _turn(entry: Entry) -> dict[str, Any]:
    vectors = {"text": entry.vectors} | dict(entry.views.items())
    listed = {name: vector.tolist() for name, vector in vectors.items() if vector is not None}
    return {**TURN_CODEC.dump_python(entry.record, mode="json"), "vectors": listed}
