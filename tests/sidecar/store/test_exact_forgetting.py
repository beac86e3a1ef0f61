"""Forgetting one fact, and what an erasure does to rulings and to older values. The claims are scripted."""

from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

import pytest

from earmark.store.disk.backup import Later, back_up, restore
from earmark.store.disk.folder import DataFolder
from earmark.store.ledger.callers import new_id
from earmark_pipelines.claims import Claim, imported
from earmark_pipelines.dealings import Dealing, Slot
from earmark_pipelines.factual.acquaintances import Acquaintances
from earmark_pipelines.factual.reading.claiming import blank_claim, numbered
from earmark_pipelines.factual.rulings import standing_alone
from earmark_pipelines.forgetting.cuts import Cut, after_cut
from earmark_pipelines.forgetting.plan import for_call, for_memory
from earmark_pipelines.intake.admission import Admission
from earmark_pipelines.intake.classify import question_in
from earmark_pipelines.intake.cleaning import read_some
from earmark_pipelines.intake.so_far import Unkept
from earmark_pipelines.language.people import Person
from earmark_pipelines.matters.rulings import ruling as matter_ruling
from earmark_pipelines.notes import Member, Summary
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Call, Entry, Reading, ToolUse, Turn
from tests.sidecar.store.ledgers import NOW, X, log_of, opened

BATH, PEANUTS = {"relation": "home", "value": "Bath"}, {"relation": "allergy", "value": "peanuts"}
BOTH = ("I live in Bath and I'm allergic to peanuts.", BATH, PEANUTS)
GONE = "[FORGOTTEN]"


class Ada:
    def __init__(self, store):
        self.store = store

    def call(self, day, *lines, **fields):
        """A line is its words, or its words and claims. The agent's begin with "A: "."""
        at, turns = NOW + timedelta(days=day), []
        for position, line in enumerate(lines, 1):
            text, *claims = [line] if isinstance(line, str) else line
            asked = turns and turns[-1].speaker == "agent" and question_in(turns[-1].text)
            turn = Turn(
                id=new_id(),
                call_id=str(day),
                turn_id=str(position),
                position=position,
                speaker="agent" if text.startswith("A: ") else "caller",
                text=text.removeprefix("A: "),
                question=asked or None,
                said_at=at,
                **fields,
            )
            turns.append(replace(turn, claims=tuple(numbered(replace(blank_claim(turn), **c) for c in claims))))
        self.add(Call(call_id=str(day), started_at=at), added=[Entry(turn, X[None]) for turn in turns])

    def add(self, call=None, **admitted):
        call = call or Call(call_id="none", started_at=NOW)
        self.store.journal.add_finished("default", "ada", call, Admission(**admitted))

    def rule(self, text, state, *, as_first_released=False):
        memory, at = self.memory(), NOW + timedelta(days=50)
        ruling = Claim(id=new_id(), relation="", value="", said_at=at, record_id="operator", state=state)
        ruling = replace(ruling, amends=self.id_of(text))
        whole = standing_alone(ruling, self.believed(), memory.claims, memory.relations)
        self.add(imported=[ruling if as_first_released else whole])

    def memory(self):
        changes, memory = self.store.changes(self.store.caller_named("default", "ada").id, 0), WorkingSet()
        memory.update(changes.entries, changes.imported, changes.notes)
        return memory

    def believed(self):
        return self.memory().graph().beliefs

    def id_of(self, text):
        return [fact.id for fact in self.believed().facts if text in fact.text][-1]

    def held(self):
        return [fact.text for fact in self.believed().facts if fact.status != "historical"]

    def texts(self):
        return [turn.text for turn in self.memory().turns.values()]

    def everything(self):
        changes = self.store.changes(self.store.caller_named("default", "ada").id, 0)
        return repr((changes, log_of(self.store))).casefold()

    def forget(self, fact=None, day=None):
        """Whatever its plan foretold must be so afterwards."""
        plan = for_memory(self.memory(), self.id_of(fact)) if fact else for_call(self.memory(), str(day))
        target = {"memories": []} if fact else {"call_id": str(day)}
        erased = self.store.erasure.forget("default", "ada", planned=lambda _: plan, **target)
        turns, believed = self.memory().turns, self.believed()
        assert erased.records == len(plan.erased) + len(plan.cuts)
        assert all((turns[id].text if id in turns else None) == left for id, (_, left) in plan.turns.items())
        assert {*plan.changed, *plan.kept} <= {*believed.facts, *believed.promises}
        return plan


