"""One tenant's admin, who knows another's ids, tries every route in any order, and gets and changes nothing."""

import json
from contextlib import contextmanager
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus

from earmark.server.app import create_app
from earmark.settings import Limits
from support.socket_call import PATIENCE_S, live_call, open_socket, said

SECRET, ASKED = "Thornycroft", "Which boiler do I have, and where do I live?"
HOLDS_NO_TENANT_S_DATA = {
    *("/", "/healthz", "/metrics", "/openapi.json", "/docs", "/docs/oauth2-redirect", "/static-offline-docs"),
    *("/inspector", "/inspector/{file:path}"),
    "/inspector/socket/{route:path}",  # it hands the socket on to a route under /v1
}


def requests_about(them):
    """For each route under /v1, bodies that name what is theirs. A new route needs a line here."""
    caller = {"caller": them.caller}
    return {
        "remember": [caller | {"call_id": id, "turns": said("I live in Oslo."), "wait": True} for id in them.calls],
        "recall": [caller | {"query": ASKED}],
        "inspect": [caller, {"caller": them.live_caller}],
        "forget": [caller, caller | {"call_id": them.calls[0]}, *(caller | {"memory_id": id} for id in them.memories)],
        "sleep": [caller | {"at": "2040-01-01"}, {"at": "2040-01-01"}],
        "feedback": [
            caller | {"outcome": "wrong"} | which
            for which in ({"memory_id": them.memories[0]}, {"query": ASKED}, {"call_id": them.calls[1]})
        ],
        "consent": [whose | {"memory": on} for whose in (caller, {"everyone": True}) for on in (False, True)],
        "calls/identify": [{"call_id": id} | who for id in them.calls for who in ({}, {"caller": "someone"})],
        "calls/primer": [{"call_id": id, "text": ASKED} | who for id in them.calls for who in ({}, caller)],
        "calls/owner": [{"call_id": id} for id in them.calls],
        "keys/create": [{"tenant": them.tenant}],
        "keys/list": [{}],
        "keys/rotate": [{"id": them.key.id}],
        "keys/revoke": [{"id": them.key.id}],
        "admin/export": [caller],
        "admin/move": [{"call_id": id, "to": "mine"} for id in them.calls],
        "admin/merge": [caller | {"into": "mine"}, {"caller": "mine", "into": them.caller}],
        "admin/erase_tenant": [{"tenant": them.tenant}],
        "admin/audit": [{}],
        "admin/verify": [{}],
        "admin/reindex": [{}],
        "changes": [{}],
        **{f"admin/feed/{action}": [{}] for action in ("status", "start", "retell", "stop")},
        "admin/webhooks/add": [{"url": them.own_address}],
        **{f"admin/webhooks/{action}": [{"id": them.key.id}] for action in ("rotate", "resume", "remove")},
        "import/rules": [{}],
        "import/rows": [{"rows": [caller | {"fields": [{"relation": "home", "values": ["Oslo"]}]}]}],
        "profile": [caller],
        "summary": [caller | {"call_id": them.calls[0]}],
        "matters/create": [caller | {"kind": "ticket"}],
        "matters/amend": [caller | {"matter_id": them.memories[2], "status": "resolved"}],
        "promises/close": [caller | {"promise_id": them.memories[3]}],
        "inspector/history": [caller, caller | {"call_id": them.calls[0]}, {"caller": them.live_caller}],
        "inspector/so-far": [{"call_id": them.calls[1]} | who for who in ({}, {"caller": them.live_caller})],
        "inspector/try": [caller | {"query": ASKED}],
        "inspector/expiring": [caller],
        "inspector/overview": [{}],
        "inspector/callers": [{}],
        "inspector/amend": [caller | {"memory_id": them.memories[0], "action": "strike"}],
    }


def sockets_about(them):
    """For each socket: the frames to send, and the events that end the exchange."""
    question = {"type": "transcript", "speaker": "caller", "text": ASKED, "final": True}
    starts = ({"type": "start", "caller": them.caller, "call_id": id} for id in them.calls)
    return {
        "live": [([start, question, {"type": "end", "discard": True}], {"closed", "error"}) for start in starts],
        "follow": [([{"type": "follow", "call_id": id, "wait_s": 0}], {"error"}) for id in them.calls],
        "inspector/events": [([{"caller": them.caller}], {"watching"})],
        "inspector/compare": [([{}], {"progress"})],
    }


