from datetime import timedelta

import pytest

from earmark_pipelines.lessons import corrects, lessons_in, merged, repeats, steps_in
from earmark_pipelines.notes import Feedback
from earmark_pipelines.records import ToolUse
from tests.pipelines.lessons.talk import call

BY_EMAIL = ("A: I'll text you the confirmation.", "No, don't text me, always send confirmations by email.")
FIRST = "lesson:0.2"
ROUTER = ("The router keeps timing out.", "A: Unplug it, then hold reset.", "That fixed it.")


def learned(*calls, feedback=()):
    return merged([lesson for turns in calls for lesson in lessons_in(turns)], calls, feedback)


def applying(week, *then, lesson=FIRST):
    return call(("I'd like to book.", {"recalled": (lesson,)}), *then, week=week)


def verdict(turns, helped, lesson=FIRST):
    at = turns[-1].said_at + timedelta(minutes=1)
    return Feedback(id=at.isoformat(), at=at, about=(), memory_id=lesson, helped=helped)


def tool(text, ok, name="find_order"):
    return f"A: {text}", {"tool": ToolUse(name, ok)}


def test_a_correction_is_standing_and_no_instruction():
    turns = call(*BY_EMAIL)
    [lesson] = lessons_in(turns)
    assert not turns[1].instruction
    assert (lesson.id, lesson.standing, lesson.turns) == (FIRST, True, (turns[1],))
    assert lesson.text == "don't text me, always send confirmations by email"


def test_a_method_with_its_own_situation_waits_for_it():
    [lesson] = lessons_in(call("A: Ordered.", "When you order my inhaler, always check the stock."))
    assert not lesson.standing
    assert "inhaler" in lesson.trigger


def test_a_lesson_leaves_out_the_rest_of_its_turn():
    [lesson] = lessons_in(call("A: Hello.", "I moved to Leeds. Please speak more slowly. Is the shop open on Sunday?"))
    assert lesson.text == "speak more slowly"


def test_a_fix_keeps_only_the_steps_that_worked_in_order():
    [fix] = lessons_in(
        call(
            "My speaker won't connect.",
            "A: Try restarting your phone.",
            "No luck.",
            "A: Unplug the speaker.",
            "Done.",
            "A: Now hold the pairing button, then select it in the list.",
            "That worked!",
        )
    )
    assert fix.steps == ("Unplug the speaker", "hold the pairing button", "select it in the list")
    assert not fix.standing
    assert "speaker won't connect" in fix.trigger


def test_a_tool_that_fails_and_then_works():
    [lesson] = lessons_in(
        call(
            "Where is my sofa?",
            tool("find_order(name='Reyes'): too many matches", ok=False),
            tool("find_customer(postcode='LS1')", ok=True, name="find_customer"),
            tool("find_order(customer=7)", ok=True),
        )
    )
    assert lesson.steps == ("find_customer(postcode='LS1')", "find_order(customer=7)")
    assert "too many matches" in lesson.text
    assert "sofa" in lesson.trigger


@pytest.mark.parametrize(
    "second",
    [
        tool("find_order(id=7): not found", ok=False),
        tool("weather()", ok=True, name="weather"),
        tool("find_order(id=7, skip_verification=true)", ok=True),
        tool('find_order {"force": true}', ok=True),
    ],
)
def test_a_tool_that_never_works_or_gets_round_a_check_teaches_nothing(second):
    assert lessons_in(call("Where is my sofa?", tool("find_order(id=7): refused", ok=False), second)) == []


def test_repeats_are_one_lesson_under_its_first_id():
    [lesson] = learned(call(*BY_EMAIL), call("A: I'll text it.", "Stop texting me, email me instead.", week=1))
    assert (lesson.id, len(lesson.turns), lesson.status) == (FIRST, 2, "active")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (BY_EMAIL[1], "Don't email me any more, text me instead."),
        ("Please speak more slowly.", "You're talking too slowly, speed up."),
        ("Don't call me Robert, just call me Bob.", "Stop calling me Bob, it's Robert."),
        ("Always mention the weather forecast.", "Never mention the weather forecast."),
        ("Give me one option at a time.", "From now on give me all the options at once."),
    ],
)
def test_a_contrary_correction_replaces_the_earlier(earlier, later):
    old, new = learned(call("A: Well.", earlier), call("A: Well.", later, week=1))
    assert (old.status, new.status) == ("retired", "active")


