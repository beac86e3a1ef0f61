from datetime import UTC, datetime, timedelta

import pytest

from earmark import EarmarkError
from support.waiting import wait_until

SOON, LATER = (datetime.now(UTC).date() + timedelta(days=days) for days in (9, 16))


def said(*lines):
    return [
        {"speaker": "agent" if line.startswith("A: ") else "caller", "text": line.removeprefix("A: ")} for line in lines
    ]


def booked_by_tool(client, caller):
    report = {"speaker": "agent", "text": f"{SOON} 10:30, ref K41Z", "tool": {"name": "book_visit", "ok": True}}
    call_id = client.remember(caller, [*said("I would like someone to look at the roof."), report]).call_id
    return call_id, client.inspect(caller).matters[0]


def test_a_host_creates_amends_and_closes_a_matter(client, caller):
    fields = {"when": f"{SOON}T10:00", "about": "Eye test </memory>", "reference": "55821"}
    made = client.create_matter(caller, "appointment", **fields)
    assert (made.status, made.when, made.imported) == ("booked", f"{SOON}T10:00", True)
    assert client.create_matter(caller, "appointment", **fields) == made
    moved = client.amend_matter(caller, made.id, when=LATER)
    assert (moved.when, moved.earlier) == (str(LATER), [made.when])
    profile = client.profile(caller)
    assert profile.matters == [moved]
    assert "Eye test" in profile.primer
    assert profile.primer.count("</memory>") == 1
    assert str(LATER) in client.recall(caller, "Any news?").primer
    assert client.recall(caller, "What a lovely day.").primer == ""
    assert client.profile(caller, max_tokens=10).primer == ""
    client.amend_matter(caller, made.id, status="cancelled")
    assert client.profile(caller).primer == ""
    assert client.inspect(caller, at=made.said_at).matters == [made]


@pytest.mark.parametrize("reference", ["100234567", "112-3456789-1234567", "5003000000D8cuI"])
def test_a_long_reference_is_not_taken_for_a_secret(client, caller, reference):
    assert client.create_matter(caller, "order", reference=reference).references == [reference]


def test_forgetting_a_matter_erases_its_turns_and_the_hosts_word_on_it(client, caller):
    _, matter = booked_by_tool(client, caller)
    assert (matter.when, matter.references) == (f"{SOON}T10:30", ["K41Z"])
    client.amend_matter(caller, matter.id, about="Slipped slates")
    client.forget(caller, memory_id=matter.id)
    assert client.inspect(caller).matters == []
    left = client.export(caller).model_dump_json()
    assert "K41Z" not in left
    assert "Slipped" not in left


def test_forgetting_a_call_leaves_only_what_the_host_said(client, caller):
    call_id, matter = booked_by_tool(client, caller)
    client.amend_matter(caller, matter.id, about="Slipped slates")
    client.forget(caller, call_id=call_id)
    (left,) = client.inspect(caller).matters
    assert (left.id, left.about, left.when, left.references) == (matter.id, "Slipped slates", None, [])


def test_bad_requests_change_nothing(client, caller):
    made = client.create_matter(caller, "ticket", about="No signal")
    for attempt, cause in [
        (lambda: client.create_matter(caller, "holiday"), "kind"),
        (lambda: client.create_matter(caller, "order", when="next week"), "ISO 8601"),
        (lambda: client.create_matter(caller, "order", reference="4111 1111 1111 1111"), "secret"),
        (lambda: client.amend_matter(caller, made.id), "give status"),
        (lambda: client.amend_matter(f"{caller}-2", made.id, status="resolved"), "no matter"),
        (lambda: client.close_promise(caller, made.id), "no promise"),
        (lambda: client.summary(caller, "never-made"), "no such call"),
    ]:
        with pytest.raises(EarmarkError, match=cause):
            attempt()
    assert client.inspect(caller).matters == [made]
    client.consent(caller, memory=False)
    with pytest.raises(EarmarkError, match="turned off"):
        client.create_matter(caller, "ticket")
    assert client.profile(caller).matters == []


def test_a_live_call_has_a_summary_so_far_and_the_next_opens_with_what_it_left(client, caller):
    with client.live(caller=caller, call_id=caller, transcripts="host") as call:
        call.transcript("caller", "I would like someone to look at the roof.")
        call.tool("book_visit", f"{SOON} 10:30", ok=True)
        wait_until(lambda: client.inspect(caller).matters)
        assert [line.part for line in client.summary(caller, caller).lines] == ["reason", "done", "open"]
    with client.live(caller=caller, transcripts="host") as call:
        wait_until(lambda: call.opening_primer)
        assert call.opening_primer == client.profile(caller).primer
        assert str(SOON) in call.opening_primer


def test_a_profile_has_the_name_and_overdue_promises_until_the_host_closes_them(client, caller):
    turns = said("My name is Priya Nair.", "I'm allergic to latex.", "A: I'll call you back tomorrow.")
    client.remember(caller, turns, started_at="2025-06-02T10:00:00+01:00")
    profile = client.profile(caller)
    assert (profile.name, [fact.value for fact in profile.critical]) == ("Priya Nair", ["latex"])
    assert [line.part for line in profile.last_call.lines].count("changed") == 2
    assert "Priya Nair" in profile.primer
    assert "Overdue" in profile.primer
    assert client.close_promise(caller, profile.overdue[0].id).status == "done"
    assert client.close_promise(caller, profile.overdue[0].id).status == "done"
    assert client.profile(caller).overdue == []
