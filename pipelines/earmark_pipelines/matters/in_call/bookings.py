"""Appointments and orders: made, moved and cancelled."""

from collections.abc import Sequence
from dataclasses import replace

from earmark_pipelines.dealings import Dealing, Slot
from earmark_pipelines.language.matter_words import kinds_of, nouns_of, repairers, things_in
from earmark_pipelines.matters.docket import File
from earmark_pipelines.matters.in_call import troubles
from earmark_pipelines.matters.in_call.money import from_quote
from earmark_pipelines.matters.in_call.negotiation import Negotiation
from earmark_pipelines.matters.in_call.proceedings import EXPECTED, LIKELY, SURE, Proceedings, Provisional
from earmark_pipelines.matters.slots import over, settled, spoken
from earmark_pipelines.matters.views import TROUBLES
from earmark_pipelines.records import Turn

BOOKED = ("appointment", "order")
LATEST_NOUNS = 3  # of the call, which tell what was booked when the booking itself does not


def book(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    table = call.table
    table.propose(turn, dealing)
    slot, named_by = table.standing()
    nouns = nouns_of(dealing.nouns, *BOOKED, *TROUBLES) or nouns_of(table.nouns, *BOOKED, *TROUBLES)[-LATEST_NOUNS:]
    kinds = kinds_of(nouns)
    agreed = dealing.slots or table.accepted or "appointment" in kinds
    if not agreed and (kinds or call.problem or slot.minutes is None):
        slot = Slot()  # "it broke today" gives a ticket no day
    if slot == Slot() and "appointment" not in kinds:
        file = _raised(call, turn, dealing, kinds[-1] if kinds else None)
    elif file := _scheduled(call, turn, dealing, slot, nouns):
        file.cite(*named_by)
    if file:
        file.cite(turn)
        file.amounts = dealing.amounts or file.amounts
        file.add_references(dealing.references)
        call.focus = call.made = file
        call.table = Negotiation()


def _scheduled(call: Proceedings, turn: Turn, dealing: Dealing, slot: Slot, nouns: Sequence[str]) -> File | None:
    table, kinds = call.table, kinds_of(nouns)
    kind = "order" if "order" in kinds and "appointment" not in kinds else "appointment"
    file = call.docket.with_reference(dealing.references) or _rebooked(call, turn, slot, nouns)
    if file is None and not (slot.day or dealing.references or table.accepted):
        return None
    if file is None and not (repairers().isdisjoint(table.nouns) and set(TROUBLES).isdisjoint(kinds)):
        file = troubles.taken_up(call, turn)
    file = file or from_quote(call, kind) or call.docket.open(kind, turn.id)
    firm = turn.tool or dealing.references or table.accepted
    call.provisional = None if firm else Provisional(file, file.copy(), table, turn)
    named = things_in(nouns_of([*file.nouns, *nouns], kind)) or things_in(nouns_of(table.nouns, kind))[-1:]
    file.nouns |= dict.fromkeys([*nouns, *named])
    before = file.status, file.when
    moved = file.move_to(settled(over(file.when, slot), [*file.nouns, *table.nouns]))
    file.status, day = "booked", spoken(file.when)
    if before != (file.status, file.when):
        file.note(f"Moved to {day}" if moved else f"Booked for {day}" if day else "Booked", turn)
    return file


def settle(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    """Only the two turns after a provisional booking can undo it. Any later no is to something else."""
    booking, call.provisional = call.provisional, None
    if booking is None or turn.position != booking.said_in.position + 1 + booking.agreed:
        return
    answers = turn.speaker == "caller" and not (booking.agreed or dealing.slots or dealing.cues)
    declined = answers and dealing.chance("decline") >= SURE and "?" not in booking.said_in.text
    if declined or (booking.agreed and dealing.chance("refusal") >= LIKELY):
        call.docket.put_back(booking.file, booking.as_it_was)
        call.focus, call.made, call.table = None, None, booking.table
    elif answers and dealing.chance("accept") >= EXPECTED:
        call.provisional = replace(booking, agreed=True)


def _rebooked(call: Proceedings, turn: Turn, slot: Slot, nouns: Sequence[str]) -> File | None:
    """Within a call a second booking changes the first, and across calls it does not, unless the words say so."""
    cues = call.table.cues
    booked = [file for file in call.live(turn) if file.status == "booked" and (not nouns or file.answers_to(nouns))]
    another = "another" in cues and "move" not in cues
    same_day = next((file for file in booked if slot.day and file.when.day == slot.day), None)
    if same_day and (not another or over(same_day.when, slot) == same_day.when):
        return same_day
    if call.made in booked and not (another and slot != Slot()):
        return call.made
    return call.meant(booked) if "move" in cues or slot == Slot() else None


def _raised(call: Proceedings, turn: Turn, dealing: Dealing, kind: str | None) -> File | None:
    """A ticket, an order or the like, for which there is no day."""
    again = call.made if call.made and kind in (None, call.made.kind) else None
    if again and not (again.references and dealing.references):
        return again
    if known := call.docket.with_reference(dealing.references):
        return known
    file = troubles.taken_up(call, turn, kind) if kind != "order" and (kind or dealing.references) else None
    file = file or (from_quote(call, kind or "order") if call.table.accepted else None)
    if file is None and kind and (dealing.references or kind in kinds_of(dealing.nouns)):
        file = call.docket.open(kind, turn.id)
    if file:
        file.nouns |= dict.fromkeys(nouns_of(dealing.nouns, file.kind))
        file.note("Placed" if file.kind == "order" else "Raised", turn)
    return file


def cancel(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    # Beside a refund, the card is where it goes and the day is when it comes.
    own = nouns_of(dealing.nouns, *BOOKED, *TROUBLES, *["service"] * (not dealing.refund))
    nouns = own or nouns_of(call.table.nouns, *BOOKED, *TROUBLES, "service")[-1:]
    days = [slot.day for slot in dealing.slots if slot.day and slot.day != turn.said_at.date() and not dealing.refund]
    fitting = [
        file
        for file in call.live(turn, *BOOKED, *TROUBLES)
        if (file.answers_to(nouns) if nouns else file.status == "booked" or file is call.focus)
        and not (days and file.when.day and file.when.day not in days)
        and not (dealing.references and file.references)
    ]
    file = call.docket.with_reference(dealing.references) or call.meant(fitting)
    if file is None and call.focus and call.focus.status == "cancelled" and call.focus.answers_to(nouns):
        file = call.focus
    if file is None and nouns:
        file = call.docket.open(kinds_of(nouns)[0], turn.id)
        file.nouns, file.when = {nouns[0]: None}, Slot(days[0] if days else None)
    if file:
        only_the_visit = file.kind in TROUBLES and file.status == "booked" and not nouns_of(nouns, *TROUBLES)
        file.status = "open" if only_the_visit else "cancelled"
        file.add_references(dealing.references)
        file.note(f"Cancelled {spoken(file.when)}".strip(), turn)
        if only_the_visit:
            file.move_to(Slot())
        call.focus, call.table = file, Negotiation()
