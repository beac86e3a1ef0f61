"""Each view at its everyday work."""

import re

from support.inspector_steps import agree, expect, row, show

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b><script>window.ran=1</script>'
PIXELS = "document.querySelector('#plot canvas').toDataURL()"


def at_rest(page):
    expect(page.locator("#plot canvas")).to_have_attribute("aria-busy", "false")
    return page.evaluate(PIXELS)


def test_browser_a_revision_appears_and_the_scrubber_goes_back_to_the_old_belief(visit, say):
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


def test_browser_a_matter_shows_its_history_and_can_be_closed_and_a_call_shows_its_summary(visit, client, say, caller):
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


def test_browser_markup_in_a_callers_words_stays_text(visit, client, caller):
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
    page.get_by_role("table", name="episodes").get_by_role("button", name="My shoulder hurts").click()
    holds_it_as_text("#detail")
    page.locator("#detail").get_by_role("button", name="Forget").click()
    holds_it_as_text("#question")
    agree(page, "Cancel")
    page.get_by_role("searchbox", name="Caller").fill(caller)
    holds_it_as_text("#found")
    assert page.evaluate("window.ran") is None


def test_browser_the_comparison_is_plotted_and_a_bad_file_is_explained(visit):
    page = visit()
    show(page, "Comparison")
    page.locator("#compare-file").set_input_files({"name": "a.json", "mimeType": "text/json", "buffer": b"[{}]"})
    expect(page.locator("#comparison-result")).to_contain_text("not a LoCoMo file")
    page.get_by_role("button", name="Run on the built-in story").click()
    expect(page.locator(".figures tr", has_text="Full history")).to_contain_text("100%")
    expect(page.locator("#comparison-result circle")).to_have_count(4)
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator("#comparison-result svg")).to_have_attribute("viewBox", re.compile(r"0 0 3\d\d "))