@pytest.fixture
def ada(store):
    return Ada(store)


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ("A: Got it, you live in Bath.", None),
        ("A: So that's Bath, and the boiler is a Worcester.", f"So that's {GONE}, and the boiler is a Worcester."),
        ("the engineer drove to bath and never came in", f"the engineer drove to {GONE} and never came in"),
        ("Bath's roads are flooded.", f"{GONE} roads are flooded."),
        ("It's spelled B A T H.", f"It's spelled {GONE}."),
        ("The bath is leaking.", "The bath is leaking."),
        (("I still live in Bath.", BATH), None),
        (("I've left Bath.", BATH | {"state": "past"}), f"I've left {GONE}."),
        (("My sister lives in Bath.", BATH | {"subject": "sister"}), "My sister lives in Bath."),
        (
            ("My sister is in Bath and I live in Bath.", BATH | {"subject": "sister"}, BATH),
            f"My sister is in Bath and I live in {GONE}.",
        ),
    ],
)
def test_a_fact_leaves_every_turn_and_the_rest_of_each_stays(ada, said, left):
    ada.call(0, BOTH)
    ada.call(1, said)
    ada.forget(ada.believed().facts[0].text)
    assert ada.texts() == [f"{GONE} and I'm allergic to peanuts.", *filter(None, [left])]
    assert ada.held() == ["Is allergic to peanuts", *["Sister: lives in Bath"] * ("sister" in str(said))]


def test_one_of_a_list_goes_and_the_list_still_reads(ada):
    eggs = PEANUTS | {"value": "eggs"}
    ada.call(0, ("I'm allergic to peanuts and eggs.", PEANUTS, eggs), "A: I've noted the peanut allergy, and eggs.")
    plan = ada.forget("peanuts")
    assert ada.texts() == [f"I'm allergic to {GONE} and eggs.", f"I've noted the {GONE} allergy, and eggs."]
    assert (ada.held(), [lost.text for lost in plan.lost]) == (["Is allergic to eggs"], ["Is allergic to peanuts"])


@pytest.mark.parametrize("read_as", [[], [{"relation": "prefers", "value": "to be seen in the morning"}]])
def test_a_restatement_in_other_words_goes_and_a_greeting_stays(ada, read_as):
    stated = ("I prefer morning appointments.", {"relation": "prefers", "value": "morning appointments"})
    ada.call(0, "A: Good morning, Elm Surgery.", stated, "A: Mornings it is.")
    ada.call(1, ("My knee hurts. I still prefer to be seen in the morning.", *read_as))
    ada.forget("appointments")
    greeting, restated = ada.texts()
    assert (greeting, restated[:14], "morning" in restated) == ("Good morning, Elm Surgery.", "My knee hurts.", False)
    assert ada.held() == []


def test_no_copy_stays_in_a_question_a_quote_a_promise_a_screen_or_a_summary(ada):
    unsure = PEANUTS | {"hedged": True, "quote": "Yes, Bath, and peanuts bring me out in a rash"}
    promise = {"kind": "promise", "subject": "agent", "relation": "send", "value": "post the form to Bath"}
    lines = [
        "A: Is the flat in Bath yours?",
        ("Yes, Bath, and peanuts bring me out in a rash.", BATH, unsure),
        ("A: I'll post the form to Bath.", promise),
    ]
    ada.call(0, *lines, screen={"app": "maps", "title": "Directions to Bath"})
    answer = list(ada.memory().turns.values())[1]
    summary = Summary(id="summary", members=(Member(answer.id, NOW, answer.text),), written="Lives in Bath.")
    ada.store.notes.write(ada.store.caller_named("default", "ada"), [summary])
    plan = ada.forget("Lives in Bath")
    assert "bath" not in ada.everything()
    assert ada.memory().episodes[0].vectors is None
    assert [each.text for each in plan.changed] == [
        f"Possible allergy, so ask. Said: Yes, {GONE}, and peanuts bring me out in a rash.",
        f'Agent promised: "post the form to {GONE}"',
    ]


