import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from earmark import Client
from support.socket_call import PATIENCE_S


def as_a_browser(sidecar, route, key):
    url = f"{sidecar.url.replace('http', 'ws')}/inspector/socket/{route}"
    return connect(url, subprotocols=key and ["earmark", key.encode().hex()], proxy=None)


def heard(socket):
    """The next event about a caller. Other tests' calls may be ending."""
    while (event := json.loads(socket.recv(PATIENCE_S)))["kind"] in ("call_started", "identified", "call_ended"):
        pass
    return event


def facts(client, caller, **when):
    return {(fact.value, fact.negated): fact for fact in client.inspect(caller, **when).facts}


def test_the_page_needs_no_key_and_serves_only_its_own_files(sidecar):
    with httpx.Client(base_url=sidecar.url, trust_env=False, follow_redirects=True) as http:
        page = http.get("/")
        assert "Earmark inspector" in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert http.get("/inspector/%2e%2e/shapes.py").status_code == 404
        assert "inspector" not in "".join(http.get("/openapi.json").json()["paths"])


@pytest.mark.parametrize("route", ["overview", "callers", "amend", "history", "so-far", "try", "expiring"])
def test_each_route_needs_a_key(private, route):
    assert private(route, key="wrong").status_code == 401


@pytest.mark.parametrize("route", ["live", "follow", "inspector/events", "inspector/compare"])
@pytest.mark.parametrize("key", [None, "wrong"])
def test_each_socket_needs_a_key(sidecar, route, key):
    with pytest.raises(InvalidStatus, match="401"):
        as_a_browser(sidecar, route, key)


def test_an_agent_key_cannot_list_change_or_compare(sidecar, client, private, caller):
    key = client.create_key().key
    assert private("callers", key).status_code == 403
    assert private("amend", key, caller=caller, memory_id="any", action="strike").status_code == 403
    assert private("expiring", key, caller=caller).status_code == 403
    with client.live(caller=caller) as call:
        assert private("overview", key).json()["calls"] == []
        assert private("so-far", key, call_id=call.call_id).status_code == 403
        assert caller in [call["caller"] for call in private("overview").json()["calls"]]
    with as_a_browser(sidecar, "inspector/compare", key) as socket:
        socket.send("{}")
        assert heard(socket)["code"] == "forbidden"


def test_callers_are_found_in_their_own_tenant_only(sidecar, client, private, say, caller):
    say("I live in Leeds.")
    key = client.create_key(f"t{uuid4().hex}", "admin").key
    with Client(sidecar.url, key) as other:
        for name in ["Ada", *(f"Ada {number}" for number in range(35))]:
            other.remember(name, [{"speaker": "caller", "text": "Hello."}])
        with other.live(phone="+12025550143"):
            assert private("overview", key).json()["calls"][0]["caller"] is None
            assert "" not in private("callers", key).json()["names"]
    assert private("callers", key, containing=caller).json() == {"names": [], "exact": False, "more": False}
    assert private("callers", key, containing="a 34").json() == {"names": ["Ada 34"], "exact": False, "more": False}
    many = private("callers", key, containing="Ada").json()
    assert many["names"][0] == "Ada" and many["more"]


def test_events_are_one_callers_hold_no_words_and_stop_with_the_key(sidecar, client, say, caller):
    made = client.create_key()
    with as_a_browser(sidecar, "inspector/events", made.key) as socket:
        socket.send(json.dumps({"caller": caller}))
        assert heard(socket) == {"kind": "watching"}
        client.remember(f"other-{caller}", [{"speaker": "caller", "text": "I live in Hull."}])
        client.recall(f"other-{caller}", "Where do I live?")
        say("I live in Leeds.")
        assert heard(socket) == {"kind": "remembered", "memory_ids": []}
        told = [memory.id for memory in client.recall(caller, "Where do I live?").memories if memory.in_primer]
        assert heard(socket) == {"kind": "recalled", "memory_ids": told}
        client.forget(caller)
        assert heard(socket)["kind"] == "forgot"
        client.revoke_key(made.id)
        say("I live in York.")
        with pytest.raises(ConnectionClosed):
            heard(socket)


