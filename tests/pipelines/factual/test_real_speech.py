"""Ways of speaking that the tagger alone misreads. A call's turns are parted by " / ", and calls by " // "."""

import pytest

from support.known_misses import known_miss


@pytest.fixture
def believed(after):
    def believed(script):
        facts = after(*(call.split(" / ") for call in script.split(" // "))).facts
        return [fact.text for fact in facts if fact.status != "historical"]

    return believed


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("I come out in hives when I take aspirin.", ["Is allergic to aspirin"]),
        ("If I eat walnuts my throat closes up.", ["Is allergic to walnuts"]),
        ("I had a bad reaction to anaesthetic.", ["Is allergic to anaesthetic"]),
        ("My son breaks out in a rash if he has soy.", ["Son: is allergic to soy"]),
        ("Latex is a big no for me, I'm allergic.", ["Is allergic to Latex"]),
        ("I have an allergy. / A: To what? / Iodine.", ["Is allergic to Iodine"]),
        ("Will I get a rash if I eat kiwi?", []),
        ("A: Are you allergic to eggs? / I don't know.", []),
    ],
)
def test_an_allergy_is_heard_in_other_words(believed, script, expected):
    assert believed(script) == expected


@pytest.mark.parametrize("script", [["I keep bees on my allotment."], ["A: None at all? Mould, wasps?", "Nope."]])
def test_naming_an_allergen_gives_no_allergy(after, script):
    assert [fact.text for fact in after(script).facts if fact.critical] == []


@pytest.mark.parametrize(
    ("held", "later"),
    [
        ("I take metformin.", "I've run out of metformin."),
        ("I take Eliquis.", "I didn't take my Eliquis today."),
        ("I take Eliquis.", "The doctor told me not to stop the Eliquis."),
        ("I take Eliquis.", "I paused the Eliquis for the surgery but I'm back on it."),
        ("I have a dog.", "I left the dog with my neighbour."),
        ("I drive a Camry.", "I crashed the Camry but it's been repaired."),
        ("I drive a Camry.", "I dropped the Camry off at the garage."),
        ("I live in Reno.", "We nearly moved to Provo but it fell through."),
        ("I live in Leiden.", "Before Leiden I was in Delft."),
        ("I live in Reno.", "I'm with my kids."),
        ("I live in Reno.", "People think I live in Dublin."),
        ("I live in Reno.", "No, forty, not fourteen."),
    ],
)
def test_an_event_ends_nothing(believed, held, later):
    assert believed(f"{held} // {later}") == believed(held) != []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("I live in Mesa. // yeah so we moved from mesa to tempe in january", ["Lives in tempe"]),
        ("My employer is Hertz. // I left Hertz for Avis.", ["Works at Avis"]),
        ("I work at Nokia. // I just started at Vodafone.", ["Works at Vodafone"]),
        ("I bank with Barclays. // I moved my account over to Monzo, no wait, Starling.", ["Banks with Starling"]),
        ("I live in Dover. / Sorry, I meant Deal, not Dover.", ["Lives in Deal"]),
        ("I work at Bayer. / Oops, I mean Baxter.", ["Works at Baxter"]),
        ("I take losartan. // Not losartan, valsartan.", ["Takes valsartan"]),
        ("I live in Ely. // A: Still in Ely? / No, we moved. / A: Where to? / Norwich.", ["Lives in Norwich"]),
        ("Mornings are best for me. // I can't do mornings anymore, evenings only.", ["Prefers evenings"]),
        known_miss("My name is Ann Lowe. // I've changed my surname, I'm Ann Pryce now.", ["Name is Ann Pryce"]),
        ("I'm allergic to eggs. // I outgrew the egg allergy.", []),
        known_miss("I'm gluten free. // I'm back to eating gluten.", []),
        ("I drive a Saab. // We let the Saab go and bought a Dacia.", ["Vehicle: Dacia"]),
        ("I have a dog. // We had to put the dog down.", []),
    ],
)
def test_a_change_replaces_what_was_held(believed, script, expected):
    assert believed(script) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("I'm calling for my mum. / A: Any allergies? / Penicillin.", ["Mother: is allergic to Penicillin"]),
        (
            "I'm calling for my mum. / A: Okay. / Thanks. / A: One moment. / Sure. / A: Any allergies? / Latex.",
            ["Mother: is allergic to Latex"],
        ),
        ("I'm calling for my mum. / A: Do you have any allergies? / Penicillin.", ["Is allergic to Penicillin"]),
        ("The kids are both allergic to nuts.", ["Kids: is allergic to nuts"]),
        ("The patient is allergic to codeine.", ["Patient: is allergic to codeine"]),
        known_miss("My wife is coeliac and so am I.", ["Wife: health condition: coeliac", "Health condition: coeliac"]),
        ("A: I love hiking. / Me too.", ["Hobby: hiking"]),
    ],
)
def test_a_fact_goes_to_whom_it_is_about(believed, script, expected):
    assert believed(script) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("A: Name please? / Jon, no H, J O N.", "Name is Jon"),
        ("A: Can you spell your surname? / K as in kilo, E, H, O, E.", "Surname is Kehoe"),
        ("My name's Sersha. / A: How do you spell that? / S A O I R S E", "Name is Saoirse"),
    ],
)
def test_a_spelling_gives_the_name(believed, script, expected):
    assert believed(script) == [expected]
