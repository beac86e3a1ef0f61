import pytest

from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.relations import built_in
from earmark_pipelines.language.numbers import quantity
from earmark_pipelines.language.pack import folded, language_of, packs
from earmark_pipelines.language.people import kin_in
from earmark_pipelines.language.spelling import as_spelled


@pytest.mark.parametrize(
    ("text", "usual", "expected"),
    [
        ("Hola, quería cambiar mi cita", "en", "es"),
        ("I live in La Jolla", "en", "en"),
        ("I'd like to move my appointment", "es", "en"),
        ("Penicilina.", "es", "es"),
        ("Penicilina.", "fr", "en"),
    ],
)
def test_a_turn_shows_its_own_language(text, usual, expected):
    assert language_of(text, usual).code == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("seven and a half", 7.5),
        ("two point five mg", 2.5),
        ("1,000 units", 1000),
        ("500mg", 500),
        ("siete y medio", 7.5),
        ("2,5 miligramos", 2.5),
        ("half a tablet", 0.5),
        ("the usual", None),
    ],
)
def test_a_quantity_is_the_same_however_it_is_said(words, expected):
    assert quantity(words) == expected


def test_a_relative_has_one_name_in_every_language():
    assert [kin for *_, kin in kin_in("My Mum and my mother-in-law", packs()["en"])] == ["mother", "mother-in-law"]
    assert [kin for *_, kin in kin_in("Mi mamá y mi suegra", packs()["es"])] == ["mother", "mother-in-law"]


def test_a_value_in_the_glossary_is_one_thing_in_both_languages():
    assert stems("la penicilina") == stems("Penicillin")
    assert stems("látex") == stems("latex")


def test_folding_keeps_offsets():
    assert folded("İÑß Ærø ﬁ 你") == "inß ærø ﬁ 你"


@pytest.mark.parametrize("pack", packs().values(), ids=packs())
def test_a_pack_names_only_what_the_code_knows(pack):
    assert set(pack.lists) <= set(built_in())
    assert all(set(table) <= set(packs()["en"].kin[gender]) for gender, table in pack.kin.items())


@pytest.mark.parametrize(
    ("name", "rest", "expected"),
    [
        ("Keeva Lowe", ", that's C A O I M H E.", "Caoimhe Lowe"),
        ("K", " as in kilo, E, H, O, E.", "Kehoe"),
        ("Jon", ", no H, J O N.", "Jon"),
        ("A double N A", "", "Anna"),
        ("Ada Byron", " and I need a refill.", "Ada Byron"),
    ],
)
def test_a_spelling_beats_the_sound(name, rest, expected):
    assert as_spelled(name, rest) == expected
