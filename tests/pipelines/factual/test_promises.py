from datetime import date

import pytest

from support.known_misses import known_miss

PROMISE = "A: We'll email you the claim form by Friday."


@pytest.mark.parametrize(
    ("line", "by", "due"),
    [
        (PROMISE, "agent", date(2026, 3, 13)),
        ("A: It isn't in yet, but someone will ring you tomorrow.", "agent", date(2026, 3, 11)),
        ("A: Let me look into it and get back to you on Monday.", "agent", date(2026, 3, 16)),
        ("A: I'll post you a new card.", "agent", None),
        ("A: The parcel should be with you by Thursday.", "agent", date(2026, 3, 12)),
        known_miss("A: I've arranged a callback for Friday.", "agent", date(2026, 3, 13)),
        ("A: Someone from billing is going to phone you Friday, okay?", "agent", date(2026, 3, 13)),
        ("A: I'll call you Thursday, sorry, Friday.", "agent", date(2026, 3, 13)),
        ("A: I'll call you a week on Friday.", "agent", date(2026, 3, 20)),
        ("A: We'll write to you two weeks from today.", "agent", date(2026, 3, 24)),
        ("A: I've issued the refund. It takes three to five working days.", "agent", date(2026, 3, 17)),
        (["Can you call me back tomorrow?", "A: Of course."], "agent", date(2026, 3, 11)),
        (["A: Can I ring you on Thursday?", "Yes please."], "agent", date(2026, 3, 12)),
        (["A: We'll send the engineer out.", "When?", "A: On Friday."], "agent", date(2026, 3, 13)),
        (["A: Could you send the photos by Friday?", "Sure."], "caller", date(2026, 3, 13)),
        ("ok i'll pay the rest in two weeks", "caller", date(2026, 3, 24)),
    ],
)
def test_a_promise_is_kept_with_its_due_date(after, line, by, due):
    assert [(promise.by, promise.due, promise.status) for promise in after(line).promises] == [(by, due, "open")]


@pytest.mark.parametrize(
    "line",
    [
        "A: I'll just check that for you.",
        "A: I'll send that now.",
        "A: Shall I call you tomorrow?",
        "A: If it fails again we'll send an engineer.",
        "A: We will not call you on Friday.",
        "A: I can book you in on Friday.",
        "A: The office will be closed on Friday.",
        "A: I'll be honest, Friday is busy.",
        "A: You'll need to fast from Thursday.",
        ["Can you call me back tomorrow?", "A: Okay, but I can't promise."],
        ["Can you book me in on Friday?", "A: Sure."],
        "I'm going to swim tomorrow.",
        "You will refund me by Friday.",
    ],
)
def test_these_promise_nothing(after, line):
    assert after(line).promises == ()


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("A: I've emailed the claim form.", "done"),
        ("Thanks, the form arrived.", "done"),
        ("Have you sent the form?", "open"),
        ("The form still hasn't arrived.", "open"),
        ("A: I've sent your new card.", "open"),
    ],
)
def test_only_a_report_of_that_deed_closes_it(after, line, status):
    assert [promise.status for promise in after(PROMISE, line).promises] == [status]


def test_a_promise_made_again_moves_its_date(after):
    (promise,) = after(PROMISE, "A: Sorry, we'll send the form tomorrow.").promises
    assert promise.text == 'Agent promised: "send the form" (due 18 Mar 2026)'
    assert len(promise.sources) == 2
