"""The consent switches, through a real sidecar."""

import pytest

from earmark import Client, EarmarkError
from support.socket_call import live_call, pcm_format, said, stored_texts
from support.speech import clip

RATE = 8000
SPOKEN = {"speaker": "caller", "text": "The gate sticks.", "prosody": {"pitch_median_hz": 180, "words_per_minute": 90}}
SEEN = SPOKEN | {"screen": {"app": "Mail", "interaction": "editing"}}


def speak(call, text):
    call.send_audio(clip("pharmacy", RATE))
    call.say(text)
    return call.of("turn")[-1]


def turns(client, caller):
    return [turn for call in client.inspect(caller).calls for turn in call.turns]


def test_everything_is_on_until_it_is_turned_off(client, caller):
    assert client.consent(caller).model_dump() == {
        **dict.fromkeys(("memory", "prosody", "screen", "engrams"), True),
        "off_for_everyone": [],
    }


def test_the_prosody_switch_works_at_once_both_ways_and_withdrawal_deletes(sidecar, client, caller):
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE), transcripts="host") as call:
        assert speak(call, "The gate sticks.")["prosody"]["pitch_median_hz"]
        client.consent(caller, prosody=False)
        turn = speak(call, "Yes, go ahead.")
        assert (turn["prosody"], turn["stance"], call.of("primer")[-1]["persona"]["shaped"]) == (None, None, False)
        client.consent(caller, prosody=True)
        assert speak(call, "The shed leaks.")["prosody"]
    assert [bool(turn.prosody) for turn in turns(client, caller)] == [False, False, True]


@pytest.mark.parametrize("switch", ["prosody", "screen", "engrams"])
def test_a_withdrawal_deletes_its_own_signal_and_no_other(client, caller, switch):
    def held():
        client.sleep(caller)  # finishes the fusion that the withdrawal queued
        (turn,), (episode,) = turns(client, caller), client.inspect(caller).episodes
        return {"prosody": bool(turn.prosody), "screen": bool(turn.screen), "engrams": "engram" in episode.views}

    client.remember(caller, [SEEN], wait=True)
    assert all(held().values())
    client.consent(caller, **{switch: False})
    assert held() == {name: name != switch for name in held()}
    if switch != "engrams":  # which are made again from what is kept
        client.consent(caller, **{switch: True})
        assert not held()[switch]


def test_without_consent_to_memory_nothing_is_kept_even_after_a_forget(client, caller):
    client.remember(
        caller, said("I live in Dunmore."), facts=[{"record_id": "1", "relation": "allergy", "value": "latex"}]
    )
    client.consent(caller, memory=False)
    client.forget(caller)
    assert [audit.reason for audit in client.remember(caller, said("I live in Pelton.")).audit] == ["no_consent"]
    client.consent(caller, memory=True)
    assert not any(client.inspect(caller).model_dump().values())


def test_the_memory_switch_works_at_once_both_ways_in_a_live_call(sidecar, client, caller):
    client.remember(caller, said("I live in Dunmore."))
    with live_call(sidecar, caller=caller) as call:
        assert "Dunmore" in call.say("Where do I live?")["text"]
        client.consent(caller, memory=False)
        primer = call.say("Where do I live, again?", id="unkept")
        assert (primer["text"], primer["withheld"], call.of("turn")[-1]["not_stored"]) == (
            "",
            "no_consent",
            "no_consent",
        )
        client.consent(caller, memory=True)
        call.say("The gate sticks.")
    assert stored_texts(client, caller) == ["The gate sticks."]


def test_held_turns_are_dropped_when_they_prove_to_be_from_someone_who_refused(sidecar, client, caller):
    client.consent(caller, memory=False)
    with live_call(sidecar, phone="") as call:
        call.say("I live in Dunmore.")
        call.send("identify", caller=caller)
        call.end()
    client.consent(caller, memory=True)
    assert stored_texts(client, caller) == []


def test_a_tenants_switch_binds_all_its_callers_and_takes_an_admin(sidecar, client, caller):
    admin, agent = (Client(sidecar.url, client.create_key(caller, scope).key) for scope in ("admin", "agent"))
    for each in (client, agent):
        each.remember(caller, [SPOKEN], wait=True)
    with pytest.raises(EarmarkError, match="admin"):
        agent.consent(everyone=True, prosody=False)
    admin.consent(everyone=True, prosody=False)
    state = agent.consent(caller, prosody=True)
    assert (state.prosody, state.off_for_everyone) == (False, ["prosody"])
    admin.consent(everyone=True, prosody=True)
    assert [bool(turns(each, caller)[0].prosody) for each in (client, agent)] == [True, False]


def test_a_missing_caller_is_never_taken_for_everyone(client):
    with pytest.raises(EarmarkError, match="either caller"):
        client.consent(None, memory=False)
