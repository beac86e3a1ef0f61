"""Following calls as they happen."""

import re
from uuid import uuid4

import pytest
from anyio.from_thread import start_blocking_portal

from support.inspector_steps import expect, show
from support.livekit_common import PHARMACY, QUESTION
from support.livekit_common import loopback_only as loopback_only
from support.socket_call import live_call


def card(page, title):
    return page.locator("#turns article", has_text=title)


def test_browser_a_call_through_the_microphone(visit, client, caller):
    page = visit()
    assert "key" not in page.url
    page.get_by_role("button", name="Talk as this caller").click()
    turn = page.locator("#turns article", has_text="Turn 1")
    expect(turn.locator(".words:not(.unfinished)")).to_contain_text("next to the library")
    expect(turn).to_contain_text(re.compile(r"primer [\d,]+ ms"))
    expect(turn.locator("svg")).to_contain_text(re.compile(r"500 ms.*pitch \d+ Hz"))
    for stage in ("listening", "speech_tail", "anticipation", "search"):
        expect(turn.locator(f"rect.{stage}").first).to_be_visible()
    expect(page.locator("#counts")).to_contain_text("from 1 call")
    page.get_by_role("button", name="Hang up").click()
    expect(page.locator("#source")).to_have_text("The call has ended.")
    assert "library" in client.inspect(caller).episodes[0].text


def test_browser_the_replay_is_labelled_and_its_persona_marker_opens(visit):
    page = visit()
    page.clock.install()
    page.get_by_role("button", name="Replay a recorded call").click()
    expect(page.locator("#source")).to_contain_text("Replay.")
    expect(page.locator("#turns")).to_contain_text("Opening primer")
    page.clock.run_for(60_000)
    page.get_by_text("Shaped by the persona brain").first.click()
    expect(page.locator("details.persona[open] li")).to_contain_text("confirm first")


def test_browser_a_livekit_agent_session_shows_its_stages_its_delay_and_its_primer(visit, sidecar, say, caller):
    agents = pytest.importorskip("livekit.agents")
    from earmark.livekit import attach
    from support.livekit_host import Host

    async def start():
        host = Host()
        host.memory = await attach(host.session, caller=caller, client=sidecar.async_client(), deadline_s=40)
        await host.session.start(agents.Agent(instructions="Help the caller."), record=False)
        return host

    async def hang_up(host):
        await host.session.aclose()
        await host.memory.end()

    say(PHARMACY)
    page = visit()
    with start_blocking_portal() as portal:  # Playwright has this thread's event loop
        host = portal.call(start)
        try:
            expect(card(page, "Opening primer")).to_be_visible()
            request = portal.call(host.turn, QUESTION)
            turn = card(page, "Turn 1")
            expect(turn.locator(".words:not(.unfinished)")).to_have_text(QUESTION)
            expect(turn).to_contain_text(re.compile(r"primer [\d,]+ ms"))
            for stage in ("listening", "search"):
                expect(turn.locator(f"rect.{stage}")).to_be_visible()
            got = request[-1]["content"].removesuffix(QUESTION).strip()
            assert "Juniper" in got
            expect(turn.locator(".primer p")).to_have_text(got.splitlines())
        finally:
            portal.call(hang_up, host)
    expect(page.locator("#source")).to_have_text("The call has ended.")
    show(page, "Why")
    expect(page.locator(".explained .primer").last.locator("p")).to_have_text(got.splitlines())


def test_browser_a_call_is_followed_once_identified_and_again_when_it_reconnects(visit, sidecar, caller):
    page, call_id = visit(), uuid4().hex
    with live_call(sidecar, phone="", call_id=call_id) as call:
        call.say("The boiler is noisy.")
        call.send("identify", caller=caller)
        expect(card(page, "Turn 1")).to_contain_text("The boiler is noisy.")
    expect(page.locator("#source")).to_have_text("The call has ended.")
    with live_call(sidecar, caller=caller, call_id=call_id) as call:
        expect(page.locator("#source")).to_contain_text("Following")
        expect(card(page, "Turn 1")).to_contain_text("The boiler is noisy.")
        call.say("The tap drips too.")
        expect(card(page, "Turn 2")).to_contain_text("The tap drips too.")
        call.end()


def test_browser_an_agent_key_joins_midway_and_sees_what_the_agent_had(visit, sidecar, client, caller):
    with live_call(sidecar, caller=caller) as call:
        call.say("I am allergic to penicillin.")
        page = visit(key=client.create_key().key)
        expect(card(page, "Turn 1")).to_contain_text("I am allergic to penicillin.")
        expect(card(page, "Opening primer")).to_contain_text("The primer is empty.")
        call.end()


def test_browser_a_turn_joined_later_shows_the_primer_that_the_host_asked_for(visit, sidecar, say, caller):
    with live_call(sidecar, caller=caller) as call:
        call.send("get_primer", request_id=1, text=QUESTION)
        assert call.next("primer", request_id=1)["text"] == ""
        say(PHARMACY)
        call.say(QUESTION)
        expect(card(visit(), "Turn 1")).to_contain_text("The primer is empty.")
        call.end()


def test_browser_words_that_a_caller_takes_back_leave_every_card(visit, sidecar, say, caller):
    say(PHARMACY)
    page = visit()
    with live_call(sidecar, caller=caller) as call:
        expect(card(page, "Opening primer")).to_be_visible()
        call.say(QUESTION)
        expect(card(page, "Turn 1")).to_contain_text("Juniper")
        call.say("Forget what I said about Juniper Street.")
        expect(card(page, "Turn 1")).to_contain_text("This line was erased")
        expect(page.locator("#turns")).not_to_contain_text("Juniper")
        call.end()


def test_browser_words_are_never_shown_under_another_callers_name(visit, sidecar, client, caller):
    key = client.create_key(f"t{uuid4().hex}", "admin").key
    page = visit(key=key)
    name = page.get_by_role("searchbox", name="Caller")
    with live_call(sidecar, key, caller="bo") as call:
        call.say("The boiler is noisy.")
        page.get_by_role("button", name="Follow").click()
        expect(card(page, "Turn 1")).to_contain_text("boiler")
        expect(name).to_have_value("bo")
        call.send("identify", caller="cy")
        expect(page.locator("#in-progress")).to_contain_text("cy")
        expect(page.locator("#turns")).to_contain_text("No call in progress")
        call.end()
