from earmark_pipelines.persona.traits import traits
from earmark_pipelines.records import Mood
from tests.pipelines.lessons.talk import call

WORRIED, SCARED = ("My secret.", {"mood": Mood(None, "worried", 0.5)}), ("Eek.", {"mood": Mood(None, "scared", 0.7)})
CALM = ("I'm not worried.", {"mood": Mood(denies="worried")})
HESITANT, CONFIDENT = ("Yes.", {"stance": "hesitant"}), ("Yes.", {"stance": "confident"})


def after(*calls):
    return traits([call(*lines, week=week) for week, lines in enumerate(calls)])


def test_it_takes_three_calls_however_much_is_said_in_two():
    assert after([WORRIED] * 5, [SCARED] * 5) == []
    [trait] = after([WORRIED], [SCARED], [WORRIED])
    assert (trait.calls, [turn.call_id for turn in trait.turns], trait.against) == (3, ["0", "1", "2"], ())
    assert "secret" not in trait.text


def test_evidence_against_weakens_a_trait_and_then_drops_it():
    [firm], [weakened] = after(*[[WORRIED]] * 3), after(*[[WORRIED]] * 3, [CALM])
    assert weakened.id == firm.id
    assert weakened.confidence < firm.confidence
    assert [turn.text for turn in weakened.against] == ["I'm not worried."]
    assert after(*[[WORRIED]] * 3, *[[CALM]] * 3) == []


def test_three_calls_in_a_year_of_them_are_no_trait():
    assert after(*[[WORRIED] if week % 17 == 0 else ["Hello."] for week in range(52)]) == []


def test_a_stance_counts_when_it_is_most_of_a_calls():
    [trait] = after(*[[HESITANT, HESITANT, CONFIDENT]] * 3)
    assert "hesitant" in trait.text
    assert after(*[[HESITANT, CONFIDENT]] * 3) == []


def test_people_who_share_a_line_do_not_share_a_trait():
    assert after(*([(WORRIED[0], {**WORRIED[1], "name": name})] for name in ("Ana", "Ben", "Ana"))) == []


def test_grumbling_about_the_weather_is_no_trait():
    grumbles = ["The traffic was terrible.", "Horrible out.", "Scary weather out there.", "Miserable day, isn't it."]
    assert after(*[grumbles] * 5) == []


def test_a_primer_gets_only_what_was_said_in_those_calls():
    [said] = after(["I'm nervous about the scan."], ["I'm worried about the rent."], ["I'm nervous about my exam."])
    assert said.told == "said 'nervous' or 'worried' in 3 calls; reassure, and say what will happen next"
    assert [trait.told for trait in (*after(*[[WORRIED]] * 3), *after(*[[HESITANT]] * 3))] == [None, None]
