"""A primer is kept as it was sent, and never outlives the words that it copied."""

import httpx
import pytest

from support.socket_call import PATIENCE_S, live_call, pcm_format
from support.speech import clip

ASKED = "Which pharmacy do I use?"
PHARMACY = "My pharmacy is the one on Juniper Street."


def kept(client, caller):
    return client.export(caller).primers


def words(client, caller):
    return " ".join(primer.model_dump_json() for primer in kept(client, caller))


@pytest.fixture
def ring(sidecar, caller):
    def make_call(*texts):
        with live_call(sidecar, caller=caller) as call:
            call.primers = [call.say(text)["text"] for text in texts]
            call.end()
        return call

    return make_call


def test_each_is_kept_once_word_for_word_and_sealed(sidecar, client, say, caller):
    say(PHARMACY)
    with live_call(sidecar, caller=caller) as call:
        sent = call.say(ASKED)["text"]
        call.send("get_primer", request_id=1)
        assert call.next("primer", request_id=1)["text"] == sent
        call.end()
    found = [(each.turn, "\n".join(line.text for line in each.lines)) for each in kept(client, caller)]
    assert found == [(None, call.ready["primer"]), (1, sent)]
    assert not any(b"Juniper" in file.read_bytes() for file in sidecar.data_dir.glob("ledger.db*"))


@pytest.mark.parametrize("target", ["call", "episode", "fact", "wish"])
def test_a_line_goes_with_its_source_and_the_other_lines_stay(client, say, ring, caller, target):
    say("I'm allergic to penicillin.")
    source = say("I live in Thornbury and the boiler is noisy.")
    ring("Where do I live?")
    assert "Thornbury" in words(client, caller)
    memory = client.inspect(caller)
    if target == "call":
        assert client.forget(caller, call_id=source.call_id).records == 1
    elif target == "wish":
        say("Please forget what I said about Thornbury.")
    else:
        among = memory.facts if target == "fact" else memory.episodes
        client.forget(caller, memory_id=next(each.id for each in among if "Thornbury" in each.text))
    assert "Thornbury" not in client.export(caller).model_dump_json()
    assert "penicillin" in words(client, caller)


def test_a_name_goes_from_a_line_about_that_person(client, say, ring, caller):
    named = say("My daughter is called Nora.")
    say("My daughter is allergic to peanuts.")
    assert "(Nora)" in ring().ready["primer"]
    client.forget(caller, call_id=named.call_id)
    assert "Nora" not in words(client, caller)


def test_a_line_goes_with_the_ruling_that_alone_held_it(client, private, say, ring, caller):
    source = say("I'm allergic to penicillin.")
    private("amend", caller=caller, memory_id=client.inspect(caller).facts[0].id, action="confirm")
    (fact,) = client.forget(caller, call_id=source.call_id).kept
    assert "penicillin" in ring().ready["primer"]
    client.forget(caller, memory_id=fact.id)
    assert "penicillin" not in words(client, caller)


def test_a_turn_that_is_off_the_record_or_taken_back_keeps_no_primer(client, say, ring, caller):
    say(PHARMACY)
    ring("The boiler is noisy.", ASKED, "Forget what I just said.", "Off the record, which pharmacy do I use?")
    assert [each.turn for each in kept(client, caller)] == [None, 1]


def test_a_secret_that_a_later_turn_reveals_is_in_no_primer(client, ring, caller):
    ring("It goes 45", "39 1488 0343 6467")
    assert "goes 45" not in client.export(caller).model_dump_json()
    assert [each.text for each in kept(client, caller)[-1].candidates] == [None]


def test_a_moved_call_brings_nothing_of_its_first_caller_and_a_merge_loses_nothing(sidecar, client, say, ring, caller):
    def admin(route, **body):
        headers = {"Authorization": f"Bearer {sidecar.key}"}
        url = f"{sidecar.url}/v1/admin/{route}"
        httpx.post(url, json=body, headers=headers, trust_env=False, timeout=PATIENCE_S).raise_for_status()

    say(PHARMACY)
    moved, _ = ring(ASKED), ring(ASKED)
    admin("move", call_id=moved.ready["call_id"], to=f"other-{caller}")
    assert kept(client, f"other-{caller}") and "Juniper" not in words(client, f"other-{caller}")
    admin("merge", caller=caller, into=f"merged-{caller}")
    assert "Juniper" in words(client, f"merged-{caller}")


def test_the_stance_line_is_kept_until_consent_to_the_voice_is_withdrawn(sidecar, client, caller):
    samples = clip("approval-hesitant", 16_000)
    with live_call(sidecar, caller=caller, audio=pcm_format(16_000), transcripts="host") as call:
        call.send("transcript", speaker="agent", text="Shall I go ahead and cancel it?", final=True)
        call.send_audio(samples)
        advice = call.say("Uh, yes, I suppose so.")["persona"]["words"]
        call.end()
    assert advice and [line.text for line in kept(client, caller)[-1].lines if line.persona] == advice
    client.consent(caller, prosody=False)
    assert advice[0] not in words(client, caller)
