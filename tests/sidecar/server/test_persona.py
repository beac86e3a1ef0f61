"""What the persona brain adds to recall, through a real sidecar."""

from datetime import UTC, datetime, timedelta

import pytest

from support.socket_call import live_call, said

MARCH = datetime(2026, 3, 3, tzinfo=UTC)


def test_a_primer_says_whether_the_persona_brain_shaped_it_and_the_feeling_fades(client, caller):
    lines = ("I'm really worried about the boiler inspection.", "I play the cello in a quartet.")
    client.remember(caller, said(*lines), started_at=MARCH, wait=True)
    soon, late = (MARCH + timedelta(days=days) for days in (2, 400))
    shaped = client.recall(caller, "When is the boiler inspection?", at=soon)
    (line,) = shaped.persona.words
    assert (shaped.persona.shaped, "worried" in line, line in shaped.primer.splitlines()) == (True, True, True)
    for query, at in (("Which instrument do I play?", soon), ("When is the boiler inspection?", late)):
        plain = client.recall(caller, query, at=at)
        assert (bool(plain.primer), plain.persona.shaped, plain.persona.words) == (True, False, [])


def test_a_caller_who_is_confused_again_gets_what_resolved_it_and_a_call_keeps_its_arc(sidecar, client, caller):
    lines = (
        "I'm so confused, I don't understand this statement at all.",
        "A: Think of it as two piggy banks, one for bills and one for spending.",
        "Oh, I see, that makes sense now.",
    )
    client.remember(caller, said(*lines), wait=True)
    assert client.inspect(caller).calls[0].arc == ["confused", "insight"]
    with live_call(sidecar, caller=caller) as call:
        assert "piggy banks" not in call.say("What time do you close?")["text"]
        primer = call.say("I'm lost, none of this makes any sense to me.")
        assert "piggy banks" in primer["persona"]["words"][0]
        assert call.of("turn")[-1]["state"] == "confused"


def test_each_kind_of_question_chooses_its_view(client, caller):
    calls = [
        ("The boiler is making a banging noise.", "We have tickets for the opera."),
        ("The cat knocked over the vase.", "A parcel went to the wrong depot."),
        ("That invoice was a disgrace, I'm furious.",),
        ("The thermostat is blank.", "A: First pull the cover off, then swap the batteries, then press pair."),
    ]
    for lines in calls:
        client.remember(caller, said(*lines), wait=True)

    def best(query):
        memory = next(each for each in client.recall(caller, query).memories if each.kind == "episode")
        return memory.text, next((view for view in ("context", "process", "emotion") if memory.why.get(view)), None)

    assert best("What is wrong with the boiler?") == (calls[0][0], None)
    assert best("What did I say right after I mentioned the boiler?") == (calls[0][1], "context")
    assert best("When was I upset?") == (calls[2][0], "emotion")
    assert best("Walk me through the steps again.") == (calls[3][0], "process")


def test_forgetting_a_turn_takes_it_out_of_its_neighbours_context(client, caller):
    client.remember(caller, said("The boiler is making a banging noise.", "We have opera tickets."), wait=True)
    boiler, opera = client.inspect(caller).episodes
    assert opera.views == ["context", "engram"]
    client.forget(caller, memory_id=boiler.id)
    assert "context" not in client.inspect(caller).episodes[0].views


def test_a_hesitant_approval_is_noted_on_the_next_call(sidecar, client, caller):
    usual = {"pitch_median_hz": 180, "pitch_std_hz": 25, "final_pitch_slope": -8, "words_per_minute": 170, "fillers": 0}
    slow = usual | {"final_pitch_slope": 25, "words_per_minute": 55, "fillers": 2, "pause_count": 2, "pause_ms": 1100}
    turns = [
        *({"speaker": "caller", "text": "I rang about the savings account.", "prosody": usual} for _ in range(3)),
        {"speaker": "agent", "text": "Shall I make the transfer?"},
        {"speaker": "caller", "text": "Um, okay.", "prosody": slow | {"answer_delay_ms": 2200}},
    ]
    client.remember(caller, turns, started_at=MARCH, wait=True)
    approval = client.inspect(caller).episodes[-1]
    assert (approval.stance, approval.note) == (
        "hesitant",
        "answered about the transfer on 3 March (slower than usual, rising pitch, filled pause); confirm first",
    )
    with live_call(sidecar, caller=caller) as call:
        assert approval.note in call.ready["persona"]["words"][0]


@pytest.mark.parametrize("taken_by", ["consent", "forgetting"])
def test_a_like_moment_brings_what_helped_then(sidecar, client, caller, taken_by):
    lines = ("I'm really worried about my knee operation.", "A: A nurse will ring you the night before.", "That helps.")
    client.remember(caller, said(*lines), wait=True)

    def told(text):
        with live_call(sidecar, caller=caller) as call:
            return any("A nurse will ring" in line for line in call.say(text)["persona"]["words"])

    again = "I'm so nervous about the operation on my other knee."
    assert [*map(told, ("When is my knee operation?", "I'm nervous about my tax return.", again))] == [
        False,
        False,
        True,
    ]
    if taken_by == "consent":
        client.consent(caller, engrams=False)
    else:
        client.forget(caller, memory_id=client.inspect(caller).episodes[0].id)
    assert not told(again)
