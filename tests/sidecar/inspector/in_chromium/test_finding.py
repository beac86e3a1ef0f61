"""Signing in, finding a caller, and sharing an address."""

from uuid import uuid4

import pytest

from earmark import Client
from support.inspector_steps import expect, row, show, sign_in
from support.socket_call import said

NAMES = ["+447700900123", "+14155550199", "José Núñez", "Smith & Sons", "Smith Brothers"]


@pytest.fixture(scope="module")
def key(sidecar):
    """Of a tenant that has only those callers."""
    with sidecar.client() as client:
        key = client.create_key(f"t{uuid4().hex}", "admin").key
    with Client(sidecar.url, key) as own:
        for name in NAMES:
            own.remember(name, said("I live in Leeds."), started_at="2025-03-01T10:00:00Z")
    return key


def has_opened(page, name):
    expect(page.get_by_role("searchbox", name="Caller")).to_have_value(name)
    expect(page.locator("#counts")).to_contain_text("from 1 call")


def test_browser_signing_in_and_finding_a_caller(visit, sidecar, say, caller):
    say("I live in Leeds.")
    page = visit(key=None)
    sign_in(page, "not-the-key")
    expect(page.locator("#sign-in-problem")).to_contain_text("does not know that key")
    sign_in(page, sidecar.key)
    page.get_by_role("searchbox", name="Caller").fill(caller[-12:].upper())
    page.get_by_role("button", name=caller).click()
    expect(page.locator("#counts")).to_have_text("2 memories from 1 call")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()


@pytest.mark.parametrize(
    ("written", "name"), [("+447700900123",) * 2, ("Smith & Sons",) * 2, ("Smith+%26+Sons", "Smith & Sons")]
)
def test_browser_an_address_survives_the_key_prompt_and_a_reload(visit, key, written, name):
    page = visit(key=None, fragment=f"caller={written}&view=list")
    sign_in(page, key)
    has_opened(page, name)
    show(page, "Control")
    page.get_by_label("Day").fill("1")
    expect(page.locator("#control")).to_contain_text("2 Mar 2025")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#toast")).to_contain_text("copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.url and key not in page.url
    page.reload()
    has_opened(page, name)
    expect(row(page, "Leeds")).to_be_visible()
    expect(page.locator("#control")).to_contain_text("2 Mar 2025")


def test_browser_enter_opens_the_one_match_however_it_is_written(visit, key):
    page = visit(key=key, caller="")
    box = page.get_by_role("searchbox", name="Caller")
    for typed, name in zip(["07700 900123", "415-555-0199", "jose", " sons "], NAMES, strict=False):
        box.fill(typed)
        page.keyboard.press("Enter")
        has_opened(page, name)
    box.fill("smith")
    page.keyboard.press("Enter")
    expect(page.locator("#found button")).to_have_text([*NAMES[3:], "Open as a new caller"])
    expect(page.locator("#found button").first).to_be_focused()


def test_browser_the_filter_ignores_stray_spaces_and_finds_relations(visit, say):
    say("I live in Leeds.", "I work at Aviva.")
    page = visit()
    show(page, "List")
    for typed, found in [("  lives  in leeds ", "Lives in Leeds"), ("employer", "Works at Aviva")]:
        page.get_by_label("Filter").fill(typed)
        expect(row(page, "").get_by_role("button")).to_have_text([found])


def test_browser_a_revoked_key_returns_to_the_prompt_and_a_curly_quote_is_a_wrong_key(
    visit, sidecar, client, say, caller
):
    say("I live in Leeds.")
    made = client.create_key()
    page = visit(key=made.key)
    show(page, "List")
    expect(row(page, "Leeds")).to_be_visible()
    client.revoke_key(made.id)
    expect(page.locator("#sign-in-problem")).to_contain_text("revoked")
    assert "Leeds" not in page.content()
    sign_in(page, f"\u201c{sidecar.key}\u201d")
    expect(page.locator("#sign-in-problem")).to_have_text("The sidecar does not know that key.")
    sign_in(page, sidecar.key)
    has_opened(page, caller)
