"""Live calls on the host's own transcripts."""

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from support.socket_call import live_call, open_socket, said, stored_texts

BOILER = "My boiler is a Thornycroft."
ASKED = "Which boiler do I have?"


def test_a_turn_gets_a_primer_and_one_turn_event_and_is_no_memory_of_itself(sidecar, caller):
    with live_call(sidecar, caller=caller) as call:
        primer = call.say(BOILER, id="t1")
        call.send("get_primer", request_id="r", text=BOILER)
        again = call.next("primer", request_id="r")
        call.end()
    assert (primer["text"], primer["complete"], again["text"], again["turn"]) == ("", True, "", 1)
    assert [(turn["turn"], turn["id"], turn["prosody"]) for turn in call.of("turn")] == [(1, "t1", None)]


def test_what_was_said_earlier_in_this_call_is_recalled(sidecar, caller):
    with live_call(sidecar, caller=caller) as call:
        call.send("transcript", speaker="caller", text=BOILER, final=True)
        assert "Thornycroft" in call.say(ASKED)["text"]


def test_a_call_back_remembers_a_call_that_has_not_been_fused(sidecar, caller):
    with live_call(sidecar, caller=caller) as still_open:
        still_open.say(BOILER)
        with live_call(sidecar, caller=caller) as call_back:
            assert "Thornycroft" in call_back.say(ASKED)["text"]


