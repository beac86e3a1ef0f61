"""Faults, claims and complaints. What a caller reports is a matter once the business takes it up."""

from earmark_pipelines.dealings import Dealing, Slot
from earmark_pipelines.language.matter_words import kinds_of, topic_terms
from earmark_pipelines.matters.docket import File
from earmark_pipelines.matters.in_call.proceedings import EXPECTED, LIKELY, SURE, Proceedings, only
from earmark_pipelines.matters.views import LIVE, TROUBLES, Attempt
from earmark_pipelines.matters.wording import gist, step_in
from earmark_pipelines.records import HeardTurn, Turn


def hear_caller(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    result = max("no_luck", "worked", key=dealing.chance)
    # "Still nothing" is also the problem over again.
    answered = dealing.chance(result) + (dealing.chance("problem") if result == "no_luck" else 0)
    if call.advice and answered >= EXPECTED and (file := taken_up(call, call.advice)):
        _tried(file, call.advice, turn, worked=result == "worked")
        call.advice = None
        return
    if not call.focus and max(map(dealing.chance, ("problem", "follow_up", result))) >= LIKELY:
        call.focus = _called_about(call, turn, dealing, result)
    if (file := call.about(*TROUBLES)) and dealing.chance(result) >= SURE:
        if result == "no_luck":
            _reopen(file, turn)
        elif file.status == "open":
            _close(file, turn)
    elif dealing.chance("problem") >= LIKELY and not call.problem:
        call.problem = turn


def take_up(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    """A reference or a promise shows that the business has it in hand."""
    promised = any(claim.kind == "promise" and claim.state == "holds" for claim in turn.claims)
    if not (dealing.references or (promised and call.problem)):
        return
    if file := (taken_up(call, turn) if call.problem else None) or call.focus:
        file.cite(turn)
        if new := [each for each in dealing.references if not call.docket.with_reference([each])]:
            file.add_references(new)
            file.note(f"Reference {', '.join(new)}", turn)


def taken_up(call: Proceedings, turn: HeardTurn, kind: str | None = None) -> File | None:
    """The one that the call is about, which the agent's `turn` opens if the caller has reported one."""
    problem, call.problem = call.problem, None
    if file := call.about(*TROUBLES):
        if problem:
            _reopen(file, problem)
        return file
    if problem:
        kind = kind or next((kind for kind in kinds_of(call.table.nouns) if kind in TROUBLES), "ticket")
        call.focus = file = call.docket.open(kind, turn.id)
        file.about = gist(problem.text)
        file.note("Reported", problem)
    return file


def resolve(call: Proceedings, turn: Turn, dealing: Dealing) -> None:
    """The call has to show which, since "all sorted" may be said of anything: even of raising the ticket."""
    named = [file for file in call.live(turn, *TROUBLES, "order") if file.answers_to(dealing.nouns)]
    file = call.about(*TROUBLES, "order") or only(named)
    if file and file.status in LIVE and (file is not call.made or (file in named and file.status == "open")):
        _close(file, turn)
    call.problem = None


def _called_about(call: Proceedings, turn: Turn, dealing: Dealing, result: str) -> File | None:
    said, latest = topic_terms(turn.text), call.docket.latest()
    if alike := [file for file in latest if file.kind != "quote" and said & topic_terms(file.about or "")]:
        return alike[0]
    if dealing.nouns:
        return only([file for file in call.live(turn) if file.answers_to(dealing.nouns)])
    if dealing.chance(result) >= LIKELY:
        return only([file for file in latest if file.kind in TROUBLES and file.status in LIVE])
    return only(call.live(turn)) if dealing.chance("follow_up") >= LIKELY and not said else None


def _tried(file: File, advice: Turn, result: Turn, *, worked: bool) -> None:
    step = step_in(advice.text)
    file.tried = [*(each for each in file.tried if each.step != step), Attempt(step, worked)]
    file.cite(advice)
    if worked and file.status_at(result.said_at) != "booked":  # the visit stands until it is cancelled
        file.status = "resolved"
    elif not worked:
        _make_live(file, result)
    file.note(f"Tried: {step} ({'it worked' if worked else 'no luck'})", result)


def _close(file: File, turn: Turn) -> None:
    file.status = "resolved"
    file.note("Resolved", turn)


def _reopen(file: File, turn: Turn) -> None:
    _make_live(file, turn)
    file.note("Still a problem", turn)


def _make_live(file: File, turn: HeardTurn) -> None:
    if file.status_at(turn.said_at) not in LIVE:
        file.status = "open"
        file.move_to(Slot())
