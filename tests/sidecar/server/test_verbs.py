import asyncio
import json
import re

import httpx
import pytest

from earmark import EarmarkError
from support.socket_call import said, stored_texts

CELLO, BOILER = "I play the cello in a quartet.", "My boiler is a Thornycroft."


@pytest.fixture
def http(sidecar):
    with httpx.Client(
        base_url=sidecar.url, headers={"Authorization": f"Bearer {sidecar.key}"}, trust_env=False
    ) as http:
        yield http


def test_recall_finds_by_meaning_and_by_words_and_names_its_source(client, caller):
    turns = [*said(CELLO, "A: Lovely."), {"speaker": "caller", "text": BOILER, "id": "mine"}]
    client.remember(caller, turns, call_id=caller, started_at="2026-03-10T21:30:00-07:00", wait=True)
    assert "cello" in client.recall(caller, "Which musical instrument do I play?").primer
    found = client.recall(caller, "Thornycroft", limit=1)
    assert [(s.call_id, s.turn_id) for memory in found.memories for s in memory.sources] == [(caller, "mine")]
    assert found.memories[0].text in found.primer
    assert "2026-03-10" in found.primer
    assert found.tokens >= len(found.primer.split())


def test_the_primer_is_empty_when_nothing_helps(client, caller):
    assert client.recall(caller, "Anything at all?").primer == ""
    client.remember(caller, said(CELLO), wait=True)
    assert client.recall(caller, "What time do you close today?").primer == ""


def test_at_shows_memory_as_it_stood_on_the_calls_own_clock(client, caller):
    client.remember(caller, said(BOILER), started_at="2025-06-01T10:00:00Z")
    client.remember(caller, said(CELLO), started_at="2024-06-01T10:00:00Z")
    assert [episode.text for episode in client.inspect(caller).episodes] == [CELLO, BOILER]
    assert [episode.text for episode in client.inspect(caller, at="2025-01-01").episodes] == [CELLO]
    assert "Thornycroft" not in client.recall(caller, "my boiler", at="2025-01-01").primer


async def test_the_same_call_sent_four_times_at_once_is_stored_once(sidecar, client, caller):
    async with sidecar.async_client() as sender:
        sends = (sender.remember(caller, said("Yes.", BOILER, "Yes."), call_id=caller, wait=True) for _ in range(4))
        replies = await asyncio.gather(*sends)
    assert stored_texts(client, caller) == ["Yes.", BOILER, "Yes."]
    assert sorted(str(reply.audit[0].reason) for reply in replies) == ["None", "duplicate", "duplicate", "duplicate"]


def test_a_call_can_grow_but_not_change_its_words_or_its_caller(client, caller):
    client.remember(caller, said(BOILER), call_id=caller)
    client.remember(caller, said(BOILER, CELLO), call_id=caller)
    for who, turns in ((caller, said(CELLO, BOILER, "More.")), ("someone else", said(BOILER))):
        with pytest.raises(EarmarkError, match="new call_id") as refused:
            client.remember(who, turns, call_id=caller)
        assert refused.value.status == 409
    assert stored_texts(client, caller) == [BOILER, CELLO]


def test_the_turns_that_a_call_grows_by_can_redact_or_take_back_the_stored_ones(client, caller):
    lines = ["It is 411", "1 1111 1111 1111", "My brother is in prison.", "Please forget what I just said."]
    for sent in (1, 3, 4, 4):
        client.remember(caller, said(*lines[:sent]), call_id=caller)
    assert stored_texts(client, caller) == ["It is [CARD]", "[CARD]"]


def test_a_compact_date_is_a_date(client, caller):
    client.remember(caller, said(CELLO), started_at="20240105")
    assert client.inspect(caller).calls[0].started_at.isoformat() == "2024-01-05T00:00:00+00:00"


def test_forget_takes_a_memory_a_call_or_the_caller(client, caller):
    client.remember(caller, said(BOILER, CELLO), wait=True)
    client.remember(caller, said("I keep bees."), call_id=caller)
    boiler = next(episode for episode in client.inspect(caller).episodes if episode.text == BOILER)
    client.remember(f"other-{caller}", said(CELLO))
    assert client.forget(f"other-{caller}", memory_id=boiler.id).records == 0
    assert client.forget(caller, memory_id=boiler.id).records >= 1
    assert "Thornycroft" not in client.recall(caller, BOILER).model_dump_json()
    assert client.forget(caller, call_id=caller).calls == 1
    assert stored_texts(client, caller) == [CELLO]
    assert client.forget(caller).callers == 1
    assert not any(client.inspect(caller).model_dump().values())
    assert stored_texts(client, f"other-{caller}") == [CELLO]


@pytest.mark.parametrize(
    "typo", [{"memory_id": None}, {"call_id": ""}, {"memoryid": "m"}, {"memory_id": "m", "call_id": "c"}]
)
def test_an_unclear_forget_erases_nothing(http, client, caller, typo):
    client.remember(caller, said(CELLO))
    reply = http.post("/v1/forget", json={"caller": caller, **typo})
    assert reply.status_code == 422
    assert next(iter(typo)) in reply.json()["error"]["message"]
    assert stored_texts(client, caller) == [CELLO]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[" * 100_000, 400, "levels deep"),
        (b'{"caller": "caf\xe9", "turns": []}', 400, "UTF-8"),
        (b"", 422, "the body"),
        (b"[]", 422, "the body"),
        (b'{"caller": 7, "turns": []}', 422, "caller"),
        (b'{"caller": " ", "turns": []}', 422, "blank"),
        (b'{"caller": "x", "turns": [{"speaker": "user", "text": "hi"}]}', 422, "turns.0.speaker"),
        (b'{"caller": "x", "turns": [], "started_at": "03/04/2026"}', 422, "started_at"),
        (b'{"caller": "' + b"x" * 9_000_000 + b'"}', 413, "limits.body_mb"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_gets_an_error_that_names_the_cause(http, body, status, cause):
    reply = http.post("/v1/remember", content=body)
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


def test_every_route_but_health_and_docs_needs_a_key(http):
    routes = [path for path in http.get("/openapi.json").json()["paths"] if path.startswith("/v1")]
    assert {f"/v1/{verb}" for verb in ("remember", "recall", "inspect", "forget", "sleep")} <= set(routes)
    for route in routes:
        reply = http.post(route, content=b"{", headers={"Authorization": "Bearer wrong"})
        assert (reply.status_code, reply.json()["error"]["code"]) == (401, "unauthorized")
    assert http.get("/v1/recall").json()["error"]["code"] == "method_not_allowed"


def test_the_openapi_page_loads_nothing_from_elsewhere(http):
    page = http.get("/docs").text
    assert "://" not in page
    assert {http.get(path).status_code for path in re.findall(r'(?:src|href)="(.+?)"', page)} == {200}


def test_a_secret_is_redacted_before_it_is_stored_and_the_audit_holds_only_its_digest(client, caller):
    reply = client.remember(caller, said("My card is 4111 1111 1111 1111 and my boiler is broken."))
    assert stored_texts(client, caller) == ["My card is [CARD] and my boiler is broken."]
    (redaction,) = reply.audit[0].stages[0]["redactions"]
    assert redaction["category"] == "card"
    assert "4111111111111111" not in json.dumps(redaction)
