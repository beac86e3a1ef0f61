"""The change feed and its webhooks, on a real sidecar with SQLite and with PostgreSQL, and a real receiver."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from earmark import Client, EarmarkError
from earmark.wire import admin as admin_wire
from support.feeds import Admin, copy_from
from support.postgres import eventually
from support.receiver import Receiver
from support.socket_call import said
from support.waiting import metric
from tests.trust.commands import earmark

SOON = datetime.now(UTC).date() + timedelta(days=9)
BOOKING = {"speaker": "agent", "text": f"{SOON} 10:30, ref K41Z", "tool": {"name": "book_visit", "ok": True}}
CALL = [*said("I would like someone to look at the Thornycroft boiler."), BOOKING]


def refusal(ask):
    with pytest.raises(EarmarkError) as refused:
        ask()
    return refused.value


def types(events):
    return [event["type"] for event in events]


def test_the_feed_is_off_until_started_and_then_begins_with_all_that_is_remembered(admin):
    admin.put("ada", home="Leeds")
    admin.remember("ada", CALL, call_id="first")
    assert refusal(admin.changes).code == "feed_off"
    admin.feed("start")
    events = admin.events()
    assert copy_from(events) == admin.held("ada")
    assert events[0]["data"]["fact"]["value"] == "Leeds"
    assert events[-1]["data"]["summary"] == admin.summary("ada", "first").model_dump(mode="json")
    first = admin.changes(limit=1)
    assert (first.more, first.cursor) == (True, events[0]["cursor"])
    assert admin.events(first.cursor) == events[1:]
    admin.feed("stop")
    admin.feed("start")
    assert refusal(lambda: admin.changes(first.cursor)).code == "cursor_expired"


def test_only_what_changed_is_told_and_an_old_call_is_not_summarised_again(admin):
    admin.feed("start")
    admin.put("ada", home="Leeds", allergy="latex")
    admin.remember("ada", CALL)
    cursor = admin.events()[-1]["cursor"]
    admin.put("ada", home="Leeds", allergy="latex")
    admin.sleep("ada")
    assert admin.events(cursor) == []
    admin.put("ada", home="York")
    admin.amend_matter("ada", admin.inspect("ada").matters[0].id, status="cancelled")
    told = [(e["data"].get("fact") or e["data"]["matter"]) for e in admin.events(cursor)]
    assert [(each.get("value"), each["status"]) for each in told] == [
        ("Leeds", "historical"),
        ("York", "active"),
        (None, "cancelled"),
    ]


def test_nothing_of_a_live_call_is_told_until_it_ends_and_other_callers_go_on(admin):
    admin.feed("start")
    with admin.live(caller="ada", call_id="live") as call:
        call.transcript("caller", "Something is wrong with the Thornycroft boiler.")
        eventually(lambda: admin.inspect("ada").calls)
        admin.put("bo", home="York")
        assert [event["data"]["caller"] for event in eventually(admin.so_far)] == ["bo"]
        call.end(wait=True)
    assert admin.events()[-1]["data"]["id"] == "live"


def test_forgetting_a_fact_or_a_call_takes_its_words_from_retained_events_and_keeps_the_rest(admin):
    admin.feed("start")
    admin.put("ada", home="Leeds", allergy="latex")
    admin.remember("ada", CALL, call_id="first")
    before = admin.events()
    leeds, latex = before[:2]
    admin.forget("ada", memory_id=leeds["data"]["id"])
    admin.forget("ada", call_id="first")
    assert "Leeds" not in admin.changes().model_dump_json()
    after = admin.events()
    assert [word for word in ("Leeds", "Thornycroft", "K41Z") if word in json.dumps(after)] == []
    assert after[0] == latex
    assert (
        copy_from(before + admin.events(before[-1]["cursor"]))
        == admin.held("ada")
        == {("ada", latex["data"]["id"]): "Is allergic to latex"}
    )


def test_an_erasure_in_a_live_call_does_not_hold_up_the_feed_or_lose_an_event(admin):
    admin.feed("start")
    admin.put("ada", home="Leeds", allergy="latex", plan="Gold")
    leeds = admin.events()[0]["data"]["id"]
    with admin.live(caller="ada") as call:
        admin.put("ada", plan="Silver")
        admin.forget("ada", memory_id=leeds)
        assert [event["data"]["fact"]["value"] for event in admin.so_far()] == ["latex"]
        call.end(wait=True)
    assert copy_from(admin.events()) == admin.held("ada")


def test_a_forgotten_callers_queued_events_are_never_sent(admin, receiver):
    receiver.answer = (503, {})
    made = admin.subscribe(receiver)
    admin.put("ada", home="Leeds")
    eventually(lambda: admin.state_of(made).failures)
    admin.forget("ada")
    admin.put("ada", home="York")
    receiver.answer = (204, {})
    admin.webhook("resume", made)
    eventually(lambda: len(receiver.events) == 2)
    assert receiver.events[0]["data"] == {"caller": "ada", "reason": "forgotten"}
    assert receiver.events[1]["data"]["fact"]["value"] == "York"


def test_a_merge_a_move_and_a_withdrawal_of_consent_each_reach_the_copy(admin):
    admin.feed("start")
    for name in ("ada", "mobile", "cy"):
        admin.put(name, allergy=f"{name}-nuts")
    admin.remember("wrong", CALL, call_id="first")
    before = admin.events()
    admin.ask("merge", admin_wire.Moved, admin_wire.MergeCallers, caller="mobile", into="ada")
    admin.ask("move", admin_wire.Moved, admin_wire.MoveCall, call_id="first", to="ada")
    admin.consent("cy", memory=False)
    eventually(lambda: types(admin.events()).count("caller.forgotten") == 3)
    later = admin.events(before[-1]["cursor"])
    reasons = {e["data"]["caller"]: e["data"]["reason"] for e in later if e["type"] == "caller.forgotten"}
    assert reasons == {"mobile": "merged", "wrong": "nothing_left", "cy": "no_consent"}
    assert copy_from(before + later) == admin.held("ada")
    assert "cy-nuts" not in json.dumps(admin.events())


@pytest.mark.parametrize("relents", [False, True])
def test_a_withdrawal_of_consent_in_a_live_call_reaches_the_copy(admin, relents):
    admin.feed("start")
    admin.put("ada", allergy="latex")
    before = admin.events()
    with admin.live(caller="ada") as call:
        admin.consent("ada", memory=False)
        assert admin.so_far() == []
        if relents:
            admin.consent("ada", memory=True)
            admin.put("ada", home="York")
        call.end(wait=True)
    later = admin.events(before[-1]["cursor"])
    assert copy_from(before + later) == admin.held("ada")
    assert [event["data"].get("reason") for event in later] == ([None, None] if relents else ["no_consent"])


def test_a_webhook_gets_the_feeds_own_events_in_order_over_tls_and_only_its_types(admin, receiver, private_ca):
    with Receiver(tls=private_ca.server) as secure:
        admin.subscribe(secure)
        made = admin.subscribe(receiver, types=["matter.changed"])
        admin.put("ada", home="Leeds")
        admin.remember("ada", CALL)
        events = admin.events()
        eventually(lambda: not any(each.behind for each in admin.feed().webhooks))
        assert secure.events == events
        assert [headers["webhook-id"] for headers, _ in secure.requests] == [event["id"] for event in events]
    assert types(receiver.events) == ["matter.changed"]
    assert made.secret not in admin.feed().model_dump_json()


def test_a_retry_has_the_same_id_and_body_and_retry_after_is_obeyed_and_an_event_can_be_skipped(admin, receiver):
    receiver.answer = (307, {"location": receiver.url + "/moved"})
    made = admin.subscribe(receiver)
    assert refusal(lambda: admin.webhook("resume", made, skip=True)).code == "not_failing"
    admin.put("ada", home="Leeds", allergy="latex")
    eventually(lambda: "Redirects are not followed" in (admin.state_of(made).trouble or ""))
    receiver.answer = (429, {"retry-after": "3000"})
    eventually(lambda: "429" in admin.state_of(made).trouble)
    assert admin.state_of(made).retry_at > datetime.now(UTC) + timedelta(seconds=2000)
    assert len({(headers["webhook-id"], body) for headers, body in receiver.requests}) == 1
    receiver.answer = (204, {})
    admin.webhook("resume", made, skip=True)
    assert [event["data"]["fact"]["value"] for event in eventually(lambda: receiver.events)] == ["latex"]


def test_gone_stops_a_webhook_and_after_a_rotation_both_secrets_verify(admin, receiver):
    receiver.answer = (410, {})
    made = admin.subscribe(receiver)
    admin.put("ada", home="Leeds")
    eventually(lambda: admin.state_of(made).state == "stopped")
    new = admin.webhook("rotate", made)
    receiver.answer = (204, {})
    admin.webhook("resume", made)
    eventually(lambda: receiver.events)
    headers, body = receiver.requests[-1]
    assert new.secret != made.secret
    assert Webhook(new.secret).verify(body, headers) == receiver.events[0]
    assert admin.webhook("remove", made).webhooks == []


def test_a_full_feed_says_so_and_loses_nothing_and_never_delays_a_forget(small, admin, receiver):
    receiver.answer = (503, {"retry-after": "3000"})  # a retry would pass the forgotten event, and so make room
    made, names = admin.subscribe(receiver), [f"caller-{n}" for n in range(45)]
    start = admin.feed().cursor
    for name in names:
        admin.put(name, home="Leeds")
    eventually(lambda: metric(small, "feeds_full") and admin.state_of(made).failures)
    status = admin.feed()
    assert (status.full, status.events, status.waiting) == (True, 30, 15)
    assert "is full" in small.log.read_text()
    assert "It is full" in earmark("feed", "status", "--url", small.url, status=1, EARMARK_API_KEY=admin.key)
    admin.forget(names[0])
    eventually(lambda: admin.feed().events == 31)
    receiver.answer = (204, {})
    admin.webhook("resume", made)
    eventually(lambda: len(receiver.events) == 45)
    assert copy_from(receiver.events) == admin.held(*names)
    assert refusal(lambda: admin.changes(start)).status == 410


def test_only_an_admin_sets_an_address_and_only_the_operator_opens_a_private_one(small, admin, receiver):
    with Admin(small, admin.create_key().key) as agent:
        asks = (agent.changes, agent.feed, lambda: agent.add_webhook(receiver.url))
        assert {refusal(ask).status for ask in asks} == {403}
    unlisted = refusal(lambda: admin.add_webhook(receiver.url.replace("127.0.0.1", "localhost")))
    assert (unlisted.code, "feed.private_hosts" in unlisted.message) == ("bad_address", True)
    assert refusal(lambda: admin.add_webhook(receiver.url.replace("http", "ftp"))).status == 422
    made = admin.subscribe(receiver)
    with Admin(small) as other:
        other.feed("start")
        other.put("ada", home="York")
        assert refusal(lambda: other.webhook("remove", made)).status == 404
        assert len(other.events()) == 1
    assert admin.events() == receiver.requests == []


def test_the_commands_add_a_webhook_read_the_feed_and_tell_it_again(small, admin, receiver):
    def run(*arguments):
        return earmark(*arguments, "--url", small.url, EARMARK_API_KEY=admin.key)

    receiver.trust(run("webhooks", "add", receiver.url, "--type", "fact.changed").strip())
    admin.put("ada", home="Leeds")
    eventually(lambda: receiver.events)
    assert [json.loads(line) for line in run("feed", "read").splitlines()] == receiver.events
    assert json.loads(run("webhooks", "list", "--json"))["webhooks"][0]["url"] == receiver.url
    run("feed", "retell")
    first, again = eventually(lambda: len(receiver.events) == 2 and receiver.events)
    assert (again["data"], again["id"] == first["id"]) == (first["data"], False)
    assert "off" in run("feed", "stop")
    with Client(small.url, admin.key) as client:
        assert refusal(client.changes).code == "feed_off"