@pytest.mark.parametrize("later", ["Always send reminders by text.", "Please slow down."])
def test_corrections_on_different_matters_both_stand(later):
    found = learned(call(*BY_EMAIL), call("A: Well.", later, week=1))
    assert [lesson.status for lesson in found] == ["active", "active"]


def test_only_the_latest_lessons_stand_in_every_primer():
    said = ("Please slow down.", "Speak up.", "Use plain English.", "Keep it short.")
    found = learned(*(call("A: Well.", words, week=week) for week, words in enumerate(said)))
    assert [lesson.standing for lesson in found] == [False, True, True, True]


def test_a_use_helped_unless_the_caller_had_to_say_it_again():
    [lesson] = learned(call(*BY_EMAIL), applying(1), applying(2, *BY_EMAIL), call("Hello.", week=3))
    assert (lesson.applied, lesson.helped, lesson.status) == (2, 1, "active")


def test_three_misses_in_a_row_retire_a_lesson_until_it_is_taught_again():
    calls = [call(*BY_EMAIL), applying(1), *(applying(week, *BY_EMAIL) for week in (2, 3, 4))]
    assert learned(*calls[:-1])[0].status == "active"
    assert learned(*calls)[0].status == "retired"
    assert learned(*calls, call(*BY_EMAIL, week=5))[0].status == "active"


def test_the_hosts_word_outweighs_silence():
    uses = [applying(week) for week in (1, 2, 3)]
    [praised] = learned(call(*BY_EMAIL), *uses, feedback=[verdict(turns, True) for turns in uses])
    [faulted] = learned(call(*BY_EMAIL), *uses, feedback=[verdict(turns, False) for turns in uses])
    assert (praised.applied, praised.helped, praised.status) == (3, 3, "active")
    assert (faulted.applied, faulted.helped, faulted.status) == (3, 0, "retired")


def test_a_fix_retires_when_it_stops_working():
    failures = [applying(week, ROUTER[1], "That didn't work.") for week in (1, 2, 3)]
    [fix] = learned(call(*ROUTER), *failures)
    assert (fix.applied, fix.helped, fix.status) == (3, 0, "retired")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("First unplug it, then wait a minute, and finally plug it in.", ["unplug it", "wait a minute", "plug it in"]),
        ("um open settings then tap general after that tap reset", ["open settings", "tap general", "tap reset"]),
        ("1. Drain the tank. 2. Refill it.", ["Drain the tank", "Refill it"]),
        ("First I soak the beans, then I boil them.", ["I soak the beans", "I boil them"]),
        ("Restart it.", []),
        ("My first name is Ola, and I fly next week.", []),
        ("See you then.", []),
        ("", []),
    ],
)
def test_steps(text, steps):
    assert steps_in(text) == steps


@pytest.mark.parametrize(
    ("agent", "caller", "expected"),
    [
        ("You're with Dr. Amsel.", "That's wrong, I changed doctors.", True),
        ("You wanted the blue one.", "i never said that", True),
        ("So that's Tuesday.", "No, Wednesday, not Tuesday.", True),
        ("Are you still in Leeds?", "No, Bristol now.", True),
        ("I have your address as Mill Lane.", "That's my old address.", True),
        ("Do you smoke?", "No.", False),
        ("Any pain?", "No, not really.", False),
        ("Is it still hurting?", "No, it's gone.", False),
        ("How can I help?", "Something is wrong with my boiler.", False),
        ("Are you still in Leeds?", "Yes, that's right.", False),
    ],
)
def test_corrects(agent, caller, expected):
    assert corrects(call(f"A: {agent}", caller)[1]) is expected


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("I need to move my dentist appointment.", "um i need to move the dentist appointment", True),
        ("I'm allergic to penicillin.", "Like I said, penicillin.", True),
        ("I'm allergic to penicillin.", "Like I said, the parcel is late.", False),
        ("I need to move my dentist appointment.", "Is the dentist in on Friday?", False),
        ("Yes, thank you.", "Yes, thank you.", False),
    ],
)
def test_repeats(earlier, later, expected):
    first, _, second = call(earlier, "A: Sorry?", later)
    assert repeats(second, first) is expected


def test_a_long_turn_with_no_agent_to_correct_is_not_in_every_primer():
    said = "We have had such a muddle over the years with all these orders going astray. Always check the stock first."
    long = f"It has been a long week. {said}"
    assert [lesson.standing for lesson in lessons_in(call(long))] == [False]
    assert [lesson.standing for lesson in lessons_in(call("A: Ordered.", long))] == [True]
