"""Why tells what the agent got, and why the rest was left out."""

import re

from support.inspector_steps import expect, show, try_query
from support.socket_call import live_call


def test_browser_why_shows_a_shadow_calls_candidates_and_what_the_budget_cut(visit, client, say, caller):
    say("My pharmacy is the one next to the library.")
    with client.live(caller=caller, shadow=True, max_tokens=5) as call:
        call.transcript("caller", "Which pharmacy do I use?")
    page = visit()
    show(page, "Why")
    expect(page.locator("#primers")).to_contain_text("Shadow mode")
    page.locator(".explained > summary").click()
    cut = page.locator(".explained li", has_text="cut by the budget").first
    expect(cut).to_contain_text("library")
    expect(cut.locator(".scores meter").first).to_be_visible()


def test_browser_a_primer_is_shown_as_it_was_sent_whatever_is_believed_since(visit, sidecar, say, caller):
    say("I am allergic to penicillin.")
    with live_call(sidecar, caller=caller) as call:
        sent = call.say("Can I have antibiotics?")["text"]
        call.end()
    say("I'm not allergic to penicillin.")
    page = visit()
    show(page, "Why")
    assert "Is allergic to penicillin" in sent
    expect(page.locator(".explained .primer p")).to_have_text(sent.splitlines())
    expect(page.locator(".opening .primer p")).to_have_text(call.ready["primer"].splitlines())
    expect(page.locator("#primers")).not_to_contain_text(re.compile("no longer|not allergic"))


def test_browser_a_forgotten_facts_line_is_shown_as_erased(visit, sidecar, client, say, caller):
    say("I am allergic to penicillin.")
    with live_call(sidecar, caller=caller) as call:
        call.end()
    page = visit()
    show(page, "Why")
    expect(page.locator(".opening .primer")).to_contain_text("penicillin")
    client.forget(caller, memory_id=client.inspect(caller).facts[0].id)
    expect(page.locator(".opening .primer")).to_contain_text("This line was erased")
    assert "penicillin" not in page.content()


def test_browser_each_candidate_that_was_left_out_names_its_bar(visit, sidecar, say, caller):
    say("My pharmacy is the one next to the library.", "The boiler makes a banging noise at night.")
    with live_call(sidecar, caller=caller) as call:
        call.say("Which pharmacy do I use?")
        call.end()
    page = visit()
    show(page, "Why")
    try_query(page, "Which pharmacy do I use?")
    for place in ("#tried", ".explained"):
        boiler = page.locator(f"{place} li.untold", has_text="boiler").first
        expect(boiler).to_contain_text(re.compile(r"similarity is -?0\.\d+, and the bar is 0\.\d+"))
        assert page.locator(f"{place} li.untold").count() == page.locator(f"{place} .miss").count()


def test_browser_the_focus_stays_where_it_is_when_a_memory_arrives(visit, sidecar, say, caller):
    say("I am allergic to penicillin.")
    with live_call(sidecar, caller=caller) as call:
        call.say("Can I have antibiotics?")
        call.say("Is that tablet safe for me?")
        call.end()
    page = visit()
    show(page, "Why")
    first, second = page.locator(".explained").nth(0), page.locator(".explained").nth(1)
    second.locator("summary").first.click()
    first.locator("summary").first.click()
    for focused in (first.locator("summary").first, first.get_by_role("button", name="penicillin").first):
        focused.focus()
        drawn = focused.element_handle()
        say("The boiler is noisy.")
        drawn.wait_for_element_state("hidden")  # a redraw has taken its place
        expect(focused).to_be_focused()
