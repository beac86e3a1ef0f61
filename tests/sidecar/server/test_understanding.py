"""Other people, time, lists and Spanish, from speech to the primer, through a real sidecar. Everyone is invented."""

from datetime import datetime, timedelta

import pytest

from support.socket_call import said

TUESDAY = datetime.fromisoformat("2025-03-11T10:00:00-07:00")


@pytest.fixture
def call(client, caller):
    def call(week, *lines, **options):
        client.remember(caller, said(*lines), started_at=TUESDAY + timedelta(weeks=week), wait=True, **options)

    return call


@pytest.fixture
def held(client, caller):
    def held(days=30):
        facts = client.inspect(caller, at=TUESDAY + timedelta(days=days)).facts
        return [fact.text for fact in facts if fact.status != "historical"]

    return held


@pytest.fixture
def primer(client, caller):
    return lambda query, days=30: client.recall(caller, query, at=TUESDAY + timedelta(days=days)).primer


def test_a_call_sent_a_turn_at_a_time_is_read_with_the_turns_before(client, caller, held):
    waiting = ["A: One moment.", "Sure."] * 12
    lines = said("I'm ringing to make an appointment for my nephew.", *waiting, "A: Any allergies?", "Codeine.")
    for place, turn in enumerate(lines):
        client.remember(caller, [{**turn, "id": f"t{place}"}], call_id=caller, started_at=TUESDAY)
    assert held() == ["Nephew: is allergic to Codeine"]


def test_a_whole_list_is_given_when_it_is_asked_for(call, primer):
    medicines = ["ramipril", "bisoprolol", "furosemide", "simvastatin", "lansoprazole", "sertraline", "finasteride"]
    for week, name in enumerate(medicines):
        call(week, f"I take {name} every day.")
    call(8, "I've stopped taking the sertraline.", "My wife takes digoxin.")
    told = primer("Can you go through my tablets with me?", days=70)
    assert "Takes ramipril, bisoprolol, furosemide, simvastatin, lansoprazole, finasteride" in told
    assert "digoxin" in primer("What medicines is my wife on?", days=70)


def test_many_allergies_all_fit(call, primer):
    allergens = "penicillin codeine latex iodine peanuts shellfish eggs sesame aspirin morphine kiwi soy wheat".split()  # noqa: SIM905
    call(0, *(f"I'm allergic to {name}." for name in allergens))
    told = primer("What time do you close?")
    assert [name for name in allergens if name not in told] == []


@pytest.mark.parametrize(
    ("line", "query", "word"),
    [
        ("I work at Nokia.", "Do you still have me down at Nokia? Where do I work?", "Nokia"),
        ("I'm allergic to sesame, as I have told your people before.", "sesame?", "sesame"),
    ],
)
def test_a_primer_says_a_thing_once(call, primer, line, query, word):
    call(0, line)
    assert primer(query).count(word) == 1


def test_a_death_is_in_every_primer_for_a_while_and_then_wherever_the_dead_come_up(call, primer):
    call(0, "My wife Orla does all our online banking.")
    call(1, "Orla died in January.")
    assert "Wife (Orla): has died" in primer("What time do you close?")
    assert primer("What time do you close?", days=200) == ""
    assert "died" in primer("I need help with online banking.", days=200)


def test_an_appointment_passes_by_the_servers_clock_too(call, client, caller, held):
    call(0, "My eye test is on Friday.")
    assert (held(days=2), held(days=5)) == (["Eye test is on Friday (14 Mar 2025)"], [])
    assert [(fact.status, fact.reason) for fact in client.inspect(caller).facts] == [("historical", "Its time passed")]


@pytest.mark.parametrize(
    ("line", "day"),
    [("I wanted to pop in on Thursday.", "13 Mar 2025"), ("I popped in on Thursday.", "6 Mar 2025")],
)
def test_a_wish_looks_forward_and_a_story_back(call, primer, line, day):
    call(0, line)
    assert day in primer("Which day did I say about popping in?", days=1)


def test_spanish_is_read_and_revised_with_no_language_given(call, held):
    call(0, "I live in Oslo and I take warfarin.")
    call(1, "Ahora vivo en Valencia.", "Ya no tomo warfarina.", "Mi madre es alérgica al yodo.")
    assert held() == ["Lives in Valencia", "Mother: is allergic to yodo"]


def test_a_promise_in_spanish_has_its_day(call, client, caller):
    call(0, "A: Le enviaremos el contrato el viernes.", language="es")
    assert [(promise.by, str(promise.due)) for promise in client.inspect(caller).promises] == [("agent", "2025-03-14")]


def test_a_query_finds_a_memory_in_the_other_language(call, primer):
    call(0, "My dog chewed through the sofa.", "La cocina se inunda de agua cuando llueve.", "I work at Nokia.")
    assert "cocina" in primer("It's raining and the kitchen is flooding with water again.")
    assert "Nokia" in primer("¿En qué empresa trabajo?")
