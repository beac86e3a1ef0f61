"""The proxy, between the official client and an LLM that does what each test needs, with a real sidecar."""

import signal
import socket
import threading

import openai
import pytest

from earmark import EarmarkError
from earmark.settings import load_settings
from support.gateway import BEARER, GatewayProcess, event
from support.sidecar import free_port
from support.socket_call import PATIENCE_S
from support.waiting import wait_until
from tests.sidecar.attach.gateway.calls import ANSWER, ASKED, chat, introduce, stored
from tests.sidecar.attach.gateway.payloads import TALK

ODDLY_SPACED = b'{"messages":  [{"role": "user", "content": "Hi"}], "seed": 123456789012345678901234, "user": "ada"}'


@pytest.fixture
def ask(gateway, caller, call_id):
    def ask(messages, through=gateway, named=None, **options):
        named = {"earmark": {"call_id": call_id} | ({"caller": caller} if named is None else named)}
        return through.openai().chat.completions.create(model="m", messages=messages, extra_body=named, **options)

    return ask


def test_the_primer_goes_into_the_caller_s_message_and_nothing_else_changes(ask, outside, client, caller):
    introduce(client, caller)
    called = {"id": "1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    parts = [{"type": "text", "text": ASKED}]
    after = [{"role": "assistant", "tool_calls": [called]}, {"role": "tool", "tool_call_id": "1", "content": "None."}]
    ask([{"role": "user", "content": parts}, *after], temperature=0.25)
    [sent] = outside.requests
    primer = sent.json["messages"][0]["content"][0]
    assert ANSWER in primer["text"]
    assert sent.json == {
        "model": "m",
        "temperature": 0.25,
        "messages": [{"role": "user", "content": [primer, *parts]}, *after],
    }
    assert (sent.path, sent.headers["Authorization"]) == ("/v1/chat/completions", "Bearer the-llm's-own-key")


def test_a_greeting_and_the_first_turn_get_the_opening_primer(ask, outside, client, caller):
    client.create_matter(caller, "ticket", about="Broken gate")
    talk = [("agent", "Hello."), ("caller", "Good morning."), ("agent", "Yes?"), ("caller", "Lovely weather.")]
    for turns in (0, 2, 2, 4):
        ask([{"role": "system", "content": "Be brief."}, *chat(talk[:turns])])
    assert [b"Broken gate" in sent.body for sent in outside.requests] == [True, True, True, False]


def test_a_request_that_names_no_call_goes_through_byte_for_byte(gateway, outside):
    reply = gateway.http.post("/v1/chat/completions", content=ODDLY_SPACED, headers=BEARER)
    assert (outside.requests[0].body, reply.json()["choices"][0]["message"]["content"]) == (ODDLY_SPACED, "Noted.")


def test_the_proxy_forwards_a_request_as_it_came_when_the_sidecar_hangs_or_is_down(tmp_path, outside):
    named = BEARER | {"X-Earmark-Call-Id": "1", "X-Earmark-Caller": "ada"}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with GatewayProcess(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}", outside.url, deadline_s=0.1) as g:
            g.http.post("/v1/chat/completions", content=ODDLY_SPACED, headers=named).raise_for_status()
            silent.close()
            g.http.post("/v1/chat/completions", content=ODDLY_SPACED, headers=named).raise_for_status()
        assert [sent.body for sent in outside.requests] == [ODDLY_SPACED] * 2
        assert not any(name.lower().startswith("x-earmark") for name in outside.requests[0].headers)


def test_turns_are_stored_once_and_as_they_were_spoken(ask, outside, client, caller, call_id):
    talk = [*TALK[:2], ("agent", "Not"), ("caller", "Yes."), ("agent", "Are you sure?"), ("caller", "Yes.")]
    # The same request twice; "Noted." cut off; and a host that drops the start of a long call.
    for start, end in ((0, 2), (0, 2), (0, 4), (3, 6)):
        ask(chat(talk[start:end]))
        wait_until(lambda end=end: len(stored(client, caller, call_id)) >= end)
    assert stored(client, caller, call_id) == talk


def test_the_last_reply_is_stored_at_shutdown_and_a_restart_repeats_nothing(
    ask, sidecar, outside, client, caller, call_id, tmp_path
):
    with GatewayProcess(tmp_path, sidecar.url, outside.url, settle_s=3600) as first:
        ask(chat(TALK[:2]), through=first)
        first.process.send_signal(signal.SIGTERM)
        assert first.process.wait(PATIENCE_S) == 0
    assert stored(client, caller, call_id) == [*TALK[:2], ("agent", "Noted.")]
    ask(chat([*TALK[:2], ("agent", "Not"), ("caller", "And hens.")]))
    wait_until(lambda: len(stored(client, caller, call_id)) > 3)
    assert stored(client, caller, call_id) == [*TALK[:2], ("agent", "Noted."), ("caller", "And hens.")]


def test_caller_id_is_a_hint_until_identify_which_keeps_the_whole_call(ask, outside, client, caller, call_id, number):
    introduce(client, number)
    introduce(client, caller)
    talk = [*TALK, ("caller", ASKED)]
    ask(chat(talk[:2]), named={"phone": number})
    assert b"penicillin" not in outside.requests[0].body
    client.identify(call_id, caller)
    ask(chat(talk), named={"phone": number})
    assert ANSWER.encode() in outside.requests[1].body
    wait_until(lambda: stored(client, caller, call_id) == talk)
    assert stored(client, number, call_id) == []


def test_a_caller_s_id_in_a_header_is_read_as_utf_8(gateway, client, caller, call_id):
    named = BEARER | {"X-Earmark-Call-Id": call_id, "X-Earmark-Caller": f"zoë-{caller}".encode()}
    gateway.http.post("/v1/chat/completions", json={"messages": chat(TALK[:2])}, headers=named)
    wait_until(lambda: stored(client, f"zoë-{caller}", call_id) == TALK[:2])


def test_a_caller_who_is_forgotten_in_mid_call_stays_forgotten(ask, gateway, outside, client, caller, call_id):
    ask(chat(TALK[:2]))
    wait_until(lambda: stored(client, caller, call_id))
    client.forget(caller)
    assert ask(chat([*TALK, ("caller", "And hens.")])).choices[0].message.content == "Noted."
    wait_until(lambda: f"{call_id}' were not stored" in gateway.log.read_text())
    assert client.inspect(caller).calls == []


def test_tokens_pass_at_once_and_a_hang_up_stops_the_llm_and_stores_no_half_turn(ask, outside, client, caller, call_id):
    hung_up = threading.Event()

    def one_token(handler):
        handler.begin(kind="text/event-stream")
        handler.wfile.write(event({"content": "One"}))
        handler.rfile.read()
        hung_up.set()

    outside.answer = one_token
    with ask(chat([("caller", "I keep")]), stream=True) as stream:
        assert next(stream).choices[0].delta.content == "One"
    assert hung_up.wait(PATIENCE_S)
    outside.answer = None
    ask(chat(TALK[1:2]))
    wait_until(lambda: stored(client, caller, call_id))
    assert stored(client, caller, call_id) == TALK[1:2]


def test_the_llm_s_refusals_and_failures_reach_the_client(ask, outside):
    def refuse(handler):
        handler.begin(429, Retry_After="7", Set_Cookie="a=b")
        handler.wfile.write(b'{"error": {"message": "Slow down."}}')

    def break_off(handler):
        handler.begin(kind="text/event-stream", Content_Length="9999")
        handler.wfile.write(event({"content": "One"}))

    outside.answer = refuse
    with pytest.raises(openai.RateLimitError, match="Slow down") as refused:
        ask(chat(TALK[:2]))
    assert (refused.value.response.headers["retry-after"], refused.value.response.cookies) == ("7", {})
    outside.answer = break_off
    with pytest.raises(openai.APIError, match="did not answer in full"):
        list(ask(chat(TALK[:2]), stream=True))
    outside.answer = lambda _: None
    with pytest.raises(openai.InternalServerError, match="llm_url"):
        ask(chat(TALK[:2]))
    assert "Cookie" not in outside.requests[-1].headers


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (ODDLY_SPACED, {"Authorization": "Bearer wrong"}, 401, "gateway.key"),
        (b'{"messages": [', {}, 400, "JSON"),
        (b'{"messages": %b%b}' % (b"[" * 500, b"]" * 500), {}, 400, "nested"),
        (b'{"messages": 1}', {}, 422, "messages"),
        (b'{"messages": [%b0]}' % (b"0," * 5000), {}, 422, "5,000"),
        (b" " * 2**21, {}, 413, "limits.body_mb"),
        (ODDLY_SPACED, {"X-Earmark-Caller": "ada"}, 422, "call_id"),
        (b'{"messages": [], "earmark": {"call_id": "1", "calller": "ada"}}', {}, 422, "calller"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_never_reaches_the_llm(gateway, outside, body, headers, status, cause):
    reply = gateway.http.post("/v1/chat/completions", content=body, headers=BEARER | headers)
    assert (reply.status_code, cause in reply.json()["error"]["message"], outside.requests) == (status, True, [])


def test_messages_of_no_known_shape_are_the_llm_s_to_judge(ask, outside, client, caller):
    introduce(client, caller)
    ask(odd := [7, {"role": ["user"]}, {"role": "user", "content": 7}])
    assert outside.requests[0].json["messages"] == odd


def test_the_proxy_will_not_run_without_a_key():
    with pytest.raises(EarmarkError, match="need a key"):
        load_settings(gateway={"llm_url": f"http://127.0.0.1:{free_port()}/v1"})
