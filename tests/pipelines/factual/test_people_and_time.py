"""The fold's handling of other people, of time, and of doubt about what is critical. No model is used."""

from datetime import UTC, date, datetime, timedelta

import pytest

from earmark_pipelines.factual import Claim, beliefs, imported, load_relations


def day(n):
    return datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(days=n)


def said(n, relation, value, state="holds", **fields):
    place = {"episode_id": f"turn-{n}", "call_id": f"call-{n}", "said_at": day(n)}
    return Claim(id=f"{n}-{relation}-{value}", relation=relation, value=value, state=state, **place | fields)


def held(*claims, on=None):
    facts = beliefs(claims, load_relations(), now=None if on is None else day(on)).facts
    return [fact.text for fact in facts if fact.status != "historical"]


def test_a_name_and_a_kin_word_are_one_person_whichever_came_first():
    claims = [
        said(0, "school", "Oakfield", subject="Ines"),
        said(1, "name", "Ines", subject="niece"),
        said(2, "school", "Redgrove", subject="niece"),
    ]
    assert held(*claims) == ["Niece: name is Ines", "Niece (Ines): studies at Redgrove"]


def test_two_people_with_one_kin_word_stay_apart():
    claims = [
        said(0, "name", "Ines", subject="daughter"),
        said(0, "allergy", "kiwi", subject="daughter", called="Ines"),
        said(1, "name", "Mabel", subject="daughter"),
        said(2, "allergy", "kiwi", "denied", subject="Mabel"),
    ]
    assert held(*claims) == [
        "Daughter Ines: name is Ines",
        "Daughter Ines: is allergic to kiwi",
        "Daughter Mabel: name is Mabel",
        "Daughter Mabel: is not allergic to kiwi",
    ]


def test_a_death_ends_what_was_so_of_the_dead_and_the_ties_to_them():
    claims = [
        said(0, "name", "Orla", subject="wife"),
        said(0, "medication", "warfarin", subject="wife"),
        said(0, "household", "wife"),
        said(0, "marital", "married"),
        said(0, "home", "Cork"),
        said(1, "death", "slipped away", subject="Orla"),
        said(2, "death", "died", subject="wife"),
    ]
    assert held(*claims) == ["Wife: name is Orla", "Lives in Cork", "Wife (Orla): has died"]


@pytest.mark.parametrize("ending", [said(1, "death", "died", subject="Rex"), said(1, "pet", "Rex", "past")])
def test_a_pet_ends_by_its_name(ending):
    assert "Pet: dog" not in held(said(0, "pet", "dog"), said(0, "name", "Rex", subject="dog"), ending)


def test_a_person_is_never_a_pet():
    claims = [said(0, "name", "Rex", subject="uncle"), said(1, "pet", "Rex", "past")]
    assert [fact.relation for fact in beliefs(claims, load_relations()).facts] == ["name"]


@pytest.mark.parametrize(
    ("claim", "last_day"),
    [
        (said(0, "appointment", "Monday", aspect="scan", on=date(2026, 1, 5), until=date(2026, 1, 5)), 4),
        (said(0, "ailment", "flu"), 41),
        (said(0, "pregnancy", "expecting"), 300),
        (said(0, "pregnancy", "38 weeks pregnant", until=date(2026, 2, 5)), 35),
    ],
)
def test_what_passes_ends_when_its_time_has(claim, last_day):
    assert (len(held(claim, on=last_day)), held(claim, on=last_day + 1)) == (1, [])


def test_chronic_conditions_and_the_hosts_records_do_not_pass():
    record = imported(id="r", record_id="r", relation="pregnancy", value="yes", at=day(0))
    assert len(held(said(0, "condition", "asthma"), said(0, "implant", "stent"), record, on=4000)) == 3


def test_a_later_pregnancy_is_a_new_fact_and_a_birth_ends_it():
    claims = [said(0, "pregnancy", "expecting"), said(30, "pregnancy", "pregnant"), said(900, "pregnancy", "pregnant")]
    assert [fact.status for fact in beliefs(claims, load_relations()).facts] == ["historical", "active"]
    assert held(*claims, said(1000, "pregnancy", "gave birth", "past")) == []


def test_an_age_keeps_its_date():
    assert held(said(0, "age", "nine", subject="son"), on=2000) == ["Son: age is nine (as of 1 Jan 2026)"]


@pytest.mark.parametrize(("old", "new"), [("seven and a half", "seven"), ("2.5 mg", "5 mg"), ("fifteen", "fifty")])
def test_a_dose_is_known_by_its_number(old, new):
    doses = [said(n, "dose", value, aspect="ramipril") for n, value in enumerate([old, new])]
    assert held(*doses) == [f"Ramipril dose is {new}"]


@pytest.mark.parametrize(
    "unclear",
    [
        said(1, "allergy", "it", "past", generic=True),
        said(1, "allergy", "kiwi", "past", confidence=0.6),
        said(1, "allergy", "kiwi", "retracted", switched=True),
        said(1, "allergy", "kiwi", "denied", hedged=True, quote="kiwi is, well, no"),
    ],
)
def test_anything_less_than_a_clear_statement_leaves_a_critical_fact_in_doubt(unclear):
    assert held(said(0, "allergy", "kiwi"), unclear) == ["Is allergic to kiwi (unconfirmed)"]


@pytest.mark.parametrize("state", ["holds", "denied", "past"])
def test_an_unsure_reading_of_a_danger_is_quoted_until_it_is_said_plainly(state):
    unsure = said(0, "allergy", "kiwi", state, hedged=True, quote="kiwi did for me once")
    (fact,) = beliefs([unsure], load_relations()).facts
    assert (fact.text, fact.critical) == ("Possible allergy, so ask. Said: kiwi did for me once", True)
    assert held(unsure, said(1, "allergy", "kiwi")) == ["Is allergic to kiwi"]


def test_what_was_never_true_is_no_history():
    (fact,) = beliefs([said(0, "home", "Cork"), said(1, "home", "Cork", "retracted")], load_relations()).facts
    assert (fact.status, fact.text) == ("historical", "Struck out as untrue: lives in Cork")


def test_an_unnamed_kind_of_change_goes_to_the_likeliest_that_is_held():
    change = said(1, "successor", "Tillery", maybe=("insurer", "bank", "pharmacy"))
    assert held(said(0, "pharmacy", "Oakley"), said(0, "bank", "Marsh"), change) == [
        "Pharmacy is Oakley",
        "Banks with Tillery",
    ]
