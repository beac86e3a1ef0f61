"""Each platform's webhooks, through a real gateway to a real sidecar."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from earmark import Client, EarmarkError
from earmark.transcripts import Options, read_file
from support.gateway import SECRETS, GatewayProcess, send, signed
from support.sidecar import free_port
from support.socket_call import said
from support.waiting import wait_until
from tests.sidecar.attach.gateway.calls import ANSWER, ASKED, chat, introduce, opening_primer, stored
from tests.sidecar.attach.gateway.payloads import (
    REPORT,
    STARTED_AT,
    TALK,
    retell_turn,
    vapi_call,
    vapi_opening,
    vapi_turn,
)

each_platform = pytest.mark.parametrize("platform", ["vapi", "retell", "elevenlabs"])
QUESTION = [("agent", "How can I help?"), ("caller", ASKED)]


def turn_primer(gateway, outside, platform, call_id, number):
    """By the way that each platform has."""
    outside.requests.clear()
    if platform == "vapi":
        documents = send(gateway, "vapi", vapi_turn(call_id, number, QUESTION)).json()["documents"]
        return "".join(document["content"] for document in documents)
    if platform == "retell":
        send(gateway, "retell", retell_turn(call_id, number, QUESTION)).raise_for_status()
        updates = (request.json["fields_to_override"]["override_dynamic_variables"] for request in outside.requests)
        return "".join(update["earmark_memory"] for update in updates)
    llm, named = gateway.openai("/elevenlabs"), {"X-Earmark-Call-Id": call_id}
    llm.chat.completions.create(model="m", messages=chat(QUESTION), extra_headers=named)
    return outside.requests[0].json["messages"][-1]["content"].removesuffix(ASKED)


@each_platform
def test_caller_id_alone_tells_nothing_and_stores_nothing(gateway, outside, client, platform, call_id, number):
    introduce(client, number)
    assert opening_primer(gateway, platform, call_id, number) == ""
    assert turn_primer(gateway, outside, platform, call_id, number) == ""
    assert send(gateway, platform, REPORT[platform](call_id, number)).json() == {
        "stored": False,
        "reason": "unverified",
    }
    assert stored(client, number, call_id) == []


@each_platform
def test_a_verified_call_is_primed_and_remembered_once(gateway, outside, client, platform, caller, call_id, number):
    introduce(client, caller)
    opening_primer(gateway, platform, call_id, number)
    opening = client.identify(call_id, caller).primer
    assert opening == client.profile(caller).primer
    assert "penicillin" in opening
    assert ANSWER not in opening
    assert ANSWER in turn_primer(gateway, outside, platform, call_id, number)

    def deliver(age_s):
        return send(gateway, platform, REPORT[platform](call_id, number), age_s=age_s).json()

    with ThreadPoolExecutor() as pool:
        replies = [*pool.map(deliver, (0, 60)), deliver(120)]
    assert sorted(reply["reason"] or "" for reply in replies) == ["", "duplicate", "duplicate"]
    assert stored(client, caller, call_id) == TALK
    call = next(call for call in client.inspect(caller).calls if call.call_id == call_id)
    assert (call.started_at, call.agent) == (STARTED_AT, "sam")
    assert not any(words in gateway.log.read_text() for words in ("bees", "boiler", number, caller))


@each_platform
def test_a_second_identify_corrects_the_first(gateway, outside, client, platform, caller, call_id, number):
    introduce(client, caller)
    client.identify(call_id, caller)
    assert ANSWER in turn_primer(gateway, outside, platform, call_id, number)
    client.identify(call_id, f"not-{caller}")
    assert turn_primer(gateway, outside, platform, call_id, number) == ""
    assert platform != "retell" or len(outside.requests) == 1  # its variable is emptied
    send(gateway, platform, REPORT[platform](call_id, number))
    assert (stored(client, caller, call_id), stored(client, f"not-{caller}", call_id)) == ([], TALK)


@each_platform
def test_a_trusted_number_opens_with_its_profile(trusting, outside, platform, call_id, number):
    gateway, client = trusting
    introduce(client, number)
    assert "penicillin" in opening_primer(gateway, platform, call_id, number.removeprefix("+1"))
    assert ANSWER in turn_primer(gateway, outside, platform, call_id, number)
    send(gateway, platform, REPORT[platform](call_id, number))
    assert stored(client, number, call_id) == TALK
    call = next(call for call in client.inspect(number).calls if call.call_id == call_id)
    assert call.started_at.utcoffset() == timedelta(hours=-7)


@each_platform
def test_a_withheld_or_dialled_number_is_never_trusted(trusting, platform, call_id, number):
    for report in (REPORT[platform](call_id, "+266696687"), REPORT[platform](call_id, number, outbound=True)):
        assert send(trusting[0], platform, report).json()["reason"] == "unverified"


def test_the_customer_of_a_vapi_web_call_is_not_caller_id(trusting, call_id, number):
    introduce(trusting[1], number)
    asked = vapi_turn(call_id, number, QUESTION)
    asked["message"]["call"]["type"] = "webCall"
    assert send(trusting[0], "vapi", asked).json() == {"documents": []}


@each_platform
@pytest.mark.parametrize("verified", [True, False])
def test_a_retry_does_not_bring_back_a_forgotten_call(trusting, platform, verified, caller, call_id, number):
    gateway, client = trusting
    owner = client.identify(call_id, caller).caller if verified else number
    assert send(gateway, platform, REPORT[platform](call_id, number)).json()["stored"]
    client.forget(owner)
    assert "forgotten" in send(gateway, platform, REPORT[platform](call_id, number), age_s=60).json()["reason"]
    assert client.inspect(caller).calls == client.inspect(number).calls == []


def test_a_vapi_caller_who_refuses_memory_is_not_stored_under_their_number(trusting, caller, call_id, number):
    gateway, client = trusting
    client.consent(caller, memory=False)
    opening_primer(gateway, "vapi", call_id, number)
    client.identify(call_id, caller)
    assert not send(gateway, "vapi", REPORT["vapi"](call_id, number)).json()["stored"]
    assert client.inspect(number).calls == client.inspect(caller).calls == []


@each_platform
def test_forged_stale_and_replayed_webhooks_are_refused(gateway, client, platform, caller, call_id, number):
    client.identify(call_id, caller)
    body = json.dumps(REPORT[platform](call_id, number))
    wrong = [signed(platform, body, **how) for how in ({"secret": "other"}, {"age_s": 1900}, {"age_s": -1900})]
    wrong += [{}, signed(platform, body + " "), dict.fromkeys(signed(platform, body), "v=²,t=,d".encode())]
    for headers in wrong:
        assert gateway.http.post(f"/{platform}", content=body, headers=headers).status_code == 401
    assert stored(client, caller, call_id) == []
    headers = signed(platform, body)
    first, again = (gateway.http.post(f"/{platform}", content=body, headers=headers) for _ in range(2))
    assert (first.status_code, again.status_code, again.json()["error"]["code"]) == (200, 409, "replayed")


def test_vapi_may_send_its_secret_instead_of_a_signature(gateway, call_id, number):
    def post(headers, query="?assistant_id=sam"):
        return gateway.http.post(f"/vapi/{query}", json=vapi_opening(call_id, number), headers=headers)

    assert post({"X-Vapi-Secret": SECRETS["vapi"]}).status_code == 200
    assert post({"Authorization": f"Bearer {SECRETS['vapi']}"}).status_code == 200
    assert post({"X-Vapi-Secret": SECRETS["key"]}).status_code == 401
    assert "assistant_id" in post({"X-Vapi-Secret": SECRETS["vapi"]}, "").json()["error"]["message"]


@each_platform
def test_a_malformed_or_oversized_webhook_stores_nothing(gateway, client, platform, caller, call_id, number):
    client.identify(call_id, caller)
    whole = json.dumps(REPORT[platform](call_id, number))
    faults = [
        (whole[:-9], 400, "JSON"),
        ("[" * 10_000, 400, "JSON"),
        ("[]", 422, "object"),
        (whole.replace(f'"{call_id}"', "null"), 422, "id"),
        (whole.replace(f'"{TALK[1][1]}"', "[7]"), 422, "must be a string"),
        (REPORT[platform](call_id, number, [*TALK, ("caller", "bees " * 5000)]), 422, "20,000"),
        (REPORT[platform](call_id, number, TALK * 1700), 422, "5000"),
        (whole + " " * 2**20, 413, "limits.body_mb"),
    ]
    for payload, status, cause in faults:
        reply = send(gateway, platform, payload)
        assert (reply.status_code, cause in reply.text, "bees" in reply.text) == (status, True, False), reply.text
    unannounced = iter([b" " * 2**19] * 3)
    assert gateway.http.post(f"/{platform}", content=unannounced, headers=signed(platform, "")).status_code == 413
    assert stored(client, caller, call_id) == []


@each_platform
def test_other_events_and_unanswered_calls_are_acknowledged(gateway, platform, call_id, number):
    assert send(gateway, platform, {"message": {"type": "new"}, "event": "new", "type": "new"}).json() == {}
    assert send(gateway, platform, REPORT[platform](call_id, number, [])).json()["reason"] == "no_turns"


@each_platform
def test_secrets_and_key_presses_are_not_stored(gateway, client, platform, caller, call_id, number):
    client.identify(call_id, caller)
    talk = [("caller", "My card number is 4111 1111\u200b 1111 1111."), ("caller", "User's Keypad Entry: 8675")]
    send(gateway, platform, REPORT[platform](call_id, number, talk))
    assert stored(client, caller, call_id) == [("caller", "My card number is [CARD].")]


@pytest.mark.parametrize("platform", ["vapi", "retell"])
def test_importing_a_reported_call_adds_nothing(trusting, tmp_path, platform, call_id, number):
    gateway, client = trusting
    send(gateway, platform, report := REPORT[platform](call_id, number))
    (tmp_path / "call.json").write_text(json.dumps(report))
    [(_, call)] = read_file(tmp_path / "call.json", Options()).calls
    assert {turn.reason for turn in client.remember(**dict(call)).audit} == {"duplicate"}


def test_retell_is_updated_only_with_news_and_never_by_a_late_webhook(
    gateway, outside, client, caller, call_id, number
):
    introduce(client, caller)
    client.identify(call_id, caller)
    for talk in (QUESTION, [*QUESTION, ("agent", "One moment.")], QUESTION[:1]):
        send(gateway, "retell", retell_turn(call_id, number, talk)).raise_for_status()
    [update] = outside.requests
    assert (update.method, update.path) == ("PATCH", f"/v2/update-live-call/{call_id}")
    assert update.headers["Authorization"] == f"Bearer {SECRETS['retell']}"


def test_vapi_s_custom_llm_is_primed_and_only_its_report_is_stored(gateway, outside, client, caller, call_id, number):
    introduce(client, caller)
    client.identify(call_id, caller)
    own = {"call": vapi_call(call_id, number), "metadata": {"n": 1}, "earmark": {"call_id": "x", "caller": "other"}}
    for path in ("/vapi", "/v1"):
        gateway.openai(path).chat.completions.create(model="m", messages=chat(QUESTION), extra_body=own)
        assert outside.requests[-1].json.keys() == {"model", "messages"}
        assert ANSWER in outside.requests[-1].json["messages"][-1]["content"]
    send(gateway, "vapi", REPORT["vapi"](call_id, number))
    assert stored(client, caller, call_id) == TALK


def test_an_elevenlabs_call_that_the_proxy_stored_is_not_stored_again(gateway, client, caller, call_id, number):
    named = {"X-Earmark-Call-Id": call_id, "X-Earmark-Caller": caller}
    gateway.openai().chat.completions.create(model="m", messages=chat(TALK[:2]), extra_headers=named)
    wait_until(lambda: stored(client, caller, call_id))
    assert send(gateway, "elevenlabs", REPORT["elevenlabs"](call_id, number)).json()["reason"] == "duplicate"
    assert stored(client, caller, call_id) == TALK[:2]


def test_with_no_sidecar_vapi_retell_and_elevenlabs_go_on_and_are_asked_to_retry(tmp_path, outside, call_id, number):
    with GatewayProcess(tmp_path, f"http://127.0.0.1:{free_port()}", outside.url) as gateway:
        for platform, report in REPORT.items():
            assert opening_primer(gateway, platform, call_id, number) == ""
            assert turn_primer(gateway, outside, platform, call_id, number) == ""
            headers = signed(platform, body := json.dumps(report(call_id, number)))
            for _ in range(2):  # a delivery that failed is no replay
                assert gateway.http.post(f"/{platform}", content=body, headers=headers).status_code == 503


def test_identify_cannot_take_a_finished_call_or_a_live_one(sidecar, client, caller, call_id):
    client.remember(caller, said("I keep bees."), call_id=call_id)
    with Client(sidecar.url, client.create_key().key) as agent, client.live(caller=caller) as live:
        wait_until(lambda: live.connected)
        for taken, code in ((call_id, "call_conflict"), (live.call_id, "call_in_progress")):
            with pytest.raises(EarmarkError) as refused:
                agent.identify(taken, "someone else")
            assert refused.value.code == code
    assert stored(client, caller, call_id) == [("caller", "I keep bees.")]
