"""Turns as an earlier analyser left them, read again by the real one."""

from dataclasses import replace
from datetime import timedelta

import pytest

from earmark_pipelines.factual import Claim, beliefs, load_relations
from earmark_pipelines.factual.reading.claiming import blank_claim, numbered
from earmark_pipelines.factual.reading.rereading import ruled_on
from earmark_pipelines.intake.cleaning import read_some
from earmark_pipelines.intake.so_far import Unkept
from earmark_pipelines.records import Entry


@pytest.fixture
def stored(read):
    def stored(text, *claims, week=0):
        (turn,) = read(text, week=week)
        old = (replace(blank_claim(turn), relation=r, value=value, state=state) for r, value, state in claims)
        return replace(turn, reading=None, claims=tuple(numbered(old)))

    return stored


@pytest.fixture
def again(intake):
    def again(*turns, rulings=()):
        ruled = ruled_on([*(claim for turn in turns for claim in turn.claims), *rulings], load_relations())
        reread = [e.record for turn in turns for e in read_some([Entry(turn)], "en", intake, ruled, Unkept()).entries]
        assert [turn.text for turn in reread] == [turn.text for turn in turns]
        return beliefs([*(claim for turn in reread for claim in turn.claims), *rulings], load_relations()).facts

    return again


def ruling(turn, state):
    at = turn.said_at + timedelta(days=30)
    return Claim(id="ruling", relation="", value="", state=state, said_at=at, amends=turn.claims[0].id)


def test_a_misreading_is_put_right(stored, again):
    turn = stored("When I had morphine my face swelled up.", ("allergy", "morphine", "past"))
    assert [fact.text for fact in again(turn)] == ["Is allergic to morphine"]


def test_an_invention_goes_and_a_missed_fact_is_found(stored, again):
    invented = stored("Will my phone work when I land in Quito?", ("home", "Quito", "holds"))
    assert [fact.text for fact in again(invented, stored("Tomo sertralina.", week=1))] == ["Takes sertralina"]


def test_a_fact_that_is_found_again_keeps_its_id(stored, again):
    turn = stored("I have a dog and I live in Tromso.", ("home", "Tromso", "holds"))
    ids = {fact.value: fact.id for fact in again(turn)}
    assert ids["Tromso"] == turn.claims[0].id != ids["dog"]


def test_a_critical_fact_is_not_lost_where_nothing_is_read(stored, again):
    assert [fact.value for fact in again(stored("What about sesame?", ("allergy", "sesame", "holds")))] == ["sesame"]


def test_what_was_struck_out_stays_out_in_every_turn_and_under_any_relation(stored, again):
    turns = [stored("I work at Nokia.", ("provider", "Nokia", "holds"), week=week) for week in (0, 1)]
    facts = again(*turns, rulings=[ruling(turns[0], "retracted")])
    assert [fact.text for fact in facts] == ["Struck out as untrue: is a customer of Nokia"]


def test_what_was_confirmed_stays(stored, again):
    turn = stored("Is it raining in Quito?", ("home", "Quito", "holds"))
    assert [(fact.value, fact.reason) for fact in again(turn, rulings=[ruling(turn, "holds")])] == [
        ("Quito", "Confirmed by an operator")
    ]


def test_a_turn_is_read_again_only_once(read, intake):
    assert read_some([Entry(turn) for turn in read("I live in Tromso.")], "en", intake, (), Unkept()).entries == []