def test_a_yes_goes_with_its_question(ada):
    ada.call(0, "A: Are you allergic to peanuts?", ("Yes.", PEANUTS), "A: And to eggs?", "No.")
    ada.forget("peanuts")
    assert ada.texts() == ["And to eggs?", "No."]


def test_an_answer_to_something_else_stays(ada):
    ada.call(0, "A: Shall I book Friday?", ("Yes, I live in Bath.", BATH))
    ada.forget("Bath")
    assert ada.texts() == ["Shall I book Friday?", f"Yes, {GONE}."]


@pytest.mark.parametrize(
    ("relation", "value", "other"), [("home", "York", "New York"), ("allergy", "nuts", "pine nuts")]
)
def test_another_value_that_shares_a_word_stays(ada, relation, value, other):
    for day, each in enumerate([value, other]):
        ada.call(day, (f"It's {each}.", {"relation": relation, "value": each}))
    ada.forget(ada.believed().facts[0].text)
    assert (ada.texts()[-1], [fact.value for fact in ada.believed().facts]) == (f"It's {other}.", [other])


def test_a_dose_goes_with_its_medicine(ada):
    medicine, dose = {"relation": "medication", "value": "metformin"}, {"relation": "dose", "value": "500 mg"}
    ada.call(0, ("I take metformin.", medicine), ("It's 500 mg.", dose | {"aspect": "metformin"}), BOTH)
    assert len(ada.forget("Takes metformin").lost) == 2
    assert (len(ada.texts()), "metformin" in ada.everything()) == (1, False)


def test_a_forgotten_name_leaves_what_is_known_of_the_person(ada):
    nora, name = Person("daughter", "Nora"), {"subject": "daughter", "relation": "name", "value": "Nora"}
    reading = Reading(version="any", people=(nora,), about=nora)
    ada.call(0, ("My daughter is called Nora.", name), "She is poorly.", reading=reading)
    ada.call(1, ("Nora is allergic to peanuts.", PEANUTS | {"subject": "Nora"}))
    ada.forget("is Nora")
    assert (ada.held(), "nora" in ada.everything()) == (["Daughter: is allergic to peanuts"], False)


def test_reading_the_call_again_does_not_find_it(ada, intake):
    ada.call(0, BOTH, "A: So you live in Bath, with a Worcester boiler?", "Yes.")
    ada.forget("Bath")
    stored = [Entry(turn) for turn in ada.memory().turns.values()]
    reread = [entry.record for entry in read_some(stored, "en", intake, (), Unkept()).entries]
    assert "peanuts" in [claim.value for claim in reread[0].claims]
    assert "home" not in [claim.relation for turn in reread for claim in turn.claims]


@pytest.mark.parametrize("as_first_released", [False, True])
def test_a_confirmation_outlives_the_call_and_the_side_that_lost_stays_out(ada, as_first_released):
    ada.call(0, ("I'm allergic to peanuts.", PEANUTS))
    ada.call(1, ("Maybe I'm not allergic to peanuts.", PEANUTS | {"state": "denied", "hedged": True}))
    ada.rule("Is allergic", "holds", as_first_released=as_first_released)
    assert [fact.text for fact in ada.forget(day=0).kept] == ada.held() == ["Is allergic to peanuts"]
    ada.forget("Is allergic")
    assert ada.held() == []


@pytest.mark.parametrize("as_first_released", [False, True])
@pytest.mark.parametrize("days", [[2], [1, 2, 3]])
def test_what_was_struck_out_never_returns(ada, as_first_released, days):
    for day, town in enumerate(["Bath", "York", "Bath", "Bath"]):
        ada.call(day, (f"I live in {town}.", BATH | {"value": town}))
    ada.rule("Lives in Bath", "retracted", as_first_released=as_first_released)
    for day in days:
        ada.forget(day=day)
    assert ada.held() == []


