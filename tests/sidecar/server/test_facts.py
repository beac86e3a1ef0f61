"""Facts and promises, from speech to the primer, through a real sidecar. Every person is invented."""

import json
from datetime import date, datetime, timedelta

import pytest

from earmark import EarmarkError
from support.sidecar import SidecarProcess
from support.socket_call import live_call, said, stored_texts

TUESDAY_EVENING = datetime.fromisoformat("2025-03-11T21:30:00-07:00")  # already Wednesday in UTC


@pytest.fixture
def call(client, caller):
    def call(week, *lines, **options):
        started_at = TUESDAY_EVENING + timedelta(weeks=week)
        return client.remember(caller, said(*lines), started_at=started_at, wait=True, **options)

    return call


@pytest.fixture
def believed(client, caller):
    return lambda **options: {fact.value: fact.status for fact in client.inspect(caller, **options).facts}


@pytest.fixture
def primer(client, caller):
    return lambda query, **options: client.recall(caller, query, **options).primer


def test_a_move_is_told_in_place_of_the_old_home_which_is_told_only_when_asked_for(call, believed, primer):
    call(0, "I live in Oslo.", "I like tea.")
    call(1, "I moved to Valencia.", "I like jazz.")
    assert believed() == {"Oslo": "historical", "Valencia": "active", "tea": "active", "jazz": "active"}
    assert believed(at=TUESDAY_EVENING + timedelta(days=1)) == {"Oslo": "active", "tea": "active"}
    assert "Valencia" in primer("Where do I live?")
    assert "Oslo" not in primer("Where do I live?")
    assert "Oslo" in primer("Where did I live before?")
    assert "Valencia" not in primer("Where do I live?", at=TUESDAY_EVENING + timedelta(days=1))


def test_the_statement_spoken_last_wins_whatever_arrives_last(call, believed):
    call(5, "I work at Nokia.")
    call(0, "I work at Sony.")
    assert believed() == {"Sony": "historical", "Nokia": "active"}


def test_of_two_overlapping_calls_the_later_words_win_and_a_correction_counts_at_once(sidecar, caller, believed):
    with live_call(sidecar, caller=caller) as first, live_call(sidecar, caller=caller) as second:
        second.say("My pharmacy is Larkfield.")
        first.say("I've switched my pharmacy to Dunmore.")
        told = first.say("Which pharmacy do you have for me?")["text"]
    assert "Dunmore" in told
    assert "Larkfield" not in told
    assert believed() == {"Larkfield": "historical", "Dunmore": "active"}


def test_forgetting_the_call_that_closed_a_belief_opens_it_again(client, caller, call, believed):
    call(0, "I live in Oslo.")
    call(1, "I moved to Valencia.", call_id=caller)
    client.forget(caller, call_id=caller)
    assert believed() == {"Oslo": "active"}


def test_forgetting_a_fact_takes_every_turn_that_said_it(client, caller, call):
    call(0, "I live in Oslo.", "I keep bees.")
    call(1, "I still live in Oslo.")
    client.forget(caller, memory_id=next(f.id for f in client.inspect(caller).facts if f.value == "Oslo"))
    assert "Oslo" not in client.inspect(caller).model_dump_json() + client.recall(caller, "Oslo").model_dump_json()
    assert stored_texts(client, caller) == ["I keep bees."]


def test_the_agent_repeating_a_fact_is_no_new_evidence_and_a_fact_names_its_agent(client, caller, call):
    call(0, "I live in Oslo.", agent="reception")
    (before,) = client.inspect(caller).facts
    for week in range(1, 11):
        call(week, "A: I see that you live in Oslo. How can I help?", "Just checking in, thanks.", agent="billing")
    assert client.inspect(caller).facts == [before]
    assert before.agent == "reception"


def test_a_fact_belongs_to_whoever_it_is_about(sidecar, client, caller):
    with live_call(sidecar, phone="") as live:
        live.send("identify", caller=caller, name="mother")
        live.say("I'm pregnant.")
    client.remember(caller, said("My father is diabetic."))
    assert {fact.value: fact.subject for fact in client.inspect(caller).facts} == {
        "pregnant": "mother",
        "diabetic": "father",
    }