@contextmanager
def posting(sidecar, key):
    headers = {"Authorization": f"Bearer {key}"}
    with httpx.Client(base_url=f"{sidecar.url}/v1", headers=headers, trust_env=False, timeout=PATIENCE_S) as http:
        yield lambda route, body: http.post(route, json=body)


def exchange(sidecar, key, route, frames, endings):
    with open_socket(sidecar, route, key) as call:
        for frame in frames:
            call.socket.send(json.dumps(frame))
        while not any(event.get("type", event.get("kind")) in endings for event in call.events):
            call.events.append(json.loads(call.socket.recv(PATIENCE_S)))
        return json.dumps(call.events)


def new_admin(sidecar):
    with sidecar.client() as operator:
        return operator.create_key(uuid4().hex, "admin")


@pytest.fixture(scope="module")
def them(sidecar):
    """A tenant with a finished call and a live one."""
    key, caller, live_caller, calls = new_admin(sidecar), "ada", "bob", ["finished", "live"]
    with posting(sidecar, key.key) as post, live_call(sidecar, key.key, caller=live_caller, call_id=calls[1]) as call:
        turns = said(f"I live in {SECRET}.", f"My boiler is a {SECRET}.", "A: I'll call you back on Friday.")
        for name, call_id in ((caller, calls[0]), (SECRET, SECRET), ("gone", "gone")):
            post("remember", {"caller": name, "call_id": call_id, "turns": turns, "wait": True}).raise_for_status()
        post("forget", {"caller": "gone"}).raise_for_status()  # so that their audit log has an entry
        call.say(f"My boiler is a {SECRET}.")
        post("matters/create", {"caller": caller, "kind": "ticket", "about": SECRET}).raise_for_status()
        known = post("inspect", {"caller": caller}).json()

        def state():
            asked = [("admin/export", {"caller": name}) for name in (caller, live_caller, "mine")]
            asked += [(route, {}) for route in ("keys/list", "admin/audit", "inspector/overview", "inspector/callers")]
            return [post(route, body).raise_for_status().json() for route, body in asked]

        memories = [known[kind][0]["id"] for kind in ("facts", "episodes", "matters", "promises")]
        ids = {"tenant": key.tenant, "caller": caller, "live_caller": live_caller, "calls": calls, "memories": memories}
        yield SimpleNamespace(key=key, state=state, own_address=sidecar.url, **ids)


def test_every_route_is_tried(sidecar, them):
    """The OpenAPI page leaves out the sockets and the private routes, so the application is asked too."""
    routes = {route.path for route in iter_route_contexts(create_app(lambda: None, Limits()).routes)}
    routes |= set(httpx.get(f"{sidecar.url}/openapi.json", trust_env=False).json()["paths"])
    assert routes - HOLDS_NO_TENANT_S_DATA == {f"/v1/{name}" for name in requests_about(them) | sockets_about(them)}


def test_no_route_answers_without_a_key(sidecar, them):
    with posting(sidecar, "no-such-key") as post:
        assert {post(route, bodies[0]).status_code for route, bodies in requests_about(them).items()} == {401}
    for route in sockets_about(them):
        with pytest.raises(InvalidStatus, match="401"), open_socket(sidecar, route, "no-such-key"):
            pass


@settings(derandomize=True, deadline=None, database=None, max_examples=4, phases=[Phase.generate])
@given(data=st.data())
def test_nothing_of_another_tenant_is_told_or_changed(sidecar, them, data):
    sockets, before, mine = sockets_about(them), them.state(), new_admin(sidecar)
    tries = [(route, each) for route, several in (requests_about(them) | sockets).items() for each in several]
    with posting(sidecar, mine.key) as post:
        post("remember", {"caller": "mine", "turns": said("I keep bees.")}).raise_for_status()
        for route, each in data.draw(st.permutations(tries)):
            if route in sockets:
                told = exchange(sidecar, mine.key, route, *each)
            else:
                reply = post(route, each)
                assert reply.is_success or reply.status_code in (403, 404, 409), (route, reply.text)
                told = reply.text
            theirs = [SECRET, them.tenant, them.key.id, *them.memories]
            assert [word for word in theirs if word in told and word not in str(each)] == [], route
        post("admin/erase_tenant", {"tenant": mine.tenant}).raise_for_status()
    assert SECRET in str(before)
    assert them.state() == before
