"""The calls are model-written and model-labelled."""

import re
from dataclasses import replace

import pytest

from earmark_pipelines.intake.cleaning import TURNS_AT_ONCE, read_some
from earmark_pipelines.intake.so_far import Unkept
from earmark_pipelines.records import Entry
from tests.pipelines.intake.calls import stored, turns, words
from tests.pipelines.redaction.test_spoken import CASES, MARK


def marked(call):
    return re.sub(r"\[[A-Z_]+\]", "[X]", call)


def test_what_the_rules_find_in_a_whole_call_they_find_a_turn_at_a_time(scripted):
    intake, _ = scripted()
    assert [marked(words(intake, MARK.sub(r"\2", case))) for case in CASES] == [
        marked(MARK.sub("[X]", case)) for case in CASES
    ]


@pytest.mark.parametrize(
    "call",
    [
        "{x:5083}",
        "Um, it's {x:six one four, oh two nine}.",
        "{x:9th of May 1958}",
        "{x:Kilo Tango 4 2 Papa Zulu}",
        "A: Go ahead. | {x:730914}",
        "A: Which postcode? | {x:r g 4 T 2 bee 7 x} | The lift is stuck.",
        "A: And the zip? | {x:60 14} | Thanks, Odile.",
        "A: What's your address? | {x:81} | My cooker has died.",
        "A: What's your mum's maiden name? | It was {x:Orr}. | A: {x:Orr} is right.",
        "A: ¿El apellido de soltera de su madre? | {x:Irigoyen}.",
        "A: What year did you move in? | 2017.",
        "A: What's the ticket number? | 730914",
        "A: Which day? | The 9th of May.",
        "A: What time? | ten thirty",
        "A: What did they quote? | 2500",
        "I take 2 a day.",
    ],
)
def test_a_bare_value_goes_unless_something_shows_it_to_be_ordinary(scripted, call):
    assert marked(words(scripted()[0], MARK.sub(r"\2", call))) == MARK.sub("[X]", call)


def test_a_marked_secret_goes_whole_and_what_is_said_after_it_is_still_read(scripted):
    spans = {"of June": ("birth", 0.7), "1961": ("birthday", 0.9), "Truro": ("home", 0.9)}
    (turn,) = stored(scripted(spans)[0], "You'll find me under 4th of June 1961 and I moved to Truro yesterday.")
    assert turn.text == "You'll find me under [DATE_OF_BIRTH] and I moved to Truro yesterday."
    assert [(claim.relation, claim.value) for claim in turn.claims] == [("home", "Truro")]
    assert turn.reading.dates == (("yesterday", "9 Mar 2026"),)


def test_a_secret_that_the_rules_found_is_no_fact(scripted):
    (turn,) = stored(scripted({"8830": ("bank", 0.9)})[0], "Set 8830 as my PIN.")
    assert (turn.text, turn.claims) == ("Set [PIN] as my PIN.", ())


def test_an_answer_is_taken_from_the_turn_that_gave_it_away_and_from_a_late_read_back(scripted):
    intake, _ = scripted({"Marrowfat": ("answer", 0.8), "marrowfat": ("nickname", 0.9)})
    call = ["They call me marrowfat.", "It's Marrowfat.", *["I see."] * 30, "A: So, marrowfat it is?", "Yes."]
    kept = stored(intake, " | ".join(call))
    assert "marrowfat" not in repr(kept).lower()
    assert len(kept) == len(call)


@pytest.mark.parametrize(("chance", "kept"), [(0.95, True), (0.6, False)])
def test_a_long_number_stays_only_if_it_is_surely_a_reference(scripted, chance, kept):
    intake, _ = scripted({"7730091456": ("reference", chance)})
    assert ("7730091456" in words(intake, "The slip says 7730091456 at the top.")) == kept


def test_each_turn_is_run_through_the_analyser_once(scripted):
    intake, scorer = scripted({"Marrowfat": ("answer", 0.8)})
    call = ["What's your PIN?", "5083", "It's Marrowfat.", "Don't keep that.", "I sail."]
    stored(intake, "A: " + " | ".join(call))
    assert scorer.read == call


def test_cleaning_takes_sure_secrets_and_all_that_was_drawn_from_them_and_nothing_else(scripted):
    old, _ = scripted({"Irigoyen": ("surname", 0.9), "latex": ("allergy", 0.9)})
    call = [
        *["I'm allergic to latex."] * (TURNS_AT_ONCE - 2),
        *("A: The word we agreed?", "Irigoyen.", "A: Irigoyen, was it?", "Yes."),
        *("A: What is your PIN?", "5083", "A: Go on.", "The slip says 7730091456.", "Perhaps Tansy.", "4410"),
    ]
    ledger = {}
    for turn in turns(*call):
        turn = old.extractor.read(old.extractor.analyse(turn, [], "en"), [])
        ledger[turn.id] = Entry(replace(turn, question="Irigoyen, was it?" if turn.text == "Yes." else None))
    intake, scorer = scripted({"Irigoyen.": ("answer", 0.95), "Tansy": ("answer", 0.7), "latex": ("allergy", 0.9)})
    scorer.version, secrets, unkept = "newer", 0, Unkept()
    ruled = {claim.id for entry in ledger.values() for claim in entry.record.claims}
    while (read := read_some(list(ledger.values()), "en", intake, ruled, unkept)).entries:
        ledger |= {entry.record.id: entry for entry in read.entries}
        secrets, unkept = secrets + read.secrets, read.unkept
    after = [entry.record for entry in ledger.values()]
    cleaned = (line.removeprefix("A: ").replace("Irigoyen", "[PASSWORD]").replace("5083", "[PIN]") for line in call)
    assert ([turn.text for turn in after], secrets) == (list(cleaned), 3)
    assert "Irigoyen" not in repr(after)
    assert {claim.value for turn in after for claim in turn.claims} == {"latex"}
