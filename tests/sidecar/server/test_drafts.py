"""The primer at the deadline. Audio that comes faster than real time reaches the deadline before it has any words."""

import numpy as np

from support.socket_call import live_call, pcm_format, said
from support.speech import clip, silence

RATE = 16_000
ALLERGY = "I'm allergic to penicillin."
LESSON = said("A: Your balance is forty pounds, and there is more to say about it.", "Please keep your answers short.")


def speak(call, *parts):
    call.send_audio(np.concatenate(parts), chunk_bytes=10**6)


def drafts_for_a_yes(call):
    seen = len(call.events)
    speak(call, silence(0.1, RATE), clip("yes", RATE), silence(1.2, RATE))
    call.next("turn")
    *drafts, last = (event for event in call.events[seen:] if event["type"] == "primer")
    assert drafts
    assert last["complete"]
    assert not any(draft["complete"] for draft in drafts)
    return drafts


def test_a_draft_with_no_words_has_the_critical_facts_and_lessons_as_they_now_stand(sidecar, client, caller):
    client.remember(caller, said(ALLERGY), call_id=caller)
    client.remember(caller, LESSON)
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE)) as call:
        for draft in drafts_for_a_yes(call):
            assert draft["heard"] == ""
            assert "critical" in draft["text"]
            assert "penicillin" in draft["text"]
            assert 'lesson: "' in draft["text"]
        client.forget(caller, call_id=caller)
        client.remember(caller, said("I'm allergic to latex."))
        for draft in drafts_for_a_yes(call):
            assert "penicillin" not in draft["text"]
            assert "latex" in draft["text"]


def test_a_draft_has_what_the_words_before_a_pause_found(sidecar, client, caller):
    client.remember(caller, said(ALLERGY, "I use the pharmacy next to the library."), wait=True)
    with live_call(sidecar, caller=caller, audio=pcm_format(RATE)) as call:
        speak(call, clip("which-pharmacy", RATE), silence(0.3, RATE))
        call.next("primer", complete=True)
        draft = drafts_for_a_yes(call)[0]
    assert "pharmacy" in draft["heard"]
    assert "penicillin" in draft["text"]
    assert "library" in draft["text"]


def test_an_unverified_callers_draft_is_withheld(sidecar):
    with live_call(sidecar, phone="", audio=pcm_format(RATE)) as call:
        assert {(draft["text"], draft["withheld"]) for draft in drafts_for_a_yes(call)} == {("", "unverified")}
