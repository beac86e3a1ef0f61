"""What is forgotten is gone from history, summaries, vectors and caches, and does not come back."""

from datetime import UTC, datetime, timedelta

import pytest

from earmark import Client, EarmarkError
from earmark.wire.admin import ChosenTenant, Verdict
from earmark.wire.verbs import Receipt
from support.socket_call import live_call, open_socket, said, stored_texts

BOILER = [
    "The Thornycroft boiler keeps leaking under the stairs.",
    "The boiler was leaking again this morning.",
    "A plumber looked at the leaking boiler and left.",
    "The boiler still leaks when the heating comes on.",
]
DRAWN_FROM = {
    "lessons": ("No, don't text me, always send confirmations by email.", "confirmations"),
    "traits": ("I'm really worried about my operation.", "worried"),
    "feelings": ("I'm really worried about my operation.", "worried"),
    "facts": ("I live in Leeds.", "Leeds"),
    "promises": ("A: I'll call you back on Friday. Is Friday any good?", "call you"),
}


def remains(admin):
    """The index's files wait for their scrub, which has tests of its own."""
    return [finding for finding in admin.ask("verify", Verdict).findings if "next scrub" not in finding]


def everything(client, caller):
    recalled = client.recall(caller, "What was wrong with the Thornycroft?", limit=50)
    return recalled.model_dump_json() + client.export(caller).model_dump_json()


def test_a_forgotten_memory_leaves_its_summary_its_feedback_and_the_index(admin, caller):
    for day, text in enumerate(BOILER, 1):
        admin.remember(caller, said(text), started_at=f"2024-01-0{day}", wait=True)
    admin.sleep(caller, at="2024-03-01")
    episodes = admin.inspect(caller).episodes
    (summary,) = (episode for episode in episodes if episode.kind == "summary")
    quoted = next(episode for episode in episodes if episode.text in BOILER and episode.text in summary.text)
    admin.feedback(caller, "helped", memory_id=quoted.id)
    assert quoted.text in everything(admin, caller)

    admin.forget(caller, memory_id=quoted.id)
    for _ in range(2):
        assert not [trace for trace in (quoted.text, quoted.id) if trace in everything(admin, caller)]
        admin.sleep(caller, at="2024-04-01")
    assert (stored_texts(admin, caller), remains(admin)) == ([text for text in BOILER if text != quoted.text], [])


@pytest.mark.parametrize("kind", ["lessons", "traits", "feelings", "facts", "promises"])
@pytest.mark.parametrize("by", ["memory_id", "call_id"])
def test_what_was_drawn_from_forgotten_turns_goes_with_them(admin, caller, kind, by):
    text, word = DRAWN_FROM[kind]
    for day in range(1, 5):
        turns = said("A: I will text you.", text, "I keep bees.")
        started_at = datetime.now(UTC) - timedelta(days=day)
        admin.remember(caller, turns, call_id=f"{caller}-{day}", started_at=started_at, wait=True)
    drawn = [each for each in getattr(admin.inspect(caller), kind) if kind == "traits" or word in each.text]
    assert drawn
    for memory in drawn:
        admin.feedback(caller, "helped", memory_id=memory.id)
    for each in [memory.id for memory in drawn] if by == "memory_id" else [f"{caller}-{day}" for day in range(1, 5)]:
        admin.forget(caller, **{by: each})
    admin.sleep(caller)
    left = admin.export(caller)
    assert not [trace for trace in (word, *(memory.text for memory in drawn)) if trace in left.model_dump_json()]
    assert not [note for note in left.stored.notes if note["kind"] == "feedback"]
    assert stored_texts(admin, caller).count("I keep bees.") == (4 if by == "memory_id" else 0)


@pytest.mark.parametrize(
    ("answer", "facts"),
    [("Yes.", []), ("I could not tell you, but I have just moved house, and I live in Leeds.", ["Leeds"])],
)
def test_a_forgotten_question_leaves_no_copy_in_its_answer(admin, caller, answer, facts):
    admin.remember(caller, said("A: Are you allergic to penicillin?", answer), wait=True)
    before = admin.export(caller).stored.turns[1]["vectors"]
    admin.forget(caller, memory_id=admin.inspect(caller).calls[0].turns[0].id)
    admin.sleep(caller)
    left = admin.export(caller)
    assert "penicillin" not in left.model_dump_json()
    assert ([fact.value for fact in left.facts], stored_texts(admin, caller)) == (facts, [answer])
    after = left.stored.turns[0]["vectors"]
    assert (after.get("text") == before["text"]) == bool(facts)  # only a short answer is embedded with its question
    assert ("context" in before, "context" in after, remains(admin)) == (True, False, [])


