"""Ids that look the same are the same, on every path."""

import pytest

from support.socket_call import live_call, open_socket, said, stored_texts
from tests.trust.commands import through

COMPOSED, DECOMPOSED = "Jos\u00e9", "Jose\u0301"
BEES, BOILER, CAT = "I keep bees.", "My boiler is a Thornycroft.", "My cat is called Pickle."


def test_every_spelling_of_a_caller_is_one_caller(sidecar, client, caller, tmp_path):
    client.remember(f"{DECOMPOSED} {caller}", said(BEES), started_at="2026-01-01")
    (tmp_path / "call.csv").write_text(
        f"caller,date,speaker,text\n{COMPOSED} {caller},2026-02-01,caller,{BOILER}", "utf-8"
    )
    through(sidecar, "import", tmp_path / "call.csv")
    with live_call(sidecar, caller=f" {COMPOSED}\u00a0{caller}\u200b") as call:
        call.say(CAT)
        call.end()
    assert stored_texts(client, f"{COMPOSED} {caller} ") == [BEES, BOILER, CAT]
    assert not stored_texts(client, f"Jose {caller}")
    client.consent(f"{DECOMPOSED} {caller} ", memory=False)
    assert client.remember(f"{COMPOSED} {caller}", said(BEES)).audit[0].reason == "no_consent"


def test_every_spelling_of_a_call_is_one_call(sidecar, client, caller):
    with live_call(sidecar, caller=caller, call_id=f"{caller} ") as call, open_socket(sidecar, "follow") as follower:
        follower.send("follow", call_id=f" {caller}")
        assert follower.next("ready")["call_id"] == caller
        call.say(BEES)
        call.end()
    assert client.remember(caller, said(BEES), call_id=f"{caller}\n").audit[0].reason == "duplicate"
    assert "already theirs" in through(sidecar, "admin", "move", "--call-id", f"{caller} ", "--to", f"{caller} ")
    assert client.forget(caller, call_id=f"{caller} ").calls == 1
    assert client.remember(caller, said(BEES), call_id=caller).audit[0].reason == "forgotten"


def test_a_caller_is_not_merged_into_another_spelling_of_themselves(sidecar, client, caller):
    client.remember(caller, said(BEES))
    assert "one caller" in through(sidecar, "admin", "merge", "--caller", f"{caller} ", "--into", caller, status=1)
    assert stored_texts(client, caller) == [BEES]


@pytest.mark.parametrize(
    ("target", "told"),
    [((), "Nobody was found"), (("--call-id", "x"), "no such call"), (("--memory-id", "x"), "no such memory")],
)
def test_forget_says_when_it_found_nothing(sidecar, caller, target, told):
    printed = through(sidecar, "forget", "--caller", caller, *target)
    assert told in printed
    assert "Erased" not in printed
