import csv
import io
import json
import re

import httpx
import pytest

from earmark.cli.admin_client import AdminClient
from earmark.wire.admin import AuditPage
from support.socket_call import live_call, said, stored_texts
from tests.trust.commands import through

BOILER, CAT = "My boiler is a Thornycroft.", "My cat is called Quillabee."
FORMULAS = ["=NOW()", "+A", "-A is what I owe", "@SUM(A)", " =TODAY()", "\uff1dPI()", "'=RAND()"]
INNER_FORMULAS = ["fine;=NOW()", 'good;"=NOW()', "well\t=NOW()", "right\n=NOW()"]


def ask_both(call):
    return call.say("Which boiler do I have?")["text"] + call.say("What is my cat called?")["text"]


def test_a_moved_live_call_gets_the_right_callers_primers_and_leaves_nothing_behind(sidecar, client, caller):
    right = f"{caller}-right"
    client.remember(caller, said(BOILER))
    client.remember(right, said(CAT))
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        assert "Thornycroft" in call.say("Remind me of my boiler.")["text"]
        through(sidecar, "admin", "move", "--call-id", caller, "--to", right)
        told = ask_both(call)
        assert ("Thornycroft" in told, "Quillabee" in told) == (False, True)
    assert (stored_texts(client, caller), len(stored_texts(client, right))) == ([BOILER], 4)


def test_a_merge_reaches_a_live_call_and_the_later_words_win(sidecar, client, caller):
    twin = f"{caller}-twin"
    client.remember(twin, said(BOILER, "I live in Lisbon."), started_at="2025-06-01")
    client.remember(caller, said(CAT, "I live in Oslo."), started_at="2025-01-01")
    client.consent(twin, screen=False)
    with live_call(sidecar, caller=twin) as call:
        assert "Calls moved: 2" in through(sidecar, "admin", "merge", "--caller", twin, "--into", caller)
        assert all(word in ask_both(call) for word in ("Thornycroft", "Quillabee"))
    homes = {fact.value: fact.status for fact in client.inspect(caller).facts if fact.relation == "home"}
    assert homes == {"Oslo": "historical", "Lisbon": "active"}
    assert (stored_texts(client, twin), client.consent(caller).screen) == ([], False)


def test_an_export_is_what_inspect_shows_and_every_record_that_a_forget_removes(sidecar, client, caller):
    turn = {"speaker": "caller", "text": BOILER, "prosody": {"pitch_median_hz": 180}}
    fact = {"record_id": "r1", "relation": "home", "value": "Oslo"}
    client.remember(caller, [turn, *said("A: Noted.")], facts=[fact], wait=True)
    client.feedback(caller, "helped", memory_id=client.inspect(caller).episodes[0].id)
    client.consent(caller, screen=False)
    client.sleep(caller)

    exported = json.loads(through(sidecar, "export", "--caller", caller))
    inspected, stored = client.inspect(caller).model_dump(mode="json"), exported["stored"]
    assert exported.keys() == inspected.keys() | {"caller", "consent", "stored", "primers"}
    assert (exported["caller"], exported["calls"], exported["consent"]["screen"]) == (caller, inspected["calls"], False)
    assert (len(stored["turns"][0]["vectors"]["text"][0]), len(stored["turns"][0]["vectors"]["engram"])) == (384, 256)
    assert [note["kind"] for note in stored["notes"]] == ["feedback"]
    kinds = {row["kind"] for row in rows_of(through(sidecar, "export", "--caller", caller, "--format", "csv"))}
    assert kinds >= {"turn", "call", "fact", "imported", "feedback", "consent"}
    assert client.forget(caller).records == len(stored["turns"]) + len(stored["imported"]) == 3
    assert not any(client.export(caller).stored.model_dump().values())


def test_a_csv_export_has_a_row_for_each_matter(sidecar, client, caller):
    matter = client.create_matter(caller, "ticket", about="a leaking tap")
    rows = rows_of(through(sidecar, "export", "--caller", caller, "--format", "csv"))
    assert [(row["id"], row["status"]) for row in rows if row["kind"] == "matter"] == [(matter.id, "open")]


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"), newline="")))