@pytest.mark.parametrize("value", ["Lewes", "Leads"])
def test_a_correction_replaces_a_fact_and_keeps_its_history(client, private, say, caller, value):
    say("I live in Leeds.", on="2025-03-01T10:00:00Z")
    wrong = facts(client, caller)["Leeds", False]
    assert private("amend", caller=caller, memory_id=wrong.id, action="correct", value=value).status_code == 200
    now = facts(client, caller)
    assert (now["Leeds", False].status, now[value, False].status) == ("historical", "active")
    assert now["Leeds", False].text == "Struck out as untrue: lives in Leeds"
    assert facts(client, caller, at="2025-04-01")["Leeds", False].status == "active"
    assert f"Lives in {value}" in client.recall(caller, "Where do I live?").primer
    assert private("amend", caller=caller, memory_id=wrong.id, action="strike").status_code == 409
    say("I moved to York.", on=datetime.now(UTC) + timedelta(days=1))
    assert facts(client, caller)[value, False].status == "historical"


def test_striking_one_of_several_values_leaves_the_rest_even_if_the_call_is_dated_ahead(client, private, say, caller):
    say("I'm allergic to penicillin.", "I'm allergic to latex.", on=datetime.now(UTC) + timedelta(days=3))
    private("amend", caller=caller, memory_id=facts(client, caller)["latex", False].id, action="strike")
    assert {value: fact.status for (value, _), fact in facts(client, caller).items()} == {
        "penicillin": "active",
        "latex": "historical",
    }


@pytest.mark.parametrize("denial_is_right", [False, True])
def test_either_side_of_a_dispute_can_be_chosen(client, private, say, caller, denial_is_right):
    say("I'm allergic to penicillin.", on="2025-03-01T10:00:00Z")
    say("I think maybe I'm not allergic to penicillin.", on="2025-03-02T10:00:00Z")
    right = facts(client, caller)["penicillin", denial_is_right]
    assert right.status == "disputed"
    private("amend", caller=caller, memory_id=right.id, action="confirm")
    now = facts(client, caller)
    assert now["penicillin", denial_is_right].status == "active"
    assert now["penicillin", not denial_is_right].status == "historical"
    assert "unconfirmed" not in client.recall(caller, "Can I have penicillin?").primer


def test_a_confirmed_fact_outlives_its_call_and_goes_when_it_is_forgotten_itself(client, private, say, caller):
    call_id = say("I'm allergic to penicillin.", on="2025-03-01T10:00:00Z").call_id
    private("amend", caller=caller, memory_id=facts(client, caller)["penicillin", False].id, action="confirm")
    (kept,) = client.forget(caller, call_id=call_id).kept
    assert (kept.text, kept.critical) == ("Is allergic to penicillin", True)
    assert "penicillin" in client.recall(caller, "Hello.").primer
    client.forget(caller, memory_id=kept.id)
    assert "penicillin" not in client.export(caller).model_dump_json()


def test_closing_a_promise_leaves_its_neighbour_open(client, private, say, caller):
    say("I will call you back about the scan.", "I will call you back about the invoice.", speaker="agent")
    first, second = client.inspect(caller).promises
    private("amend", caller=caller, memory_id=first.id, action="close")
    assert [(each.id, each.status) for each in client.inspect(caller).promises] == [
        (first.id, "done"),
        (second.id, "open"),
    ]


def test_a_bad_ruling_changes_nothing(client, private, say, caller):
    say("I live in Leeds.")
    fact = facts(client, caller)["Leeds", False]
    for status, ruling in [
        (422, {"action": "correct"}),
        (422, {"action": "correct", "value": " "}),
        (422, {"action": "correct", "value": "\u200b"}),
        (409, {"action": "correct", "value": " Leeds\u00a0"}),
        (404, {"action": "reopen"}),
        (422, {"action": "strike", "value": "York"}),
        (404, {"action": "close"}),
        (404, {"action": "strike", "memory_id": "unknown"}),
        (404, {"action": "strike", "caller": f"other-{caller}"}),
    ]:
        assert private("amend", **{"caller": caller, "memory_id": fact.id} | ruling).status_code == status
    assert [fact.status for fact in client.inspect(caller).facts] == ["active"]
