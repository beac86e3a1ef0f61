from dataclasses import replace

import pytest

from earmark_pipelines.redaction import WINDOW
from tests.pipelines.intake.calls import turns


def all_at_once(intake, *texts):
    return [entry.record for entry in intake.admit(turns(*texts), "en").added]


def turn_by_turn(intake, *texts):
    """What the ledger would hold after a live call."""
    ledger, so_far = {}, None
    for turn in turns(*texts):
        admission = intake.admit([turn], "en", so_far, list(ledger.values()).copy)
        so_far = admission.so_far
        ledger = {key: stored for key, stored in ledger.items() if key not in admission.erased}
        records = (entry.record for entry in (*admission.reworded, *admission.added))
        ledger |= {record.id: record for record in records}
    return list(ledger.values())


both_ways = pytest.mark.parametrize("store", [all_at_once, turn_by_turn])


@both_ways
def test_a_number_spread_over_turns_is_gone_from_all_of_them_and_stays_gone(intake, store):
    pieces = ["4111", "1111", "1111", "1111", "A: So that's 4111 1111 1111 1111?", "Yes."]
    stored = store(intake, *pieces, *["I also keep bees.", "A: I see."] * WINDOW)
    assert "111" not in " ".join(f"{turn.text} {turn.question}" for turn in stored)
    assert len(stored) == len(pieces) + 2 * WINDOW


@both_ways
@pytest.mark.parametrize(
    "lines",
    [
        ["I'm divorcing Ignatius, but please don't keep a record of that.", "A: Of course, nothing about Ignatius."],
        ["I'm divorcing Ignatius.", "A: Sorry to hear about Ignatius.", "Don't keep that."],
        ["Ignatius moved out.", "A: Has Ignatius gone far?", "Yes.", "Forget what I said about Ignatius."],
        ["Can I tell you something off the record?", "A: Sure.", "I'm divorcing Ignatius.", "A: Poor Ignatius."],
    ],
)
def test_what_is_taken_off_the_record_is_not_kept_and_the_rest_is(intake, store, lines):
    stored = store(intake, "I keep bees.", *lines, "My boiler is broken.")
    assert [(turn.text, turn.question) for turn in stored] == [("I keep bees.", None), ("My boiler is broken.", None)]


@both_ways
def test_the_agents_echo_is_not_the_callers_but_a_repeated_choice_is(intake, store):
    offer = "A: We have Tuesday at three or Thursday at five, whichever suits you best."
    stored = store(intake, offer, "we have tuesday at three or thursday at five", offer, "Tuesday at three.")
    assert [turn.text for turn in stored if turn.speaker == "caller"] == ["Tuesday at three."]


def test_small_talk_is_no_episode_but_a_bare_answer_to_a_real_question_is(intake):
    stored = all_at_once(intake, "Okay, thanks.", "A: Are you allergic to latex?", "Yes.", "A: Anything else?", "No.")
    assert [turn.intent for turn in stored if turn.speaker == "caller"] == ["ephemeral", "critical", "ephemeral"]


def test_a_language_that_redaction_does_not_cover_is_stored_only_if_the_tenant_says_so(intake):
    heard = turns("Meine Geheimzahl ist sieben drei null zwei.")
    refused = intake.admit(heard, "de")
    assert (refused.added, refused.audits[0].refusal) == ([], "language_not_covered")
    assert replace(intake, store_uncovered_languages=True).admit(heard, "de").added
