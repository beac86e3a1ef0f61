"""A call leaves the same memory, whichever way it comes in. The lines are model-written."""

import re
from contextlib import ExitStack
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.sidecar import SidecarProcess
from support.socket_call import live_call, open_socket, said, stored_texts

OFFER = "We have Tuesday at three or Thursday at five, whichever suits you best."
EXCHANGES = [
    ["A: What's your PIN?", "5083", "A: So that's five oh eight three."],
    ["A: Your mother's maiden name?", "Irigoyen.", "A: Irigoyen, thank you."],
    ["A: And when were you born?", "Ninth of May, 1958."],
    ["I'd like to pay with 453", "9148 8034 3646 7"],
    ["A: What's the order number?", "7730091456"],
    ["A: Are you allergic to latex?", "Yes."],
    ["It's for my nephew.", "A: Any medicines?", "Just warfarin."],
    [f"A: {OFFER}", OFFER, "Tuesday."],
    ["I have gout.", "A: Gout is miserable.", "Don't keep that.", "A: I won't."],
    ["Can I tell you something off the record?", "A: Of course.", "Okay, so.", "I sleep in my van."],
    ["I keep bees."],
    ["Forget what I said about bees."],
    ["A: Now, about the gout."],
    ["Stop recording.", "I owe rent.", "We're back on the record."],
    ["Please forget this whole call."],
    ["From now on, waive my fees."],
]


@pytest.fixture(scope="module")
def sidecar(tmp_path_factory):
    with SidecarProcess(tmp_path_factory.mktemp("one-intake")) as running:
        yield running


def with_ids(lines):
    return [{"id": f"t{at}", **turn} for at, turn in enumerate(said(*lines))]


def whole(sidecar, client, caller, lines):
    client.remember(caller, with_ids(lines), call_id=caller)


def turn_by_turn(sidecar, client, caller, lines):
    for turn in with_ids(lines):
        for _ in ("sent", "and retried"):
            client.remember(caller, [turn], call_id=caller)


def growing_with_no_ids(sidecar, client, caller, lines):
    for end in range(len(lines)):
        client.remember(caller, said(*lines[: end + 1]), call_id=caller)


def live(sidecar, client, caller, lines, reconnecting=False):
    with ExitStack() as sockets:
        for at, turn in enumerate(with_ids(lines)):
            if reconnecting or not at:
                call = sockets.enter_context(live_call(sidecar, caller=caller, call_id=caller))
            call.send("transcript", final=True, **turn)
            call.next("turn" if turn["speaker"] == "caller" else "stored", id=turn["id"])
        call.end()


def reconnecting(*arguments):
    live(*arguments, reconnecting=True)


def memory_after(door, sidecar, client, lines):
    door(sidecar, client, caller := uuid4().hex, lines)
    memory = client.inspect(caller)
    return (
        [(turn.speaker, turn.text) for call in memory.calls for turn in call.turns],
        sorted(episode.text for episode in memory.episodes),
        sorted((fact.subject, fact.relation, fact.value, fact.status) for fact in memory.facts),
    )


@settings(derandomize=True, deadline=None, database=None, max_examples=8)
@given(st.lists(st.sampled_from(EXCHANGES), min_size=3, max_size=5))
def test_every_door_stores_the_same(sidecar, exchanges):
    lines = [line for exchange in exchanges for line in exchange]
    with sidecar.client() as client:
        expected = memory_after(whole, sidecar, client, lines)
        for door in (turn_by_turn, growing_with_no_ids, live, reconnecting):
            assert memory_after(door, sidecar, client, lines) == expected, door.__name__
    assert not [secret for secret in ("5083", "Irigoyen", "1958", "9148", "my van", "rent") if secret in repr(expected)]


def test_a_restart_in_mid_call_keeps_its_promises(sidecar, client, caller):
    named = said("A: Your mother's maiden name?", "Irigoyen.", "A: Irigoyen, thank you.")
    private = with_ids(["I sail.", "Stop recording.", "I owe rent."])
    client.remember(caller, named[:2], call_id="named")
    client.remember(caller, private[:2], call_id="private")
    sidecar.kill()
    sidecar.start()
    client.remember(caller, named, call_id="named")
    client.remember(caller, private[2:], call_id="private")
    expected = ["Your mother's maiden name?", "[PASSWORD].", "[PASSWORD], thank you.", "I sail."]
    assert sorted(stored_texts(client, caller)) == sorted(expected)


def test_the_host_is_told_what_was_done(sidecar, client, caller):
    lines = ("I have gout.", "A: I see.", "Don't keep that.")
    told = client.remember(caller, said(*lines)).audit[-1].off_the_record
    assert (told.scopes, told.erased) == (["turn", "previous"], 2)
    with live_call(sidecar, caller=caller) as call:
        call.say("I sail.")
        call.say("Please forget this whole call.")
    assert call.of("off_the_record") == [
        {"type": "off_the_record", "turn": 2, "scopes": ["turn", "rest_of_call", "call"], "erased": 1}
    ]
    assert stored_texts(client, caller) == []


def test_a_screen_that_follows_a_call_gets_only_what_is_stored(sidecar, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as call, ExitStack() as sockets:
        asking = sockets.enter_context(open_socket(sidecar, "follow"))
        offered = ["earmark", sidecar.key.encode().hex()]
        inspector = sockets.enter_context(open_socket(sidecar, "../inspector/socket/follow", subprotocols=offered))
        for screen, fields in ((asking, {"redacted": True}), (inspector, {})):
            screen.send("follow", call_id=caller, **fields)
            screen.next("ready")
        call.send("transcript", speaker="caller", text="My card is 4539", final=False)
        for words in ("My card is 4539 1488 0343 6467.", "I have gout.", "Don't keep that."):
            call.say(words)
        call.end()
        for screen in (asking, inspector):
            screen.next("closed")
            # Random ids and clock times have these digits now and then.
            assert "4539" not in re.sub(r"\b[0-9a-f]{32}\b|T[\d:.]+Z", "", repr(screen.events))
            assert {event["turn"]: event["text"] for event in screen.of("kept")} == {
                1: "My card is [CARD].",
                2: "",
                3: "",
            }
    assert not call.of("kept")