def test_a_misheard_name_is_found_by_its_sound(call, primer):
    call(0, "My daughter is called Siobhan.", "My daughter takes montelukast.", "I keep bees.")
    assert "montelukast" in primer("I'm ringing about Shivon.")


def test_naming_a_speaker_does_not_bring_up_everyone_they_know(client, caller):
    lines = ["My dog is called Shadow.", "I volunteer at the food bank."]
    client.remember(caller, [{"speaker": "caller", "name": "Maria", "text": line} for line in lines], wait=True)
    assert "Shadow" not in client.recall(caller, "Where does Maria volunteer?").primer


def test_an_unsure_conflict_is_put_to_the_agent_and_the_answer_settles_it(call, believed, primer):
    call(0, "My dentist is Dr. Amari.")
    call(1, "I think my dentist might be Dr. Voss, I'm not sure.")
    assert "Ask which is right" in primer("Can I see my dentist?")
    call(2, "My dentist is Dr. Voss.")
    assert "Ask which" not in primer("Can I see my dentist?")
    assert [value for value, status in believed().items() if status == "active"] == ["Dr. Voss"]


def test_the_opening_primer_has_critical_facts_open_promises_and_the_last_call(sidecar, client, caller, call):
    call(0, "I'm allergic to latex.")
    call(1, "I came up in the new lift in your building.", "A: We'll email you the referral letter tomorrow.")
    assert [promise.due for promise in client.inspect(caller).promises] == [date(2025, 3, 19)]
    with live_call(sidecar, caller=caller) as live:
        assert all(part in live.ready["primer"] for part in ("latex", "referral", "19 Mar 2025", "lift"))
        assert "latex" in live.say("What time do you close?")["text"]


def test_a_primer_too_small_for_every_critical_fact_says_how_many_it_left_out(call, primer):
    foods = [f"food number {n}" for n in range(30)]
    call(0, facts=[{"record_id": food, "relation": "allergy", "value": food} for food in foods])
    for text in (primer("Hello."), primer("Hello.", max_tokens=80)):
        assert len(text.split()) < 100
        assert f"Critical facts left out: {30 - text.count('food number')}." in text


def test_the_hosts_record_is_updated_and_retracted_by_its_id_and_speech_only_disputes_it(
    client, caller, call, believed
):
    record = {"record_id": "row-7", "relation": "allergy", "value": "penicillin"}
    call(0, facts=[record])
    call(1, "I'm not allergic to penicillin any more.", facts=[record])
    fact = client.inspect(caller).facts[0]
    assert (fact.status, fact.imported, [source.record_id for source in fact.sources]) == ("disputed", True, ["row-7"])
    call(2, facts=[record | {"value": "amoxicillin"}])
    assert believed()["amoxicillin"] == "active"
    call(3, facts=[{"record_id": "row-7", "retracted": True}])
    assert believed().get("amoxicillin") != "active"
    with pytest.raises(EarmarkError, match=r"facts\.0\.relation"):
        call(4, "I keep bees.", facts=[record | {"relation": "alergy"}])
    assert "I keep bees." not in stored_texts(client, caller)


def test_a_tenant_adds_a_relation_and_noise_by_settings_and_the_audit_shows_all_five_stages(tmp_path):
    policy = {
        "relations": {"marina": {"examples": ["I moor my boat at {value}"], "schema": "places"}},
        "noise": {"epsilon": 0.5},
    }
    with SidecarProcess(tmp_path, EARMARK_TENANTS=json.dumps({"default": policy})) as sidecar:
        client = sidecar.client()
        (audit,) = client.remember("ada", said("I moor my boat at Kingsferry."), wait=True).audit
        assert [(fact.relation, fact.value) for fact in client.inspect("ada").facts] == [("marina", "Kingsferry")]
        (found,) = client.recall("ada", "I moor my boat at Kingsferry.").memories[:1]
    assert [stage["stage"] for stage in audit.stages] == ["sanitise", "classify", "embed", "noise", "persist"]
    assert audit.stages[3]["sigma"] == pytest.approx(14.06, abs=0.1)
    assert abs(found.why.get("similarity", 0)) < 0.3
