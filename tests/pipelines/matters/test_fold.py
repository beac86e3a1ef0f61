from datetime import timedelta

import pytest

from earmark_pipelines.matters.rulings import ruling
from earmark_pipelines.matters.summary import Summaries
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry

DENTIST = "A booking: You're in with the dentist on May 5th at 11."
FAULT = "C problem: The boiler makes a banging noise."


def states(found):
    return [(each.kind, each.status, each.when) for each in found]


@pytest.mark.parametrize(
    ("lines", "when"),
    [
        (["C request: Friday at 3 pm, please.", "A booking: Done."], "2026-03-13T15:00"),
        (
            [
                "A offer: Friday at nine?",
                "C decline: No.",
                "A offer: Monday at two?",
                "C accept: Yes.",
                "A booking: Done.",
            ],
            "2026-03-16T14:00",
        ),
        (["A offer: Friday at 9 pm?", "C decline: Make it Saturday.", "A booking: Done, at nine."], "2026-03-14T21:00"),
        (["A offer: Friday at ten or Monday at four?", "C accept: Friday.", "A booking: Done."], "2026-03-13T10:00"),
        (["A offer: Friday at ten or at four?", "C accept: The later one.", "A booking: Done."], "2026-03-13"),
        (
            [
                "A offer: Friday at ten?",
                "C accept: Yes.",
                "A refusal: Ten has gone. Is 10:30 any good?",
                "C accept: Yes.",
                "A booking: Done.",
            ],
            "2026-03-13T10:30",
        ),
        (
            ["A booking: That's Friday at ten.", "C request: And Monday?", "A refusal: Monday is full."],
            "2026-03-13T10:00",
        ),
        (
            [
                "A booking: That's Friday at ten.",
                "C accept: Good.",
                "A refusal: Ah, ten has gone. Is 11 am any good?",
                "C accept: Yes.",
                "A booking: Done.",
            ],
            "2026-03-13T11:00",
        ),
        (["A booking: That's Friday at ten.", "C: Can I park?", "A refusal: You can't."], "2026-03-13T10:00"),
        (["A booking: That's Friday at ten. Anything else?", "C decline: No."], "2026-03-13T10:00"),
        (["A booking: Your table is held for Friday at eight. Anything else today?"], "2026-03-13T20:00"),
        (["A booking: That's Friday at two, and I'll [send:text you] tomorrow."], "2026-03-13T14:00"),
        (["A booking: You now have Monday at ten instead of Friday."], "2026-03-16T10:00"),
        (["A booking: Su cita es el viernes a las cuatro y media."], "2026-03-13T16:30"),
        (['T bookAppointment: {"start": "2026-03-13T09:15:00"}', "A booking: That's all done."], "2026-03-13T09:15"),
        (["C request: Friday at 3 pm.", 'T book_slot: {"start": "2026-03-13T22:00:00Z"}'], "2026-03-13T15:00"),
    ],
)
def test_the_booking_is_the_one_finally_made(script, lines, when):
    assert states(script.call(*lines)) == [("appointment", "booked", when)]


@pytest.mark.parametrize(
    "lines",
    [
        ["A offer: Friday at nine?", "C decline: No thanks."],
        ["A booking: So that's Friday at nine.", "C decline: No, it isn't."],
        ["A booking: That's Friday at nine.", "C accept: Right.", "A refusal: Oh, it has just been taken."],
        ["A offer: Friday at nine?", "C accept: Yes.", "A refusal: It didn't go through."],
        ["A offer: Friday at nine?", "C decline: No thanks.", "A booking: All done, then."],
        ["C booking: I'm booked for Friday at nine, reference [reference:A123]."],
        ["T book_appointment!: 2026-03-13 09:15 is taken"],
        ["T get_booking: 2026-03-13 09:15"],
        [FAULT, "A: Oh dear."],
        ["C problem: My [ailment:sprained wrist] hurts.", "A advice: Try ice.", "C no_luck: It did nothing."],
        ["A advice: Take a break.", "C worked: That helped."],
        ["A resolution: That's all sorted."],
        ["A cancellation: That's off."],
        ["A: Your balance is [amount:$12]."],
    ],
)
def test_no_matter_is_invented(script, lines):
    assert script.call(*lines) == []


