"""Days and times: paired within a turn, and settled over the turns of a call."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from earmark_pipelines.dealings import Slot
from earmark_pipelines.language.clock import NOON, TimeMention
from earmark_pipelines.language.dates import DateMention
from earmark_pipelines.language.matter_words import phrase
from earmark_pipelines.language.pack import Pack, folded, packs

MOST_SLOTS = 6
LEAD_IN = 14  # characters before a day, in which "instead of" rules it out
OPENS, SERVES_LUNCH = 7 * 60, 11 * 60


def slots_of(text: str, days: Sequence[DateMention], times: Sequence[TimeMention], pack: Pack) -> tuple[Slot, ...]:
    slots: list[Slot] = []
    ruled_out: list[bool] = []
    mentions: list[DateMention | TimeMention] = [*days, *times]
    plain, end, cues = folded(text), 0, pack.matters.cues
    for mention in sorted(mentions, key=lambda each: each.start):
        new = Slot(mention.day) if isinstance(mention, DateMention) else Slot(None, mention.minutes, mention.half_known)
        not_then = bool(phrase(cues["not_then"]).search(plain, max(end, mention.start - LEAD_IN), mention.start))
        apart = not_then or phrase(cues["either"]).search(plain, end, mention.start)
        if slots and not apart and (slots[-1].day is None if new.day else slots[-1].minutes is None):
            slots[-1] = over(slots[-1], new)
        else:
            slots.append(new)
            ruled_out.append(not_then and len(slots) > 1)
        end = mention.end
    return tuple(slot for slot, out in zip(slots, ruled_out, strict=True) if not out)[-MOST_SLOTS:]


def over(old: Slot, new: Slot) -> Slot:
    """What is not said again stands. "Seven" after "7 pm" is still in the evening."""
    day = new.day or old.day
    if new.minutes is None or (not new.half_known and old.minutes is not None and old.minutes % NOON == new.minutes):
        return replace(old, day=day)
    return replace(new, day=day)


def agrees(one: Slot, other: Slot) -> bool:
    """In whatever both of them name."""
    same_time = one.minutes is None or other.minutes is None or one.minutes % NOON == other.minutes % NOON
    return same_time and (one.day is None or other.day is None or one.day == other.day)


def settled(slot: Slot, nouns: Collection[str]) -> Slot:
    """With no word on the half of the day, it is the one in which such a business is open."""
    if slot.minutes is None or slot.half_known:
        return slot
    meal = any(not pack.matters.meals.isdisjoint(nouns) for pack in packs().values())
    return Slot(slot.day, slot.minutes + NOON * (slot.minutes < (SERVES_LUNCH if meal else OPENS)))


def iso(slot: Slot) -> str | None:
    """Local time, with no offset: the clocks may change before the day comes."""
    if slot.day is None or slot.minutes is None:
        return slot.day.isoformat() if slot.day else None
    return f"{slot.day}T{slot.minutes // 60:02}:{slot.minutes % 60:02}"


def spoken(slot: Slot) -> str:
    return f"{slot.day:%A} {(iso(slot) or '').replace('T', ' ')}" if slot.day else ""
