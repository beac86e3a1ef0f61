"""Corrections and rulings take in full, once, and only in the present."""

import json

from support.inspector_steps import agree, correct, expect, row, rule_on, show, try_query
from support.socket_call import live_call


def test_browser_an_operator_settles_corrects_closes_exports_and_withdraws_consent(visit, client, say, caller):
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

    correct(page, "Leeds", "Lewes")
    expect(row(page, "Lives in Lewes")).to_be_visible()

    with page.expect_download() as download:
        control.get_by_role("button", name="Export").click()
    assert "Lewes" in [fact["value"] for fact in json.loads(download.value.path().read_bytes())["facts"]]
    expect(page.locator("#toast")).to_contain_text("Exported")
    control.get_by_role("button", name="Run sleep").click()
    expect(page.locator("#toast")).to_contain_text("Slept")
    control.get_by_role("switch", name="prosody").click()
    agree(page, "Turn off")
    expect(control.get_by_role("switch", name="prosody")).not_to_be_checked()
    assert not client.consent(caller).prosody


def test_browser_a_correction_also_ends_a_turn_that_restated_the_fact(visit, client, say, caller):
    say("I prefer morning appointments.", on="2025-03-01T10:00:00Z")
    say("I still prefer to be seen in the morning.", on="2025-04-01T10:00:00Z")
    page = visit()
    show(page, "List", "Why")
    try_query(page, "What time of day do I prefer to be seen?")
    expect(page.locator("#tried .primer")).to_contain_text("morning")
    correct(page, "Prefers morning appointments", "afternoon appointments")
    expect(page.locator("#toast")).to_contain_text("Corrected")
    expect(page.locator("#tried .primer")).to_contain_text("Prefers afternoon appointments")
    expect(page.locator("#tried .primer")).not_to_contain_text("I still prefer")
    assert "I still prefer" not in client.recall(caller, "Can I be seen next week?").primer


def test_browser_a_blank_or_unchanged_correction_changes_nothing(visit, client, say, caller):
    say("I live in York.")
    page = visit()
    show(page, "List")
    correct(page, "York", "  ")
    box = page.get_by_role("dialog").get_by_role("textbox")
    assert box.evaluate("box => box.validationMessage") == "Type the right value."
    box.fill("York ")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("nothing was changed")
    assert [fact.text for fact in client.inspect(caller).facts] == ["Lives in York"]


def test_browser_a_fact_keeps_the_day_it_was_said_and_a_typed_value_is_no_record(visit, client, say, caller):
    say("I live in York.", on="2025-03-01T10:00:00Z")
    page = visit()
    show(page, "List")
    correct(page, "York", "Lewes")
    expect(row(page, "Lives in Lewes")).to_contain_text("set by staff")
    expect(row(page, "Lives in Lewes")).not_to_contain_text("on record")
    expect(row(page, "Struck out")).to_contain_text("1 Mar 2025")
    assert "\n2025-03-01, ended 20" in client.recall(caller, "Do I live in York?").primer


def test_browser_settling_keeps_the_day_and_striking_one_side_confirms_nothing(visit, client, say, caller):
    say("I'm allergic to penicillin.", "I'm allergic to latex.", on="2025-03-01T10:00:00Z")
    for allergen in ("penicillin", "latex"):
        say(f"I think maybe I'm not allergic to {allergen}.", on="2025-03-02T10:00:00Z")
    page = visit()
    show(page, "List")
    rule_on(page, "Is allergic to penicillin", "This is right")
    agree(page, "Settle")
    expect(row(page, "Confirmed by an operator")).to_contain_text("1 Mar 2025")
    assert '2025-03-01, critical: "Is allergic to penicillin"' in client.recall(caller, "Hello.").primer
    page.locator("#detail").get_by_role("button", name="Close").click()
    denial = next(fact for fact in client.inspect(caller).facts if fact.negated and fact.value == "latex")
    rule_on(page, denial.text, "Strike out")
    expect(page.get_by_role("region", name="Will be believed")).to_contain_text("Is allergic to latex")
    agree(page, "Strike out")
    expect(row(page, "Is allergic to latex")).to_contain_text("What disputed it has ended")


def test_browser_the_past_shows_nothing_later_and_changes_nothing(visit, sidecar, say, caller):
    say("I will call you back about the scan.", speaker="agent", on="2025-03-01T10:00:00Z")
    say("I will send you the invoice.", speaker="agent", on="2025-03-20T10:00:00Z")
    with live_call(sidecar, caller=caller) as call:
        call.end()
    page = visit()
    show(page, "Control")
    control = page.locator("#control")
    expect(control).to_contain_text("invoice")
    page.get_by_label("Day").fill("3")
    expect(control).to_contain_text("As it stood on 4 Mar 2025")
    expect(control).to_contain_text("scan")
    expect(control).not_to_contain_text("invoice")
    expect(control.locator("button:not(.link), input")).to_have_count(0)
    show(page, "Why")
    expect(page.locator("#primers")).to_contain_text("No primers yet")


def test_browser_a_double_click_closes_one_promise_which_can_be_reopened(visit, client, say, caller):
    say("I will call you back about the scan.", "I will call you back about the invoice.", speaker="agent")
    page = visit()
    show(page, "Control")
    close, reopen = (page.get_by_role("button", name=f"{verb} promise") for verb in ("Close", "Reopen"))
    expect(close).to_have_count(2)
    close.first.click()
    expect(reopen).to_have_count(1)  # the other promise's button is now under the pointer
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    reopen.click()
    expect(page.locator("#toast")).to_contain_text("Reopened")
    assert [promise.status for promise in client.inspect(caller).promises] == ["open", "open"]
