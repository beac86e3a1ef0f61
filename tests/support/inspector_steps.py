"""What staff do in the page."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def show(page, *tabs):
    for name in tabs:
        page.get_by_role("tab", name=name).click()


def row(page, text):
    return page.locator("#list table[aria-label=facts] tbody tr", has_text=text)


def agree(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def rule_on(page, fact, action):
    """From the list."""
    row(page, fact).get_by_role("button").click()
    page.locator("#detail").get_by_role("button", name=action).click()


def correct(page, fact, value):
    rule_on(page, fact, "Correct")
    page.get_by_role("dialog").get_by_role("textbox").fill(value)
    page.keyboard.press("Enter")


def try_query(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Enter")


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
