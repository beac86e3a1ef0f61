"""What time alone changes, and how long a failing webhook waits."""

from dataclasses import replace
from datetime import UTC, date, datetime

import orjson

from earmark.engine.feed import news
from earmark.engine.feed.sending import wait_after
from earmark.store.feed.telling import Look, Told
from earmark_pipelines.claims import Claim
from earmark_pipelines.factual import load_relations
from earmark_pipelines.matters.rulings import ruling

SAID = datetime.fromisoformat("2026-03-10T15:30:00-07:00")


def told_as_time_passes(claims):
    """Looks again just after each moment that it asks for."""
    look, now, told = Look([], claims, Told(), False, [], False), SAID, []
    while True:
        [found] = news.of_each([look], load_relations(), now)
        told += [
            (now.astimezone(SAID.tzinfo).day, item.type, orjson.loads(item.content)["status"]) for item in found.items
        ]
        if found.look_at is None:
            return told
        look, now = replace(look, told=found.told), datetime.fromtimestamp(found.look_at + 0.001, UTC)


def test_a_promise_is_due_once_when_its_day_begins_for_the_caller():
    promise = Claim(
        id="p", kind="promise", subject="agent", relation="call", value="ring", on=date(2026, 3, 13), said_at=SAID
    )
    assert told_as_time_passes([promise]) == [(10, "promise.changed", "open"), (13, "promise.due", "open")]


def test_a_booking_and_a_passing_fact_are_told_when_they_lapse():
    booking = ruling("r", "m", {"kind": "appointment", "when": "2026-03-12T09:00-07:00"}, SAID)
    cold = Claim(id="c", relation="ailment", value="a cold", said_at=SAID)
    assert told_as_time_passes([*booking, cold]) == [
        (10, "fact.changed", "active"),
        (10, "matter.changed", "booked"),
        (13, "matter.changed", "past"),
        (21, "fact.changed", "historical"),
    ]


def test_a_caller_who_cannot_be_folded_holds_up_nobody_else():
    looks = [
        Look([], ruling("r", "m", {"kind": "order", "when": when}, SAID), Told(), False, [], False)
        for when in ("?", "2026-04-01")
    ]
    broken, sound = news.of_each(looks, load_relations(), SAID)
    assert (broken.failure, broken.items, len(sound.items)) == ("ValueError", [], 1)


def test_waits_double_up_to_ten_minutes_and_a_receiver_may_ask_for_longer():
    for failures, longest in ((0, 1), (3, 8), (10, 600), (5000, 600)):
        assert 0.8 * longest <= wait_after(failures, 0) <= longest
    assert wait_after(0, 3000) == 3000
