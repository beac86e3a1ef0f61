"""What staff did outlives a crash, and a comparison's scratch caller does not."""

import pytest

from support.inspector_steps import agree, correct, expect, row, rule_on, show
from support.sidecar import SidecarProcess
from support.socket_call import live_call, said
from support.waiting import count, wait_until


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    settings = {"EARMARK_RETENTION__DAYS": "30", "EARMARK_LIMITS__BODY_MB": "1"}
    with SidecarProcess(tmp_path_factory.mktemp("restarted"), **settings) as running:
        yield running


def test_browser_sleep_lists_what_retention_will_delete(visit, own, caller):
    with own.client() as client:
        client.remember(caller, said("I work at Aviva."), started_at="2025-03-01T10:00:00Z")
    page = visit(of=own)
    show(page, "Control")
    page.get_by_role("button", name="Run sleep").click()
    expect(page.get_by_role("region", name="Will be erased")).to_contain_text("Works at Aviva")
    agree(page, "Run sleep")
    expect(page.locator("#toast")).to_contain_text("1 turn deleted")


def test_browser_a_crash_keeps_corrections_rulings_and_erasures_and_no_scratch_caller(visit, own, caller):
    with own.client() as client:
        client.remember(caller, said("I live in Leeds.", "I'm allergic to latex.", "I'm allergic to penicillin."))
        client.remember(caller, said("I think maybe I'm not allergic to penicillin."))
        client.remember(caller, said("A: I will call you back on Friday."))
    with live_call(own, caller=caller) as call:
        call.end()
    assert "latex" in call.ready["primer"]
    page = visit(of=own)
    show(page, "List", "Control")
    control = page.locator("#control")
    control.locator("li", has_text="Is allergic").get_by_role("button", name="This is right").click()
    agree(page, "Settle")
    expect(control).to_contain_text("Nothing is in dispute")
    control.get_by_role("button", name="Close promise").click()
    expect(control).to_contain_text("None is open")
    rule_on(page, "latex", "Forget")
    agree(page, "Forget")
    agree(page, "Done")
    correct(page, "Leeds", "Lewes")
    expect(row(page, "Lives in Lewes")).to_be_visible()

    show(page, "Comparison")
    result = page.locator("#comparison-result")
    large = {"name": "a.json", "mimeType": "text/json", "buffer": b'["' + b"a" * 2**20 + b'"]'}
    page.locator("#compare-file").set_input_files(large)
    expect(result).to_contain_text("over limits.body_mb")
    callers = count(own, "callers")
    page.get_by_role("button", name="Run on the built-in story").click()
    wait_until(lambda: count(own, "callers") > callers)
    own.kill()
    expect(result).to_contain_text("The connection to the sidecar was lost")
    assert count(own, "callers") == callers + 1
    own.start()
    wait_until(lambda: count(own, "callers") == callers)

    page.reload()
    show(page, "List")
    expect(row(page, "Lives in Lewes")).to_contain_text("set by staff")
    expect(row(page, "Leeds")).to_contain_text("Struck out")
    expect(row(page, "Confirmed by an operator")).to_contain_text("Is allergic to penicillin")
    expect(control.get_by_role("button", name="Reopen promise")).to_be_visible()
    show(page, "Why")
    expect(page.locator(".opening .primer")).to_contain_text("This line was erased")
    expect(page.locator(".opening .primer")).to_contain_text("penicillin (unconfirmed)")
    assert "latex" not in page.content()
