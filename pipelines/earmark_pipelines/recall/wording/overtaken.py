"""Days and times that a caller asked for on the way to a booking, and that the booking has overtaken."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain

from earmark_pipelines.dealings import Slot
from earmark_pipelines.derived import Derived
from earmark_pipelines.language.clock import find_times
from earmark_pipelines.language.dates import find_dates
from earmark_pipelines.language.matter_words import cues_in, kinds_of
from earmark_pipelines.language.pack import Pack, language_of
from earmark_pipelines.matters.in_call.proceedings import EXPECTED
from earmark_pipelines.matters.slots import agrees
from earmark_pipelines.matters.views import Matter
from earmark_pipelines.recall.memories import Item, Recollection
from earmark_pipelines.records import Turn
from earmark_pipelines.words import content_terms

BARGAINING = ("request", "accept", "decline")
MOST_OTHER_WORDS = 3  # a turn with more has something else to tell


def overtaken(memories: Sequence[Recollection]) -> set[str]:
    """The ids of those that name another time than the bookings among them. An LLM repeats the caller's own."""
    matters = (memory.item for memory in memories if isinstance(memory.item, Matter))
    bookings = {matter: _slot(matter.when) for matter in matters if matter.when and matter.kind != "refund"}
    return {memory.id for memory in memories if (turn := _said_in(memory.item)) and _is_overtaken(turn, bookings)}


def _said_in(item: Item) -> Turn | None:
    if isinstance(item, Derived) and not isinstance(item, Matter) and len(item.turns) == 1:
        return item.turns[0]
    return item if isinstance(item, Turn) else None


def _is_overtaken(turn: Turn, bookings: dict[Matter, Slot]) -> bool:
    dealing = turn.reading.dealing if turn.reading else None
    if not (bookings and dealing and dealing.slots):
        return False
    if any(agrees(slot, booked) for slot in dealing.slots for booked in bookings.values()):
        return False
    pack = language_of(turn.text)
    rest = _without_times(turn, pack)
    if "bound" in cues_in(rest, pack):  # "not after three" holds for the next booking too
        return False
    bargains = sum(map(dealing.chance, BARGAINING)) >= EXPECTED
    return any(
        any(later.call_id == turn.call_id and later.position > turn.position for later in matter.turns)
        and {matter.kind, "appointment"}.issuperset(kinds_of(dealing.nouns))
        and (bargains or any(agrees(slot, _slot(old)) for slot in dealing.slots for old in matter.earlier))
        and len(content_terms(rest) - _terms_of(matter, dealing.nouns)) <= MOST_OTHER_WORDS
        for matter in bookings
    )


def _without_times(turn: Turn, pack: Pack) -> str:
    spans = [range(day.start, day.end) for day in find_dates(turn.text, turn.said_at, pack)]
    spans += [range(time.start, time.end) for time in find_times(turn.text, pack)]
    taken = set(chain(*spans))
    return "".join(character for at, character in enumerate(turn.text) if at not in taken)


def _terms_of(matter: Matter, nouns: Sequence[str]) -> set[str]:
    return content_terms(" ".join([*nouns, *(turn.text for turn in matter.turns if turn.speaker == "agent")]))


def _slot(when: str) -> Slot:
    moment = datetime.fromisoformat(when)
    return Slot(moment.date(), moment.hour * 60 + moment.minute if "T" in when else None)
