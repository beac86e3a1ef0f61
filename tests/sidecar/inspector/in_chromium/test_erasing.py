"""No erasure without a list before it and a receipt after."""

from support.inspector_steps import agree, expect, show, try_query


def test_browser_forgetting_a_caller_asks_first(visit, client, say, caller):
    say("I live in Leeds.")
    page = visit()
    show(page, "List", "Why")
    try_query(page, "Where do I live?")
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


def test_browser_an_erasure_lists_what_will_go_and_what_will_be_believed_and_gives_a_receipt(
    visit, client, say, caller
):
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


def test_browser_it_asks_again_if_more_would_go_than_it_listed(visit, client, say, caller):
    say("I live in Leeds.")
    page = visit()
    show(page, "Control")
    page.get_by_role("button", name="Forget caller").dblclick()
    expect(page.get_by_role("region", name="Will be erased")).to_contain_text("Leeds")
    say("I'm allergic to penicillin.")
    agree(page, "Forget")
    expect(page.get_by_role("region", name="Will be erased")).to_contain_text("penicillin")
    assert len(client.inspect(caller).facts) == 2


def test_browser_turning_off_a_signal_lists_the_turns_that_lose_it(visit, client, caller):
    on_screen = {"speaker": "caller", "text": "I live in Leeds.", "screen": {"app": "forms", "interaction": "editing"}}
    client.remember(caller, [on_screen, {"speaker": "caller", "text": "The boiler is noisy."}], wait=True)
    page = visit()
    show(page, "Control")
    page.get_by_role("switch", name="screen").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["I live in Leeds."])
    agree(page, "Turn off")
    expect(page.locator("#toast")).to_contain_text("Erased the screen context of 1 turn")
    assert client.inspect(caller).calls[0].turns[0].screen is None
