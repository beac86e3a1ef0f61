"""Caller ID is a hint. Nothing is told until the host says who this is."""

import json

import pytest

from earmark.engine.live.caller_id import normalise
from support.sidecar import SidecarProcess
from support.socket_call import live_call, open_socket, said, stored_texts

BIOPSY, ASKED = "I have a biopsy at Harrowgate clinic.", "Where is my biopsy?"
SPELLINGS = ["+1 (202) 555-0143", "2025550143", "sip:+12025550143@host", "sip_+12025550143", "tel:+1-202-555-0143"]
WITHHELD = ["", "anonymous", "Restricted", "unknown", "+266696687", "+7378742833", "sip:anonymous@anonymous.invalid"]


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    tenants = json.dumps({"default": {"identity": {"trust_caller_id": True, "hold_s": 0}}})
    with SidecarProcess(tmp_path_factory.mktemp("trusting"), EARMARK_TENANTS=tenants) as running:
        yield running


def test_every_spelling_of_a_number_is_one_hint_and_a_withheld_one_is_none():
    assert {normalise(phone, "US") for phone in SPELLINGS} == {"+12025550143"}
    assert {normalise(phone, "US") for phone in WITHHELD} == {None}


def test_identify_releases_memory_and_claims_the_held_turns(sidecar, client, caller):
    client.remember(caller, said(BIOPSY))
    with live_call(sidecar, phone=SPELLINGS[0]) as call:
        held = call.say(ASKED)
        assert (call.ready["primer"], held["text"], held["memories"], held["withheld"]) == ("", "", [], "unverified")
        call.send("identify", caller=caller)
        call.send("get_primer", request_id="next reply", text="Hello again.")
        assert "Harrowgate" in call.next("identified")["primer"]
        assert "Harrowgate" in call.next("primer", request_id="next reply")["text"]
    assert stored_texts(client, caller) == [BIOPSY, ASKED]


def test_two_people_on_one_line_share_nothing(sidecar, caller):
    with live_call(sidecar, phone=SPELLINGS[0]) as first:
        first.send("identify", caller=caller)
        first.say(BIOPSY)
    with live_call(sidecar, phone=SPELLINGS[1]) as second:
        second.say(ASKED)
        second.send("identify", caller=f"housemate-{caller}")
        second.say(ASKED + " Tell me.")
    assert "Harrowgate" not in json.dumps(second.events)


def test_a_second_identify_stops_the_first_persons_primers_and_moves_the_whole_call(sidecar, client, caller):
    wrong, right = caller, f"right-{caller}"
    client.remember(wrong, said(BIOPSY))
    with live_call(sidecar, phone="") as call:
        call.send("identify", caller=wrong)
        assert "Harrowgate" in call.say(ASKED)["text"]
        call.send("identify", caller=right)
        seen = len(call.events)
        call.say("When is the biopsy?")
        call.end(wait=True)
    assert "Harrowgate" not in json.dumps(call.events[seen:])
    assert stored_texts(client, wrong) == [BIOPSY]
    assert stored_texts(client, right) == [ASKED, "When is the biopsy?"]
    assert [memory.text for memory in client.recall(wrong, ASKED).memories if memory.kind == "episode"] == [BIOPSY]


def test_a_phone_number_cannot_reopen_a_call_that_was_identified(sidecar, caller):
    with live_call(sidecar, phone=SPELLINGS[0], call_id=caller) as call:
        call.send("identify", caller=caller)
        call.end()
    with open_socket(sidecar) as forged:
        forged.send("start", phone=SPELLINGS[0], call_id=caller)
        assert forged.next("error")["code"] == "call_conflict"


def test_a_tenant_may_trust_caller_id_but_never_a_withheld_or_a_dialled_number(trusting):
    def remembers(first, second):
        with live_call(trusting, **first) as call:
            call.say(BIOPSY)
        with live_call(trusting, **second) as call:
            return "Harrowgate" in call.say(ASKED)["text"]

    assert remembers({"phone": SPELLINGS[0]}, {"phone": SPELLINGS[2]})
    assert not remembers({"phone": "+266696687"}, {"phone": "+266696687"})
    assert not remembers({"phone": "+12025550199", "outbound": True}, {"phone": "+12025550199"})


def test_held_turns_that_nobody_claims_expire(trusting, caller):
    with live_call(trusting, phone="anonymous", call_id=caller) as call:
        call.say("You have reached the voicemail of an invented person.")
        call.end()
    trusting.client().sleep()
    with live_call(trusting, caller=caller, call_id=caller):
        assert stored_texts(trusting.client(), caller) == []


@pytest.mark.parametrize("verified_at_once", [True, False])
def test_someone_who_calls_straight_back_is_primed_with_the_turn_that_was_cut_off(sidecar, caller, verified_at_once):
    with live_call(sidecar, caller=caller) as dropped:
        for text in ("The parcel was late.", "The driver lost it.", "It was a lamp.", "I'm allergic to penicillin."):
            dropped.send("transcript", speaker="caller", text=text, final=True)
    with live_call(sidecar, **({"caller": caller} if verified_at_once else {"phone": ""})) as again:
        if not verified_at_once:
            again.send("identify", caller=caller)
        opening = again.ready if verified_at_once else again.next("identified")
    assert "penicillin" in opening["primer"]
