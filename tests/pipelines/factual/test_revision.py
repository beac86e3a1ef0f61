"""The fold from claims to facts, with no model."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark_pipelines.factual import Claim, beliefs, imported, load_relations, retraction, sounds_alike

RELATIONS = load_relations()


def day(n):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=n)


def said(n, relation, value, state="holds", **fields):
    place = {"episode_id": f"turn-{n}", "call_id": f"call-{n}", "turn_id": "1", "said_at": day(n)}
    return Claim(id=f"{n}-{value}-{state}", relation=relation, value=value, state=state, **place | fields)


def record(n, relation, value, record_id="r1"):
    return imported(id=f"import-{n}", record_id=record_id, relation=relation, value=value, at=day(n))


def statuses(*claims, at=None):
    return [(fact.value, fact.status) for fact in beliefs(claims, RELATIONS, at).facts if not fact.negated]


def test_a_move_closes_the_old_home_with_a_reason_and_leaves_a_liking():
    claims = [
        said(0, "home", "Oslo"),
        said(1, "likes", "Oslo"),
        said(2, "home", "Fez"),
        said(3, "home", "Oslo", "past"),
    ]
    old, liking, new = beliefs(claims, RELATIONS).facts
    assert (old.text, old.valid_from, old.valid_to, old.reason) == (
        "Lived in Oslo before",
        day(0),
        day(2),
        "Replaced by Fez",
    )
    assert (liking.status, new.status, new.text) == ("active", "active", "Lives in Fez")


def test_any_moment_and_any_subset_can_be_replayed():
    first, second = said(0, "home", "Oslo"), said(2, "home", "Fez")
    assert statuses(second, first) == [("Oslo", "historical"), ("Fez", "active")]
    assert statuses(second, first, at=day(1)) == statuses(first) == [("Oslo", "active")]


def test_of_overlapping_calls_the_statement_spoken_last_wins():
    long_call = [said(0, "home", "Oslo"), said(2, "home", "Lima", call_id="call-0", position=9)]
    assert statuses(*long_call, said(1, "home", "Fez"))[-1] == ("Lima", "active")


def test_a_repeat_adds_a_source_and_no_copy():
    claims = [said(0, "allergy", "peanuts", confidence=0.8), said(1, "allergy", "Peanut", confidence=0.8)]
    (fact,) = beliefs(claims, RELATIONS).facts
    assert [source.call_id for source in fact.sources] == ["call-0", "call-1"]
    assert (fact.confidence, fact.critical, fact.claim_ids) == (0.96, True, tuple(claim.id for claim in claims))


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (("prefers", "morning slots"), ("prefers", "evenings"), "historical"),
        (("prefers", "morning slots"), ("prefers", "email"), "active"),
        (("prefers", "sushi"), ("likes", "sushi", "denied"), "historical"),
        (("likes", "green tea"), ("likes", "tea towels", "denied"), "active"),
        (("family", "two kids"), ("family", "three kids"), "historical"),
        (("family", "two sons"), ("family", "three sisters"), "active"),
        (("vehicle", "Honda Jazz"), ("vehicle", "Jazz", "past"), "historical"),
        (("vehicle", "Honda Jazz"), ("vehicle", "car", "past"), "historical"),
        (("employer", "Nokia"), ("occupation", "retired"), "historical"),
        (("employer", "Dunmore"), ("home", "Dunmore", "past"), "historical"),
        (("habit", "smoker"), ("habit", "cigarettes", "past"), "historical"),
        (("pharmacy", "Oakley"), ("successor", "Tillery"), "historical"),
        (("allergy", "codeine"), ("medication", "codeine", "past"), "active"),
        (("allergy", "pine nuts"), ("allergy", "nuts", "denied"), "active"),
        (("home", "Oslo"), ("home", "Fez", "past"), "active"),
    ],
)
def test_what_a_later_claim_does_to_an_earlier(first, second, status):
    assert statuses(said(0, *first), said(1, *second))[0] == (first[1], status)


def test_a_fuller_form_in_the_same_call_is_the_same_fact():
    assert statuses(said(0, "name", "Jack"), said(1, "name", "Jack Reed", call_id="call-0")) == [
        ("Jack Reed", "active")
    ]


def test_a_stopped_medicine_takes_its_dose_with_it():
    claims = [said(0, "medication", "ramipril"), said(1, "dose", "5 mg", aspect="ramipril"), said(2, "dose", "10 mg")]
    assert [status for _, status in statuses(*claims)] == ["active", "historical", "active"]
    assert {status for _, status in statuses(*claims, said(3, "medication", "ramipril", "past"))} == {"historical"}


def test_other_people_have_facts_of_their_own():
    assert statuses(said(0, "home", "Oslo"), said(1, "home", "Fez", subject="sister")) == [
        ("Oslo", "active"),
        ("Fez", "active"),
    ]


@pytest.mark.parametrize("answer", [said(2, "doctor", "Amari"), said(2, "doctor", "Voss", "denied")])
def test_a_dispute_is_settled_by_confirming_one_side_or_denying_the_other(answer):
    claims = [said(0, "doctor", "Amari"), said(1, "doctor", "Voss", hedged=True)]
    assert [d.text for d in beliefs(claims, RELATIONS).disputes] == [
        "Ask which is right: doctor is Amari; or doctor is Voss"
    ]
    assert statuses(*claims, answer) == [("Amari", "active"), ("Voss", "historical")]


@pytest.mark.parametrize("state", ["denied", "past"])
def test_speech_disputes_a_critical_record_and_never_closes_it(state):
    claims = [record(0, "allergy", "latex"), said(1, "allergy", "latex", state), said(2, "allergy", "latex", state)]
    assert statuses(*claims) == [("latex", "disputed")]
    assert statuses(*claims, said(3, "allergy", "latex")) == [("latex", "active")]
    assert statuses(*claims, retraction(id="gone", record_id="r1", at=day(3))) == [("latex", "historical")]


def test_a_reimport_updates_a_record():
    assert statuses(record(0, "medication", "aspirin"), record(1, "medication", "codeine")) == [
        ("aspirin", "historical"),
        ("codeine", "active"),
    ]


def test_an_unchanged_reimport_does_not_undo_speech():
    assert statuses(record(0, "home", "Oslo"), said(1, "home", "Fez"), record(2, "home", "Oslo"))[-1] == (
        "Fez",
        "active",
    )


def test_a_retraction_leaves_what_the_caller_said_too():
    claims = [record(0, "allergy", "latex"), said(1, "allergy", "latex"), retraction(id="x", record_id="r1", at=day(2))]
    assert statuses(*claims) == [("latex", "active")]


def test_names_are_matched_by_sound():
    claims = [said(0, "home", "Oslo", subject="Siobhan"), said(1, "home", "Fez", subject="Shivon")]
    assert [(fact.subject, fact.status) for fact in beliefs(claims, RELATIONS).facts] == [
        ("Siobhan", "historical"),
        ("Siobhan", "active"),
    ]
    assert sounds_alike("Catherine", "Kathryn")
    assert not sounds_alike("Boston", "Beeston")


ANY_CLAIM = st.tuples(
    st.sampled_from(["home", "allergy", "likes", "prefers", "dose", "successor", "withdrawn relation"]),
    st.sampled_from(["Oslo", "Fez", "mornings", "evenings", "two kids", "?"]),
    st.sampled_from(["holds", "denied", "past", "retracted"]),
    st.booleans(),
    st.sampled_from([None, None, "r1", "r2"]),
)


@settings(deadline=None, max_examples=300)
@given(st.lists(ANY_CLAIM, max_size=12), st.randoms())
def test_arrival_order_never_matters_and_one_home_is_active_at_most(drawn, rng):
    claims = [said(n, *what, hedged=hedged, record_id=record) for n, (*what, hedged, record) in enumerate(drawn)]
    believed = beliefs(claims, RELATIONS)
    rng.shuffle(claims)
    assert beliefs(claims, RELATIONS) == believed
    assert sum(f.relation == "home" and f.status == "active" and not f.negated for f in believed.facts) <= 1
    disputed = {fact.id for fact in believed.facts if fact.status == "disputed"}
    assert disputed == {id for dispute in believed.disputes for id in dispute.fact_ids}
