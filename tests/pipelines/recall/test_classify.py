import pytest

from earmark_pipelines.intake.classify import is_firm_preference


@pytest.mark.parametrize(
    ("said", "intent", "firm"),
    [
        ("i um really don't eat pork", "preference", True),
        ("I’d rather be texted.", "preference", True),
        ("We only fly direct.", "preference", True),
        ("I'm a strict vegetarian.", "preference", True),
        ("Boats make me sick.", "preference", True),
        ("I find video lessons tedious.", "preference", True),
        ("I love jazz.", "preference", False),
        ("I'm allergic to latex.", "critical", True),
        ("I would like to pay a bill.", "fact", False),
        ("I don't know the order number.", "fact", False),
        ("I never received the parcel.", "fact", False),
        ("I loved that film as a child.", "fact", False),
        ("What's your favourite film?", "fact", False),
        ("They hate the new office.", "fact", False),
    ],
)
def test_a_preference_is_told_from_chatter(history, said, intent, firm):
    assert (history.call(said)[0].record.intent, is_firm_preference(said)) == (intent, firm)
