"""Feedback and lessons, through a real sidecar."""

import pytest

from earmark import Client, EarmarkError
from support.socket_call import live_call

GATE, SHED = "The key to the gate is under the flowerpot.", "The key to the shed is behind the drainpipe."
ASKED = "Where is the key?"


@pytest.fixture
def client(sidecar, caller):
    """Of a tenant of its own, since what feedback teaches holds for the whole tenant."""
    with sidecar.client() as admin:
        key = admin.create_key(caller, "admin").key
    with Client(sidecar.url, key) as client:
        client.key = key
        yield client


def order(year):
    return [memory.text for memory in year.recall(ASKED).memories]


def test_being_recalled_strengthens_nothing_and_feedback_does(year, client):
    year.call(0, GATE)
    year.call(1, SHED)
    first, second = order(year)
    before = year.inspect(30)
    assert (order(year), year.inspect(30)) == ([first, second], before)
    for _ in range(7):
        client.feedback(year.caller, "helped", memory_id=year.id_of(second), at=year.day(20))
    assert order(year) == [second, first]
    salience = {episode.text: episode.salience for episode in year.inspect(300).episodes}
    assert salience[second] > 1.5 * salience[first]


def test_a_memory_that_keeps_being_wrong_leaves_the_primer_unless_it_is_critical(year, client):
    year.call(0, GATE, "I'm allergic to latex.")
    for _ in range(2):
        assert "flowerpot" in year.recall(ASKED).primer
        assert client.feedback(year.caller, "wrong", query=ASKED).memories == 1
        client.feedback(year.caller, "wrong", memory_id=year.inspect().facts[-1].id)
    assert ["flowerpot" in (primer := year.recall(ASKED).primer), "latex" in primer] == [False, True]


def test_feedback_on_a_primer_teaches_its_tenant_alone(year, client, sidecar):
    year.call(0, GATE)
    year.call(300, SHED)
    for outcome, text in [("wrong", GATE), ("helped", SHED)] * 25:
        taught = client.feedback(year.caller, outcome, memory_id=year.id_of(text), query="Where is the gate's key?")
    assert set(taught.weights.values()) != {1}
    with sidecar.client() as admin, Client(sidecar.url, admin.create_key(f"{year.caller}-2").key) as other:
        year.client = other
        year.call(0, GATE)
        assert set(other.feedback(year.caller, "helped", memory_id=year.id_of(GATE)).weights.values()) == {1}


@pytest.mark.parametrize(
    ("fields", "code"),
    [({}, "bad_request"), ({"memory_id": "none"}, "not_found"), ({"call_id": "none"}, "not_found")],
)
def test_feedback_on_nothing_is_refused(year, client, fields, code):
    year.call(0, GATE)
    with pytest.raises(EarmarkError) as refusal:
        client.feedback(year.caller, "helped", **fields)
    assert refusal.value.code == code


def feedback_score(year):
    return next(memory.why.get("feedback", 0) for memory in year.recall(ASKED).memories if memory.text == GATE)


def test_the_host_gives_feedback_during_a_call_and_after_it(year, client):
    year.call(0, GATE)
    with client.live(caller=year.caller, deadline_s=60) as call:
        call.transcript("caller", ASKED)
        assert "flowerpot" in call.get_primer()
        call.feedback("helped")
        call.end()
    once = feedback_score(year)
    client.feedback(year.caller, "helped", call_id=call.call_id, turn=1)
    assert 0 < once < feedback_score(year)


@pytest.mark.parametrize(("shadow", "counts"), [(False, True), (True, False)])
def test_the_caller_correcting_the_agent_counts_against_the_memory_it_used(year, client, sidecar, shadow, counts):
    year.call(0, GATE)
    with live_call(sidecar, client.key, caller=year.caller, shadow=shadow) as call:
        call.say(ASKED)
        call.send("transcript", speaker="agent", text="It's under the flowerpot.", final=True)
        call.say("No, that's wrong, it isn't there any more.")
        call.end()
    assert (feedback_score(year) < 0) == counts


def test_a_lesson_is_in_every_primer_counts_its_uses_and_retires_when_it_stops_helping(year, client, sidecar):
    year.call(0, "A: I'll text you the confirmation.", "No, don't text me, always send confirmations by email.")
    with live_call(sidecar, client.key, caller=year.caller) as call:
        assert "email" in call.ready["primer"]
        assert "email" in call.say("What time do you close?")["text"]
        call.end()
    (lesson,) = year.inspect().lessons
    assert (lesson.applied, lesson.status) == (1, "active")
    for _ in range(5):
        client.feedback(year.caller, "wrong", memory_id=lesson.id)
    assert year.inspect().lessons[0].status == "retired"
    assert year.recall("Is there a lift?").primer == ""


def test_a_tool_call_that_fails_and_then_works_is_a_lesson(year, client):
    with client.live(caller=year.caller) as call:
        call.transcript("caller", "Can you look up my order?")
        call.tool("find_order", "Looked the order up by surname.", ok=False)
        call.tool("find_order", "Looked the order up by postcode.", ok=True)
        call.end(wait=True)
    assert "postcode" in year.recall("Please look up my order.").primer
    assert "postcode" not in year.recall("What time do you close?").primer