def test_a_question_forgotten_in_mid_call_is_not_copied_into_its_answer(sidecar, admin, caller):
    with live_call(sidecar, caller=caller) as call:
        call.send("transcript", speaker="agent", text="Are you allergic to penicillin?", final=True, id="asked")
        call.next("stored")
        admin.forget(caller, memory_id=admin.inspect(caller).calls[0].turns[0].id)
        call.say("Yes.")
        call.end(wait=True)
    assert stored_texts(admin, caller) == ["Yes."]
    assert "penicillin" not in admin.export(caller).model_dump_json()


def test_a_belief_that_a_forgotten_call_had_closed_holds_again_unconfirmed(admin, caller):
    admin.remember(caller, said("I live in Oslo."), started_at="2025-01-01")
    admin.remember(caller, said("I live in Lisbon."), started_at="2025-06-01", call_id=caller, wait=True)
    admin.forget(caller, call_id=caller)
    assert [(fact.value, fact.status) for fact in admin.inspect(caller).facts] == [("Oslo", "active")]
    primer = admin.recall(caller, "Where do I live?").primer
    assert "Lives in Oslo (unconfirmed)" in primer
    assert "I live in Oslo" not in primer


def test_a_fact_is_forgotten_exactly_as_its_dry_run_said_and_a_resend_does_not_bring_it_back(admin, caller):
    turns = said("I live in Leeds and I'm allergic to peanuts.", "A: How long have you been in Leeds?", "Ten years.")
    admin.remember(caller, turns, call_id=caller, wait=True)
    home = next(fact for fact in admin.inspect(caller).facts if fact.value == "Leeds")
    before = admin.export(caller).stored
    asked = admin.forget(caller, memory_id=home.id, dry_run=True)
    assert ([each.text for each in asked.erased], admin.export(caller).stored) == (["Lives in Leeds"], before)

    done = admin.forget(caller, memory_id=home.id)
    assert (done.records, done.shortened) == (asked.records, asked.shortened) == (3, 3)
    assert ([each.id for each in done.erased], "Leeds" in done.model_dump_json()) == ([home.id], False)
    again = admin.remember(caller, turns, call_id=caller, wait=True)
    assert [audit.reason for audit in again.audit] == ["duplicate"] * 3
    admin.sleep(caller)
    assert stored_texts(admin, caller) == [turn.left for turn in asked.turns]
    assert "Leeds" not in everything(admin, caller)
    assert "peanuts" in admin.recall(caller, "Hello.").primer
    for old, new in zip(before.turns[::2], admin.export(caller).stored.turns[::2], strict=True):
        assert new["vectors"]["text"] != old["vectors"]["text"]
    assert remains(admin) == []


def test_a_fact_forgotten_in_mid_call_is_not_copied_into_the_next_turn(sidecar, admin, caller):
    with live_call(sidecar, caller=caller) as call:
        call.say("I live in Leeds and my boiler is leaking.")
        call.send("transcript", speaker="agent", text="Is the boiler in Leeds?", final=True, id="asked")
        call.next("stored")
        admin.forget(caller, memory_id=next(f.id for f in admin.inspect(caller).facts if f.value == "Leeds"))
        call.say("Yes.")
        call.end(wait=True)
    assert "boiler is leaking" in stored_texts(admin, caller)[0]
    assert "Leeds" not in everything(admin, caller)


def test_a_caller_forgotten_while_fusion_is_queued_stays_forgotten(admin, caller):
    admin.remember(caller, said(*(f"{BOILER[0]} That is {n} times now." for n in range(40))))
    assert "Thornycroft" in admin.recall(caller, "Which boiler leaks?").primer
    assert admin.forget(caller).records == 40
    admin.remember(caller, said("I keep bees."), wait=True)  # fused after whatever was queued
    assert "Thornycroft" not in everything(admin, caller)
    assert remains(admin) == []


def test_erasing_a_tenant_ends_its_calls_and_its_keys_and_its_name_starts_afresh(sidecar, admin, caller):
    tenant = caller
    key = admin.create_key(tenant, "admin").key
    with Client(sidecar.url, key) as own, live_call(sidecar, key, caller="ada") as call:
        own.remember("ada", said(BOILER[0]), wait=True)
        own.consent("bo", prosody=False)
        call.say(BOILER[1])
        admin.remember(caller, said("I keep bees."))
        receipt = admin.ask("erase_tenant", Receipt, ChosenTenant, tenant=tenant)
        assert (receipt.callers, receipt.calls, receipt.records) == (1, 2, 2)
        call.next("closed")
        with pytest.raises(EarmarkError, match="Bearer"):
            own.inspect("ada")
    assert (remains(admin), stored_texts(admin, caller)) == ([], ["I keep bees."])
    key = admin.create_key(tenant, "admin").key
    with Client(sidecar.url, key) as anew, open_socket(sidecar, key=key) as socket:
        assert (stored_texts(anew, "ada"), anew.consent("bo").prosody) == ([], True)
        socket.send("start", caller="ada", call_id=call.ready["call_id"])
        assert socket.next("error")["code"] == "call_forgotten"
