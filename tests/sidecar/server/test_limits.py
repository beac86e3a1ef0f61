"""Bodies that are too large, too deep, too wide or too slow, sent to a real server over plain sockets."""

import http.client
import json
import select
import socket

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from earmark.server.gate import BODIES_ARRIVING
from earmark.server.parsing import DEEPEST, MOST_VALUES, depth_and_values
from earmark.wire.base import MOST_TURNS, Prosody
from earmark.wire.verbs import Remember
from support.sidecar import SidecarProcess
from support.socket_call import live_call
from support.waiting import metric

MB = 2**20


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"EARMARK_LIMITS__BODY_MB": "1", "EARMARK_LIMITS__BODY_S": "2"}
    with SidecarProcess(tmp_path_factory.mktemp("strict"), **limits) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


def begin(server, framing, key=None):
    """A request of which only the head has been sent."""
    line = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST /v1/remember HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key or server.key}\r\n{framing}\r\n\r\n"
    line.sendall(head.encode())
    return line


def refusal_on(line):
    reply = http.client.HTTPResponse(line)
    reply.begin()
    return reply.status, json.loads(reply.read())["error"]["code"]


def post(server, content):
    headers = {"Authorization": f"Bearer {server.key}"}
    return httpx.post(f"{server.url}/v1/remember", content=content, headers=headers, trust_env=False, timeout=60)


def call(caller, text="I keep bees."):
    return json.dumps({"caller": caller, "turns": [{"speaker": "caller", "text": text}]}).encode()


def test_a_declared_size_is_refused_before_any_of_the_body_is_sent(strict):
    with begin(strict, f"Content-Length: {MB + 1}\r\nExpect: 100-continue") as line:
        assert line.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 413"
        assert refusal_on(line) == (413, "body_too_large")


@pytest.mark.parametrize("chunked", [False, True])
def test_the_largest_body_is_taken_and_a_larger_one_is_told_the_setting(strict, caller, chunked):
    def send(size):
        body = call(caller).ljust(size)
        return post(strict, iter([body]) if chunked else body)

    assert send(MB).status_code == 200
    for size in (MB + 1, 20 * MB):
        reply = send(size)
        assert reply.status_code == 413
        assert "limits.body_mb (1 MB)" in reply.json()["error"]["message"]


def test_a_body_that_stalls_or_trickles_is_refused_and_its_connection_closed(strict, caller):
    with (
        begin(strict, "Content-Length: 100000") as stalled,
        begin(strict, "Content-Length: 100000") as trickling,
        begin(strict, "Content-Length: 100000", key="wrong") as stranger,
    ):
        stalled.sendall(call(caller))
        while not select.select([trickling], [], [], 0.05)[0]:
            trickling.sendall(b" ")
        lines = (stalled, trickling, stranger)
        assert list(map(refusal_on, lines)) == [(408, "body_too_slow"), (408, "body_too_slow"), (401, "unauthorized")]
        assert [line.recv(1) for line in lines] == [b""] * 3
    assert not strict.client().inspect(caller).calls


def test_a_client_that_hangs_up_in_mid_body_stores_nothing(strict, caller):
    with begin(strict, "Content-Length: 100000") as line:
        line.sendall(call(caller))
    assert not strict.client().inspect(caller).calls


def test_one_key_holds_only_so_many_unfinished_bodies_and_gets_the_room_back(sidecar, client, caller):
    key, size = client.create_key(caller).key, 8 * MB
    lines = [begin(sidecar, f"Content-Length: {size}", key) for _ in range(BODIES_ARRIVING + 1)]
    for line in lines:
        line.sendall(b" " * (size - 1))
    (refused, *_), _, _ = select.select(lines, [], [], 60)
    assert refusal_on(refused) == (429, "rate_limited")
    assert client.remember(caller, [{"speaker": "caller", "text": "I keep bees."}]).audit[0].stored  # another key
    for line in lines:
        line.close()
    with begin(sidecar, f"Content-Length: {size}", key) as line:
        line.sendall(b"{}".ljust(size))
        assert refusal_on(line) == (422, "bad_request")


@pytest.mark.parametrize("body", [b"[" * MB, b'{"a":' * 50_000, b"[" * (DEEPEST + 1) + b"]" * (DEEPEST + 1)], ids=len)
def test_deep_nesting_is_refused(strict, body):
    reply = post(strict, body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, "body_too_deep")


def test_brackets_in_a_caller_s_words_are_not_nesting(strict, caller):
    assert post(strict, call(caller, 'I typed \\" ' + "[{" * 100)).status_code == 200


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.text('[]{},"\\é', max_size=5), st.booleans()), min_size=DEEPEST - 2, max_size=DEEPEST + 2))
def test_depth_and_values_are_counted_exactly_whatever_the_strings_hold(levels):
    value = 0
    for text, keyed in levels:
        value = {text: value} if keyed else [text, value]
    assert depth_and_values(json.dumps(value).encode()) == (len(levels), sum(2 - keyed for _, keyed in levels))


def unknown_fields(count):
    return {f"x{number}": 0 for number in range(count)}


def test_a_body_or_a_frame_with_too_many_values_is_refused_unparsed(sidecar, caller):
    cut_short = json.dumps(unknown_fields(500_000))[:-1]  # parsing would call it bad JSON
    reply = post(sidecar, cut_short)
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "bad_request")
    assert f"over {MOST_VALUES:,} fields" in reply.json()["error"]["message"]
    with live_call(sidecar, caller=caller) as live:
        live.socket.send(cut_short)
        assert f"over {MOST_VALUES:,} fields" in live.next("error", code="bad_event")["message"]
        assert live.say("I keep bees.")["complete"]


def test_a_large_body_is_parsed_off_the_event_loop(strict):
    parsed = 'work_seconds_count{queue="parse"}'
    before = metric(strict, parsed)
    reply = post(strict, json.dumps(unknown_fields(50_000) | {"caller": "ada", "turns": []}))
    assert reply.json()["error"]["message"].startswith("x0: this is not a known field")
    assert metric(strict, parsed) == before + 1


@pytest.mark.parametrize(
    "fields",
    [
        unknown_fields(50_000),
        {"turns": [{"speaker": "caller", "text": "Hello", "screen": unknown_fields(50_000)}]},
        {"turns": [unknown_fields(10)] * MOST_TURNS, "facts": [unknown_fields(10)] * MOST_TURNS},
    ],
    ids=["at the top", "nested", "spread over lists"],
)
def test_only_the_first_few_faults_of_a_request_are_worked_out(fields):
    with pytest.raises(ValidationError) as refused:
        Remember.model_validate({"caller": "ada", "turns": []} | fields)
    assert refused.value.error_count() < 50


def test_the_fullest_request_that_there_can_be_is_within_the_limit_on_values():
    screen, tool = {"app": "Mail", "interaction": "idle"}, {"name": "book", "ok": True}
    turn = {"speaker": "agent", "text": "Done", "prosody": Prosody(), "screen": screen, "tool": tool}
    fact = {"record_id": "1", "retracted": True}
    fullest = Remember(caller="ada", turns=[turn] * MOST_TURNS, facts=[fact] * MOST_TURNS)
    assert depth_and_values(fullest.model_dump_json().encode())[1] < MOST_VALUES
