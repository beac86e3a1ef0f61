"""Receivers and sidecars that are killed, a ledger that is restored, and days that pass."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from earmark import EarmarkError
from support import receiver as receiver_program
from support.feeds import Admin, copy_from
from support.postgres import eventually, fleet_sidecar
from support.receiver import Receiver
from support.sidecar import SidecarProcess, free_port
from support.socket_call import said
from tests.trust.commands import earmark


@contextmanager
def receiving(port, secret, file):
    """It ends with SIGKILL."""
    process = subprocess.Popen([sys.executable, receiver_program.__file__, str(port), secret, file])
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def received(file):
    return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []


def change_things(admin, names):
    for name in names:
        admin.put(name, home="Leeds", allergy="latex")
        admin.create_matter(name, "ticket", reference=f"T-{name}", about="The router drops out")
        admin.put(name, home="York")
    admin.remember(names[0], said("Something is wrong with the boiler."))
    return names


def test_a_real_receiver_killed_and_restarted_along_with_the_sidecar_gets_every_change(tmp_path):
    port, file = free_port(), tmp_path / "received"
    with SidecarProcess(tmp_path) as sidecar, Admin(sidecar, sidecar.key) as admin:
        made = admin.add_webhook(f"http://127.0.0.1:{port}/earmark")
        with receiving(port, made.secret, file) as process:
            names = change_things(admin, [f"a{n}" for n in range(25)])
            eventually(lambda: received(file))
            process.kill()
            names += change_things(admin, [f"b{n}" for n in range(5)])
            admin.forget("a1")
            sidecar.kill()
        sidecar.start()
        names += change_things(admin, [f"c{n}" for n in range(5)])
        eventually(lambda: admin.state_of(made).failures)
        with receiving(port, made.secret, file):
            events = admin.events()
            eventually(lambda: not admin.state_of(made).behind)
        once = {event["id"]: event for event in received(file)}
        assert [once[event["id"]] for event in events] == events
        assert {"caller": "a1", "reason": "forgotten"} in [event["data"] for event in events]
        assert copy_from(received(file)) == copy_from(once.values()) == admin.held(*names)


def test_on_postgres_two_sidecars_tell_each_change_once_and_one_goes_on_when_the_other_is_killed(
    tmp_path, postgres_url, receiver
):
    a, b = (fleet_sidecar(tmp_path / name, postgres_url, EARMARK_FLEET__LEASE_S="15") for name in "ab")
    with a, b, Admin(a, a.key) as through_a, Admin(b, b.key) as through_b:
        made = through_a.subscribe(receiver)
        names = [name for n in range(6) for name in change_things((through_a, through_b)[n % 2], [f"a{n}", "both"])]
        told = [json.dumps(event["data"]) for event in through_b.events()]
        assert len(told) == len(set(told))
        names += change_things(through_a, ["b0", "b1"])
        a.kill()
        through_b.forget("a0")
        eventually(lambda: copy_from(receiver.events) == through_b.held(*names))
        eventually(lambda: not through_b.state_of(made).behind)
        assert {event["id"] for event in through_b.events()} <= {event["id"] for event in receiver.events}


def test_a_restore_brings_back_no_erased_event_or_removed_webhook_and_old_events_are_dropped(tmp_path, receiver):
    with SidecarProcess(tmp_path) as sidecar, Admin(sidecar, sidecar.key) as admin, Receiver() as former:
        made, removed = admin.subscribe(receiver), admin.subscribe(former)
        place = {"EARMARK_API_KEY": sidecar.key, "EARMARK_KEY_DIR": str(sidecar.key_dir)}
        admin.put("ada", home="Bath", allergy="latex", plan="Gold")
        admin.put("bo", home="Wells")
        (bath,) = (event["data"]["id"] for event in admin.events() if "Bath" in json.dumps(event))
        earmark("backup", tmp_path / "backup", "--data-dir", sidecar.data_dir, **place)
        admin.webhook("remove", removed)
        admin.forget("ada", memory_id=bath)
        admin.forget("bo")
        admin.put("ada", plan="Silver")
        eventually(lambda: copy_from(receiver.events) == admin.held("ada"))
        cursor = admin.feed().cursor
        sidecar.kill()
        earmark("restore", tmp_path / "backup", "--data-dir", sidecar.data_dir, **place)
        sidecar.start()
        with pytest.raises(EarmarkError, match="restored"):
            admin.changes(cursor)
        assert [word for word in ("Bath", "Wells") if word in json.dumps(admin.events())] == []
        assert [each.id for each in admin.feed().webhooks] == [made.id]
        eventually(lambda: admin.held("ada").items() <= copy_from(receiver.events).items())

        receiver.answer = (503, {})
        admin.put("cy", home="Ely")
        assert admin.events()[-1]["data"]["caller"] == "cy"
        eventually(lambda: admin.state_of(made).failures)
        with closing(sqlite3.connect(sidecar.data_dir / "ledger.db", timeout=30)) as ledger, ledger:
            ledger.execute("UPDATE events SET day = day - 8")
        eventually(lambda: admin.state_of(made).state == "stopped")
        assert "feed.keep_days" in admin.state_of(made).trouble
        assert admin.events() == []
        receiver.answer = (204, {})
        admin.webhook("resume", made)
        admin.feed("retell")
        eventually(lambda: admin.held("cy").items() <= copy_from(receiver.events).items())
