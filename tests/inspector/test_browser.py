"""The page, in headless Chromium, against a real sidecar."""

import json
import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b><script>window.ran=1</script>'
PIXELS = "document.querySelector('#plot canvas').toDataURL()"


def show(page, *tabs):
    for name in tabs:
        page.get_by_role("tab", name=name).click()


def row(page, text):
    return page.locator("#list table[aria-label=facts] tbody tr", has_text=text)


def agree(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def at_rest(page):
    expect(page.locator("#plot canvas")).to_have_attribute("aria-busy", "false")
    return page.evaluate(PIXELS)


def test_signing_in_and_finding_a_caller(visit, sidecar, say, caller):
    say("I live in Leeds.")
    page = visit(key=None)
    page.get_by_label("API key").fill("not-the-key")
    page.keyboard.press("Enter")
    expect(page.locator("#sign-in-problem")).to_contain_text("does not know that key")
    page.get_by_label("API key").fill(sidecar.key)
    page.keyboard.press("Enter")
    page.get_by_role("searchbox", name="Caller").fill(caller[-12:].upper())
    page.get_by_role("button", name=caller).click()
    expect(page.locator("#counts")).to_have_text("2 memories from 1 call")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_call_through_the_microphone(visit, client, caller):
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


def test_a_revision_appears_and_the_scrubber_goes_back_to_the_old_belief(visit, say):
    say("I live in Leeds.", on="2025-03-01T10:00:00Z")
    page = visit()
    expect(page.locator("#counts")).to_contain_text("from 1 call")
    before = at_rest(page)
    say("I moved to York.", on="2025-03-20T10:00:00Z")
    expect(page.locator("#counts")).to_contain_text("from 2 calls")
    assert at_rest(page) != before
    show(page, "List")
    expect(row(page, "Leeds")).to_contain_text("Replaced by York")

    page.get_by_label("Day").fill("18")
    expect(page.locator("#day")).to_have_text("19 Mar 2025")
    expect(row(page, "Lives in Leeds")).not_to_contain_text("historical")
    expect(row(page, "York")).to_have_count(0)
    page.get_by_label("Day").press("ArrowRight")
    expect(row(page, "Lives in York")).to_be_visible()


def test_a_matter_shows_its_history_and_can_be_closed_and_a_call_shows_its_summary(visit, client, say, caller):
    say("I would like someone to look at the roof.")
    client.create_matter(caller, "ticket", about="Slipped slates")
    page = visit()
    show(page, "Control")
    page.locator("#control").get_by_text("Summary", exact=True).click()
    expect(page.get_by_text("Called about: I would like someone")).to_be_visible()
    page.locator("#control").get_by_role("button", name="Mark resolved").click()
    expect(page.locator("#control")).to_contain_text("No matter is open")
    show(page, "List")
    page.locator("#list").get_by_role("button", name="Slipped slates").click()
    expect(page.locator("#detail")).to_contain_text("On record as resolved")


def test_forgetting_a_caller_asks_first(visit, client, say, caller):
    say("I live in Leeds.")
    page = visit()
    show(page, "List", "Why")
    page.get_by_label("Query").fill("Where do I live?")
    page.keyboard.press("Enter")
    expect(page.locator("#tried .primer")).to_contain_text("Leeds")
    show(page, "Control")
    page.get_by_role("button", name="Forget caller").click()
    agree(page, "Cancel")
    assert client.inspect(caller).facts
    page.get_by_role("button", name="Forget caller").click()
    agree(page, "Forget")
    expect(page.locator("#list")).to_contain_text("Nothing is remembered")
    assert not client.inspect(caller).calls
    assert "Leeds" not in page.content()


def test_an_erasure_lists_what_will_go_and_what_will_be_believed_and_gives_a_receipt(visit, client, say, caller):
    say("I live in Leeds.", on="2025-03-01T09:00:00Z")
    say("I live in York.", "I'm allergic to penicillin.", on="2025-03-01T15:30:00Z")
    page = visit()
    show(page, "List", "Control")
    page.locator("#control li", has_text="15:30").get_by_role("button", name="Forget call").click()
    dialog = page.get_by_role("dialog", name="15:30")
    going = dialog.get_by_role("region", name="Will be erased").get_by_role("listitem")
    expect(going).to_have_text(["critical Is allergic to penicillin", "Lives in York"])
    expect(dialog.get_by_role("region", name="Will be believed")).to_contain_text("Lives in Leeds (unconfirmed)")
    assert len(client.inspect(caller).calls) == 2
    agree(page, "Forget")
    receipt = page.get_by_role("dialog", name="Receipt")
    expect(receipt).to_contain_text("Erased 1 call, 2 memories, 2 whole turns or records.")
    expect(receipt.get_by_role("region", name="Now believed")).to_contain_text("Lives in Leeds (unconfirmed)")
    agree(page, "Done")
    assert [fact.text for fact in client.inspect(caller).facts] == ["Lives in Leeds (unconfirmed)"]

    memory = page.get_by_role("switch", name="memory")
    memory.click()
    expect(page.get_by_role("region", name="Will be erased")).to_contain_text("Leeds")
    agree(page, "Turn off")
    expect(receipt).to_contain_text("Erased 1 call, 1 memory")
    agree(page, "Done")
    expect(memory).not_to_be_checked()
    assert not client.inspect(caller).calls


def test_markup_in_a_callers_words_stays_text(visit, client, caller):
    name = f"{caller} {MARKUP}"
    client.remember(name, [{"speaker": "caller", "text": f"My shoulder hurts {MARKUP}", "name": MARKUP}], wait=True)
    page = visit(caller=name)

    def holds_it_as_text(selector):
        expect(page.locator(selector)).to_contain_text(MARKUP)
        assert page.locator("body b, body script, img[src=x]").count() == 0

    with client.live(caller=name) as call:
        holds_it_as_text("#source")
        expect(page.locator("#turns")).to_contain_text("Opening primer")
        call.transcript("caller", f"Is my shoulder better {MARKUP}")
        holds_it_as_text("#turns")
    show(page, "List", "Why")
    holds_it_as_text("#list")
    holds_it_as_text("#primers")
    page.locator("#list").get_by_role("button", name="My shoulder hurts").click()
    holds_it_as_text("#detail")
    page.locator("#detail").get_by_role("button", name="Forget").click()
    holds_it_as_text("#question")
    agree(page, "Cancel")
    page.get_by_role("searchbox", name="Caller").fill(caller)
    holds_it_as_text("#found")
    assert page.evaluate("window.ran") is None


def test_why_shows_a_shadow_calls_candidates_and_what_the_budget_cut(visit, client, say, caller):
    say("My pharmacy is the one next to the library.")
    with client.live(caller=caller, shadow=True, max_tokens=5) as call:
        call.transcript("caller", "Which pharmacy do I use?")
    page = visit()
    show(page, "Why")
    expect(page.locator("#primers")).to_contain_text("Shadow mode")
    page.locator(".explained summary").click()
    cut = page.locator(".explained li", has_text="cut by the budget").first
    expect(cut).to_contain_text("library")
    expect(cut.locator(".scores meter").first).to_be_visible()


def test_an_operator_settles_corrects_closes_exports_and_withdraws_consent(visit, client, say, caller):
    say("I'm allergic to penicillin.", "I live in Leeds.", on="2025-03-01T10:00:00Z")
    say("I think maybe I'm not allergic to penicillin.", on="2025-03-02T10:00:00Z")
    say("I will call you back on Friday.", speaker="agent")
    page = visit()
    show(page, "List", "Control")
    control = page.locator("#control")
    control.locator("li", has_text="Is allergic").get_by_role("button", name="This is right").click()
    agree(page, "Settle")
    expect(control).to_contain_text("Nothing is in dispute")
    control.get_by_role("button", name="Close promise").click()
    expect(control).to_contain_text("None is open")

    row(page, "Leeds").get_by_role("button").click()
    page.locator("#detail").get_by_role("button", name="Correct").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("Lewes")
    page.keyboard.press("Enter")
    expect(row(page, "Lives in Lewes")).to_be_visible()

    with page.expect_download() as download:
        control.get_by_role("button", name="Export").click()
    assert "Lewes" in [fact["value"] for fact in json.loads(download.value.path().read_bytes())["facts"]]
    control.get_by_role("button", name="Run sleep").click()
    expect(page.locator("#toast")).to_contain_text("Slept")
    control.get_by_role("switch", name="prosody").click()
    agree(page, "Turn off")
    expect(control.get_by_role("switch", name="prosody")).not_to_be_checked()
    assert not client.consent(caller).prosody


def test_the_replay_is_labelled_and_its_persona_marker_opens(visit):
    page = visit()
    page.clock.install()
    page.get_by_role("button", name="Replay a recorded call").click()
    expect(page.locator("#source")).to_contain_text("Replay.")
    expect(page.locator("#turns")).to_contain_text("Opening primer")
    page.clock.run_for(60_000)
    page.get_by_text("Shaped by the persona brain").first.click()
    expect(page.locator("details.persona[open] li")).to_contain_text("confirm first")


def test_the_comparison_is_plotted_and_a_bad_file_is_explained(visit):
    page = visit()
    show(page, "Comparison")
    page.locator("#compare-file").set_input_files({"name": "a.json", "mimeType": "text/json", "buffer": b"[{}]"})
    expect(page.locator("#comparison-result")).to_contain_text("not a LoCoMo file")
    page.get_by_role("button", name="Run on the built-in story").click()
    expect(page.locator(".figures tr", has_text="Full history")).to_contain_text("100%")
    expect(page.locator("#comparison-result circle")).to_have_count(4)
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator("#comparison-result svg")).to_have_attribute("viewBox", re.compile(r"0 0 3\d\d "))
