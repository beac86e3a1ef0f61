"""Refunds and quotes."""

from earmark_pipelines.dealings import Dealing, Slot
from earmark_pipelines.matters.docket import File
from earmark_pipelines.matters.in_call.proceedings import Proceedings, only
from earmark_pipelines.matters.slots import spoken
from earmark_pipelines.matters.wording import gist, sentence_with
from earmark_pipelines.records import Turn


def refund(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    """It is open until the money has had time to arrive."""
    known = [*filter(None, [call.about("refund")]), *call.live(turn, "refund")]
    file = next((each for each in known if not dealing.amounts or each.amounts in ((), dealing.amounts)), None)
    file = file or call.docket.open("refund", turn.id)
    if call.problem and not file.about:
        file.about = gist(call.problem.text)
        file.cite(call.problem)
    due = max((slot.day for slot in dealing.slots if slot.day and slot.day > turn.said_at.date()), default=None)
    if due:
        file.move_to(Slot(due))
    file.status = "open" if due or dealing.refund == "promised" else "resolved"
    file.amounts = dealing.amounts or file.amounts
    file.add_references(each for each in dealing.references if not call.docket.with_reference([each]))
    done = " ".join(["To be refunded" if dealing.refund == "promised" else "Refunded", *file.amounts])
    file.note(f"{done}, due by {spoken(file.when)}" if due else done, turn)
    call.focus, call.problem = file, None


def receive_refund(call: Proceedings, turn: Turn) -> None:
    if file := only(call.live(turn, "refund")):
        file.status = "resolved"
        file.note("Received", turn)


def quote(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    """The agent's own sentence is kept, since a price comes with conditions."""
    call.focus = file = call.about("quote") or call.docket.open("quote", turn.id)
    file.status, file.amounts, file.about = "open", dealing.amounts, sentence_with(turn.text, dealing.amounts[0])
    file.note(f"Quoted {', '.join(file.amounts)}", turn)


def answer_quote(call: Proceedings, turn: Turn) -> None:
    file, table = call.about("quote"), call.table
    if file and file.status == "open" and (table.accepted or table.turned_down):
        file.status = "cancelled" if table.turned_down else "open"
        file.note("Turned down" if table.turned_down else "Accepted", turn)


def from_quote(call: Proceedings, kind: str) -> File | None:
    """A quote that is taken up becomes what it was for."""
    file = call.about("quote")
    if file is None or file.status != "open":
        return None
    file.kind, file.about = kind, None
    return file