def test_no_cell_of_a_csv_export_is_a_formula_however_it_is_split_and_it_imports_again(
    sidecar, client, caller, tmp_path
):
    name = f"={caller}"
    turns = [
        {"speaker": "caller", "text": t, "name": "=name", "id": f"-{n}"}
        for n, t in enumerate(FORMULAS + INNER_FORMULAS)
    ]
    client.remember(name, turns, call_id=f"+{caller}")
    table = through(sidecar, "export", "--caller", name, "--format", "csv")
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(table, newline=""), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[=+\-@\uff1d]", cell)]
    assert [row["kind"] for row in rows_of(table)].count("turn") == len(turns)

    client.forget(name)
    (tmp_path / "export.csv").write_bytes(table.encode())
    through(sidecar, "import", tmp_path / "export.csv", "--even-if-forgotten")
    assert stored_texts(client, name)[: len(FORMULAS)] == FORMULAS


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_export_imports_as_the_calls_that_it_was(sidecar, client, caller, tmp_path, form):
    turns = [
        {"speaker": "agent", "text": "¿Dónde vive", "interrupted": True},
        {"speaker": "caller", "text": 'Mi madre vive en Lugo, "cerca"; yo no.', "name": "Ana"},
        {"speaker": "caller", "text": "Muchas gracias."},
    ]
    client.remember(caller, turns, language="es", agent="Sam", started_at="2026-03-01T10:00:00+01:00", wait=True)
    client.remember(caller, said(BOILER), started_at="2026-03-02", wait=True)

    def calls():
        return [
            call.model_dump(exclude={"turns": {"__all__": {"id"}}, "summary": {"__all__": {"memory_id"}}})
            for call in client.inspect(caller).calls
        ]

    before, file = calls(), tmp_path / f"export.{form}"
    file.write_bytes(through(sidecar, "export", "--caller", caller, "--format", form).encode())
    assert "Stored 0 turn(s)" in through(sidecar, "import", file)
    client.forget(caller)
    through(sidecar, "import", file, "--even-if-forgotten")
    assert calls() == before


BODIES = {
    "export": {"caller": "ada"},
    "move": {"call_id": "one", "to": "ada"},
    "merge": {"caller": "ada", "into": "bo"},
    "erase_tenant": {"tenant": "default"},
    "audit": {},
    "verify": {},
    "reindex": {},
}


def status(sidecar, key, route, body):
    headers = {"Authorization": f"Bearer {key}"}
    return httpx.post(f"{sidecar.url}/v1/admin/{route}", json=body, headers=headers, trust_env=False).status_code


def test_an_agent_key_gets_no_admin_route_and_a_tenants_admin_only_its_own(sidecar, client, caller):
    agent, own = (client.create_key(caller, scope) for scope in ("agent", "admin"))
    client.remember(caller, said(BOILER), call_id=caller)
    assert {status(sidecar, agent.key, *each) for each in BODIES.items()} == {403}
    assert {status(sidecar, own.key, route, BODIES[route]) for route in ("erase_tenant", "verify", "reindex")} == {403}
    assert status(sidecar, own.key, "move", {"call_id": caller, "to": "thief"}) == 404
    assert status(sidecar, own.key, "merge", {"caller": caller, "into": "thief"}) == 404
    with AdminClient(sidecar.url, own.key) as tenant:
        assert "Thornycroft" not in tenant.export(caller).model_dump_json()
        assert {json.loads(entry.event)["tenant"] for entry in tenant.ask("audit", AuditPage).entries} <= {caller}


@pytest.mark.parametrize(
    ("route", "body", "expected"),
    [
        ("erase_tenant", {"tenant": "default"}, 400),
        ("erase_tenant", {}, 422),
        ("erase_tenant", {"tenant": "nobody"}, 404),
        ("merge", {"caller": "ada", "into": "ada"}, 422),
        ("move", {"call_id": "one", "to": " "}, 422),
        ("audit", {"after": 2**64 - 1}, 422),
    ],
)
def test_an_unclear_request_is_refused(sidecar, route, body, expected):
    assert status(sidecar, sidecar.key, route, body) == expected