@pytest.mark.parametrize("on_record", [False, True])
def test_an_old_value_is_unconfirmed_until_it_is_said_again(ada, on_record):
    if on_record:
        ada.add(imported=[imported(id=new_id(), record_id="crm", at=NOW, **BATH)])
    else:
        ada.call(0, ("I live in Bath.", BATH))
    ada.call(1, ("I live in York.", BATH | {"value": "York"}))
    assert [fact.text for fact in ada.forget("York").changed] == ada.held() == ["Lives in Bath (unconfirmed)"]
    ada.call(2, ("I live in Bath.", BATH))
    assert ada.held() == ["Lives in Bath"]


def test_a_plan_tells_of_the_matters_that_go_and_of_those_that_change(ada):
    ada.call(0, "A: Booked for 2030-04-14T15:00, reference K55.", tool=ToolUse("book_appointment", ok=True))
    ada.call(1, "A: Cancelled, reference K55.", tool=ToolUse("cancel_appointment", ok=True))
    ada.add(imported=matter_ruling("host-1", "host-1-matter", {"kind": "ticket", "about": "the lift"}, NOW))
    ticket, booking = ada.memory().matters()
    cancelling = for_call(ada.memory(), "1")
    assert (booking.status, cancelling.lost) == ("cancelled", [])
    assert [(matter.id, matter.status) for matter in cancelling.changed] == [(booking.id, "booked")]
    whole = for_memory(ada.memory(), ticket.id)
    assert ([matter.id for matter in whole.lost], whole.changed) == ([ticket.id], [])


def restored(folder, backup):
    with closing(DataFolder(folder)) as data:
        restore(data, backup, data.master_key(), Later())
    return opened(folder)


def test_a_restore_makes_the_same_cuts_and_keeps_the_rest(tmp_path):
    with opened(tmp_path / "data") as store:
        ada = Ada(store)
        ada.call(0, ("I live in York.", BATH | {"value": "York"}))
        ada.call(1, BOTH, "A: Is the boiler in Bath?", "Yes.")
        back_up(store.folder.ledger, tmp_path / "backup")
        ada.forget("Bath")
        turns = ada.memory().turns
    with restored(tmp_path / "data", tmp_path / "backup") as store:
        ada = Ada(store)
        assert (ada.memory().turns, "bath" in ada.everything()) == (turns, False)
        assert ada.held() == ["Lives in York (unconfirmed)", "Is allergic to peanuts"]


def test_a_restore_erases_a_turn_whose_words_were_others_in_the_backup(tmp_path):
    with opened(tmp_path / "data") as store:
        ada = Ada(store)
        ada.call(0, BOTH, "I keep bees.")
        back_up(store.folder.ledger, tmp_path / "backup")
        turn = next(iter(ada.memory().turns.values()))
        with store.database.write() as sql:
            changed = Entry(replace(turn, text=f"Well, {turn.text}"))
            store.records.replace(sql, store.caller_named("default", "ada"), [changed], reworded=True)
        ada.forget("Bath")
    with restored(tmp_path / "data", tmp_path / "backup") as store:
        assert Ada(store).texts() == ["I keep bees."]


def test_a_cut_takes_the_days_and_references_of_its_words_out_of_the_matters():
    text = "Your clinic visit is on 14 April 2030 at 3 pm, reference K55, and the fee is $40."
    slot = Slot(date(2030, 4, 14), 15 * 60)
    dealing = Dealing(slots=(slot,), references=("K55",), amounts=("$40",))
    said = {"id": "t", "call_id": "c", "turn_id": "1", "position": 1, "speaker": "agent", "said_at": NOW}
    turn = Turn(**said, text=text, reading=Reading(version="scripted", dealing=dealing))

    def left(mask):
        return after_cut(turn, Cut(id="t", masks={"text": mask}), Acquaintances([])).reading.dealing

    assert left(".x" + "." * 16) == dealing
    assert left("." * 5 + "x" * 8 + "." * 5) == Dealing(amounts=("$40",))
