"""Secrets said to a real sidecar that logs all it can."""

import json
import re

import httpx
import pytest

from support.sidecar import SidecarProcess
from support.socket_call import live_call, said, stored_texts

CARD = "4539 1488 0343 6467"
IN_SPANISH = [
    "cuatro cinco tres nueve",
    "catorce ochenta y ocho",
    "cero tres cuatro tres, sesenta y cuatro sesenta y siete",
]
TRACES = re.compile("|".join(["4539 ?1488", "0343 ?6467", *IN_SPANISH]))


@pytest.fixture(scope="module")
def debugging(tmp_path_factory):
    with SidecarProcess(tmp_path_factory.mktemp("debugging"), EARMARK_LOG_LEVEL="debug") as running:
        yield running


@pytest.mark.parametrize("language", ["es", "en"])
def test_a_card_number_spoken_in_spanish_is_not_stored(client, sidecar, caller, language):
    client.remember(caller, said(f"Mi tarjeta es {' '.join(IN_SPANISH)} y vivo en Lugo."), language=language, wait=True)
    with live_call(sidecar, caller=caller, language=language) as call:
        for piece in IN_SPANISH:
            call.say(piece)
        call.end(wait=True)
    texts = stored_texts(client, caller)
    assert texts[0] == "Mi tarjeta es [CARD] y vivo en Lugo."
    assert [bool(re.fullmatch(r"\[[A-Z_]+\]", text)) for text in texts[1:]] == [True] * 3
    assert not TRACES.search(client.inspect(caller).model_dump_json())


def test_a_turn_that_slips_into_another_language_is_not_stored(client, caller):
    audit = client.remember(caller, said("I keep bees.", "Mon code est quatre sept deux neuf.")).audit
    assert [turn.reason for turn in audit] == [None, "language_not_covered"]
    assert stored_texts(client, caller) == ["I keep bees."]


def test_a_card_number_is_in_no_log_metric_error_or_file(debugging, caller):
    words, turns = f"My card is {CARD}.", said(f"My card is {CARD}.")
    requests = [
        ("remember", json.dumps({"caller": caller, "turns": turns, "call_id": "a", "wait": True})),
        ("recall", json.dumps({"caller": caller, "query": words})),
        ("remember", json.dumps({"caller": caller, "turns": said(f"No, {CARD}"), "call_id": "a"})),
        ("remember", json.dumps({"caller": caller, "turns": [{"speaker": words, "text": [words]}]})),
        ("remember", json.dumps({"caller": caller, "turns": said(words * 1000), "started_at": words})),
        ("remember", json.dumps({"caller": caller, "turns": turns})[:-3]),
    ]
    headers = {"Authorization": f"Bearer {debugging.key}"}
    with httpx.Client(base_url=debugging.url, headers=headers, trust_env=False, timeout=120) as http:
        replies = [http.post(f"/v1/{verb}", content=body) for verb, body in requests]
        with live_call(debugging, caller=caller) as call:
            call.send("transcript", speaker="caller", text=words, final=False)
            call.say(words)
            call.send("transcript", speaker=words, text=words, final=True)
            call.socket.send(words)
            call.end(wait=True)
        replies += [http.post("/v1/inspect", json={"caller": caller}), http.get("/metrics")]
    assert [reply.status_code for reply in replies] == [200, 200, 409, 422, 422, 400, 200, 200]
    assert len(call.of("error")) == 2
    assert stored_texts(debugging.client(), caller) == ["My card is [CARD]."] * 2
    files = [debugging.log, *(path for path in debugging.data_dir.rglob("*") if path.is_file())]
    places = {str(path): path.read_bytes().decode("latin-1") for path in files}
    places |= {f"reply {at}": reply.text for at, reply in enumerate(replies)} | {"errors": str(call.of("error"))}
    assert places[str(debugging.log)]
    assert [place for place, text in places.items() if TRACES.search(text)] == []