def test_a_booking_is_moved_and_then_cancelled_across_calls(script):
    (made,) = script.call(DENTIST)
    (moved,) = script.call("C request: Could we move it?", "A booking: You now have May 12th.")
    assert (moved.id, moved.when, moved.earlier) == (made.id, "2026-05-12T11:00", ("2026-05-05T11:00",))
    assert moved.text == "Dentist: booked for Tuesday 2026-05-12 11:00 (moved from 2026-05-05)."
    (gone,) = script.call("A cancellation: That's off, then.")
    assert [event.text.split()[0] for event in gone.history] == ["Booked", "Moved", "Cancelled"]
    assert states(script.memory.matters(made.said_at)) == [("appointment", "booked", "2026-05-05T11:00")]
    backwards = WorkingSet()
    for turn in reversed(script.memory.turns.values()):
        backwards.update([Entry(turn)])
        found = backwards.matters()
    assert [each.text for each in found] == [gone.text]


def test_a_second_booking_leaves_the_first_and_a_cancellation_takes_only_its_own(script):
    script.call(DENTIST, "C request: And another for my son.", "A booking: He has May 6th at 11.")
    script.call("A booking: Your table is held for May 9th at 7.")
    script.call("A cancellation: That's off.")
    script.call("C request: Please stop my subscription.", "A cancellation: That's off.")
    assert states(script.call("C request: Drop May 6th.", "A cancellation: That's off.")) == [
        ("appointment", "booked", "2026-05-05T11:00"),
        ("appointment", "cancelled", "2026-05-06T11:00"),
        ("appointment", "booked", "2026-05-09T19:00"),
        ("service", "cancelled", None),
    ]


def test_a_booking_is_past_once_its_day_ends_where_the_caller_is(script):
    (made,) = script.call("A booking: You have today at 5 pm.")
    assert script.memory.matters(made.said_at + timedelta(hours=8))[0].status == "booked"
    assert script.memory.matters(made.said_at + timedelta(hours=9))[0].status == "past"


@pytest.mark.parametrize(("kind", "status"), [("appointment", "past"), ("order", "open")])
def test_an_appointment_that_was_never_confirmed_lapses_and_a_late_order_does_not(script, kind, status):
    fields = {"kind": kind, "status": "open", "when": "2025-01-06"}
    script.memory.update([], ruling("record", "matter", fields, script.memory.now))
    assert states(script.memory.matters()) == [(kind, status, "2025-01-06")]


def test_a_fault_gathers_what_was_tried_its_visit_and_its_end(script):
    script.call(FAULT, "A advice: Try bleeding the radiators.", "C no_luck: No change.")
    (ticket,) = script.call(
        "C follow_up: Any news on the boiler?",
        "A booking: An engineer is coming on Friday at 9.",
        "A: Your number is [reference:HB-2]04.",
    )
    assert ticket.text == (
        "Engineer: booked for Friday 2026-03-13 09:00. Reference HB-204. The boiler makes a banging noise. "
        "Tried with no luck: bleeding the radiators."
    )
    assert states(script.call("C no_luck: The boiler's no better.", days_later=7)) == [("ticket", "open", None)]
    assert states(script.call("C follow_up: Any news?", "A resolution: It's mended.")) == [("ticket", "resolved", None)]


def test_all_sorted_does_not_close_the_ticket_that_was_just_raised(script):
    (ticket,) = script.call(FAULT, "A booking: I've raised ticket [reference:8812].", "A resolution: All sorted.")
    assert (ticket.status, ticket.references) == ("open", ("8812",))


def test_a_refund_is_open_until_it_arrives(script):
    (refund,) = script.call(
        "C problem: You billed me for two boxes.",
        "A resolution: I've [refund<:refunded] [amount:£18]. Allow three working days.",
    )
    assert refund.text == "Due by Friday 2026-03-13. Amount £18. You billed me for two boxes."
    assert script.call("C: The [refund<:money came through].")[0].status == "resolved"


def test_a_quote_keeps_its_conditions_and_becomes_an_order(script):
    (quote,) = script.call("A offer: Right. It's [amount:$30] a month if you take two years.")
    assert quote.text == "Open. It's $30 a month if you take two years."
    found = script.call("A offer: Fitting is [amount:$80].", "C accept: Fine.", "A booking: It's ordered.")
    assert (found[1].kind, found[1].amounts) == ("order", ("$80",))


def test_a_summary_names_the_turns_of_each_line(script):
    found = script.call("C: Hello there.", FAULT, "A booking: I've raised ticket [reference:8812].")
    lines = Summaries(script.memory.graph().beliefs, found).of(script.memory.transcripts.of_call["call-0"])
    assert [(line.part, line.text, [turn.turn_id for turn in line.turns]) for line in lines] == [
        ("reason", "The boiler makes a banging noise", ["t2"]),
        ("done", "Ticket: Reported", ["t2"]),
        ("done", "Ticket: Raised", ["t3"]),
        ("open", "Ticket: Open. Reference 8812. The boiler makes a banging noise.", ["t2", "t3"]),
    ]