def test_a_dropped_socket_keeps_what_it_sent_and_a_resent_turn_is_stored_once(sidecar, client, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        call.send("transcript", speaker="caller", text=BOILER, final=True, id="t1")
        call.send("transcript", speaker="agent", text="Noted.", final=True, id="a1")
        call.next("stored", id="a1")
    client.sleep(caller)
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        call.say(BOILER, id="t1")
        call.send("transcript", speaker="agent", text="Noted.", final=True, id="a1")
        call.say("It leaks.", id="t2")
    assert [turn["turn"] for turn in call.of("turn")] == [1, 2]
    assert stored_texts(client, caller) == [BOILER, "Noted.", "It leaks."]


def test_a_second_socket_takes_over_its_own_call_but_not_someone_elses(sidecar, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as first:
        with open_socket(sidecar) as stranger:
            stranger.send("start", caller=f"not-{caller}", call_id=caller)
            assert stranger.next("error")["code"] == "call_conflict"
        first.say(BOILER)
        with live_call(sidecar, caller=caller, call_id=caller) as second:
            assert first.next("closed")["reason"] == "replaced"
            assert second.say(ASKED)["turn"] == 2


def test_a_reopened_call_knows_what_it_left_off_the_record(sidecar, client, caller):
    lines = [
        BOILER,
        "My brother is in prison.",
        "Please forget what I just said.",
        "Don't record what I'm about to say.",
    ]
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        for number, line in enumerate(lines):
            call.say(line, id=str(number))
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        for number, line in enumerate([*lines, "I am divorcing Ignatius.", "It leaks."]):
            call.say(line, id=str(number))
    assert [turn["turn"] for turn in call.of("turn")] == [1, 2, 3, 4, 5, 6]
    assert stored_texts(client, caller) == [BOILER, "It leaks."]


def test_a_call_forgotten_between_a_drop_and_the_reconnect_stays_forgotten(sidecar, client, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as call, open_socket(sidecar, "follow") as follower:
        follower.send("follow", call_id=caller)
        follower.next("ready")
        call.say(BOILER)
        call.socket.close()
        assert follower.next("closed")["reason"] == "dropped"
    client.forget(caller)
    with open_socket(sidecar) as again:
        again.send("start", caller=caller, call_id=caller)
        assert again.next("error")["code"] == "call_forgotten"


def test_get_primer_is_answered_even_if_end_follows_at_once(sidecar, caller):
    with live_call(sidecar, caller=caller) as call:
        call.send("get_primer", request_id="last", text=ASKED)
        call.end()
    assert [primer["request_id"] for primer in call.of("primer")] == ["last"]


def test_a_call_that_will_not_be_stored_for_its_language_is_told_so(sidecar, caller):
    with live_call(sidecar, caller=caller, language="fr-FR") as call:
        assert "store_uncovered_languages" in call.next("error")["message"]
        call.say("J'habite à Lyon.")
    assert call.of("turn")[0]["not_stored"] == "language_not_covered"


def test_discard_keeps_nothing(sidecar, client, caller):
    with live_call(sidecar, caller=caller) as call:
        call.say(BOILER)
        call.end(discard=True)
    assert stored_texts(client, caller) == []


def test_forgetting_a_caller_in_mid_call_stops_primers_and_later_turns_do_not_bring_them_back(sidecar, client, caller):
    with live_call(sidecar, caller=caller, call_id=caller) as call:
        call.say(BOILER)
        client.forget(caller)
        primer = call.say(ASKED)
    assert (primer["text"], primer["withheld"], call.of("turn")[-1]["not_stored"]) == ("", "forgotten", "forgotten")
    with open_socket(sidecar) as again:
        again.send("start", caller=caller, call_id=caller)
        assert again.next("error")["code"] == "call_forgotten"
    assert stored_texts(client, caller) == []


def test_a_follower_sees_the_calls_primers_and_can_ask_for_one(sidecar, client, caller):
    client.remember(caller, said(BOILER))
    with open_socket(sidecar, "follow") as agent:
        agent.send("follow", call_id=caller)
        with live_call(sidecar, phone="", call_id=caller) as bridge:
            assert agent.next("ready")["verified"] is False
            agent.send("identify", caller=caller)
            assert "Thornycroft" in agent.next("identified")["primer"]
            bridge.say(ASKED)
            assert "Thornycroft" in agent.next("primer")["text"]
            agent.send("get_primer", request_id="r")
            assert agent.next("primer", request_id="r")["heard"] == ASKED
            bridge.end()
        assert agent.next("closed")["reason"] == "ended"


@pytest.mark.parametrize(
    ("frame", "code", "cause"),
    [
        ("{", "bad_json", "not valid JSON"),
        ("[" * 100_000, "bad_json", "levels deep"),
        ("[]", "bad_event", "dictionary"),
        ('{"type": "shout"}', "bad_event", "shout"),
        ('{"type": "transcript", "speaker": "caller", "final": true}', "bad_event", "text"),
        ('{"type": "end", "discrad": true}', "bad_event", "discrad"),
        ('{"type": "start", "caller": "again"}', "bad_order", "first"),
        (b"\0\0", "unexpected_audio", "sample_rate"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_frame_is_named_and_the_call_goes_on(sidecar, caller, frame, code, cause):
    with live_call(sidecar, caller=caller) as call:
        call.socket.send(frame)
        assert cause in call.next("error", code=code)["message"]
        assert call.say(BOILER)["turn"] == 1


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"\0\0", "`start`"),
        ('{"type": "pause"}', "`start`"),
        ('{"type": "start"}', "caller"),
        ('{"type": "start", "caller": "x", "audio": {"encoding": "opus", "sample_rate": 8000}}', "encoding"),
        ('{"type": "start", "caller": "x", "audio": {"sample_rate": 0}}', "sample_rate"),
        ('{"type": "start", "caller": "x", "transcripts": "sidecar"}', "audio"),
        ('{"type": "start", "caller": "x", "started_at": "last week"}', "started_at"),
    ],
)
def test_a_bad_start_is_named_and_closes_the_socket(sidecar, frame, cause):
    with open_socket(sidecar) as call:
        call.socket.send(frame)
        assert cause in call.next("error")["message"]
        with pytest.raises(ConnectionClosed):
            call.next("ready")


def test_the_socket_needs_a_key(sidecar):
    with pytest.raises(InvalidStatus, match="401"), open_socket(sidecar, key="wrong"):
        pass
