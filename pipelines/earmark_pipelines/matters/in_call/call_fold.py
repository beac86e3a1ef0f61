"""One turn, applied to the caller's matters. Only the business can make one, and doubt makes none."""

from earmark_pipelines.dealings import Dealing
from earmark_pipelines.language.matter_words import kinds_of
from earmark_pipelines.matters.in_call import bookings, money, troubles
from earmark_pipelines.matters.in_call.proceedings import EXPECTED, LIKELY, Proceedings
from earmark_pipelines.records import Turn


def hear(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    bookings.settle(call, turn, dealing)
    call.table.mention(dealing)
    call.focus = call.docket.with_reference(dealing.references) or call.focus
    (_caller if turn.speaker == "caller" else _agent)(call, turn, dealing)


def _caller(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    table = call.table
    if table.offered:
        table.offered = False
        table.turned_down = dealing.chance("decline") >= max(LIKELY, dealing.chance("accept"))
        table.accepted = not table.turned_down and dealing.chance("accept") >= EXPECTED
        money.answer_quote(call, turn)
    table.propose(turn, dealing)
    troubles.hear_caller(call, turn, dealing)
    if dealing.refund == "paid":
        money.receive_refund(call, turn)


def _agent(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    table, act = call.table, _act(call, dealing)
    if act == "booking":
        bookings.book(call, turn, dealing)
    elif act == "cancellation":
        bookings.cancel(call, turn, dealing)
    elif act == "advice":
        call.advice = turn
    elif act == "refusal" and not dealing.slots and dealing.chance("offer") < EXPECTED:
        table.offered, table.accepted, table.turned_down = False, False, True
    elif act in ("offer", "refusal") or any(slot.minutes is not None for slot in dealing.slots):
        table.propose(turn, dealing)
        table.offered, table.accepted, table.turned_down = True, False, act == "refusal"

    settles = act == "resolution"
    if (settles and "refund" in kinds_of(dealing.nouns)) or (dealing.refund and (settles or dealing.amounts)):
        money.refund(call, turn, dealing)
    elif settles:
        troubles.resolve(call, turn, dealing)
    elif act == "offer" and dealing.amounts:
        money.quote(call, turn, dealing)
    elif act not in ("booking", "cancellation"):
        troubles.take_up(call, turn, dealing)


def _act(call: Proceedings, dealing: Dealing) -> str | None:
    act = max(dealing.acts, key=dealing.chance, default="")
    expected = (act in ("booking", "refusal") and call.table.accepted) or (act == "advice" and call.problem)
    return act if dealing.chance(act) >= (EXPECTED if expected else LIKELY) else None
