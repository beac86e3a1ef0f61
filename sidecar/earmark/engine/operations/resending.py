"""A `remember` for a call that is already known. Only its new turns go through intake, each after what it follows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import cast

from earmark.errors import EarmarkError
from earmark.store.calls.journal import OpenCall
from earmark_pipelines.intake.admission import Admission, Audit, Refusal
from earmark_pipelines.intake.exclusions import with_private, with_public
from earmark_pipelines.intake.so_far import SoFar, Unkept
from earmark_pipelines.records import HeardTurn, Turn, positional_id
from earmark_pipelines.redaction.recovery import findings_between
from earmark_pipelines.redaction.scan import PLACEHOLDER
from earmark_pipelines.words import normalised, plain_words

FINAL = ("off_the_record", "echo")  # the other reasons to leave a turn out can pass, with consent or a setting
Admit = Callable[[Sequence[Turn], SoFar], Admission]


def settled(turns: Sequence[Turn], found: OpenCall, forgotten: Collection[str]) -> dict[str, Refusal]:
    """Why each turn that has come before is not taken again."""
    stored, reasons = {turn.turn_id: turn for turn in found.turns}, dict[str, Refusal]()
    for at, turn in enumerate(turns, 1):
        if twin := stored.get(turn.turn_id):
            if turn.turn_id == positional_id(at) and not _is_the_same(turn, twin):
                message = f"That call_id already holds other words at turn {turn.turn_id}. Use a new call_id."
                raise EarmarkError("call_conflict", message, 409)
            reasons[turn.turn_id] = "duplicate"
        elif turn.turn_id in forgotten:
            reasons[turn.turn_id] = "forgotten"
        elif (why := found.call.left_out_because.get(turn.turn_id)) in FINAL:
            reasons[turn.turn_id] = cast(Refusal, why)
    return reasons


def admit_new(
    turns: Sequence[Turn], reasons: dict[str, Refusal], found: OpenCall, unkept: Unkept, admit: Admit
) -> Admission:
    """It has an audit for each of `turns`, in their order."""
    parts = [admit(run, so_far) for run, so_far in _runs(turns, reasons, found, unkept)]
    audits = {audit.turn_id: audit for part in parts for audit in part.audits}
    refused = [Audit(turn.turn_id, reasons.get(turn.turn_id, "duplicate")) for turn in turns]
    return Admission(
        added=[entry for part in parts for entry in part.added],
        reworded=[entry for part in parts for entry in part.reworded],
        erased=[each for part in parts for each in part.erased],
        audits=[audits.pop(refusal.turn_id, refusal) for refusal in refused],
        left_out=[each for part in parts for each in part.left_out],
        so_far=parts[-1].so_far,
    )


def _runs(
    turns: Sequence[Turn], reasons: dict[str, Refusal], found: OpenCall, unkept: Unkept
) -> Iterator[tuple[list[Turn], SoFar]]:
    """New turns before a stored one follow what the request has before them. The last run follows the whole call."""
    stored = {turn.turn_id: turn for turn in found.turns}
    seen, run, missing = SoFar(unkept=unkept), dict[str, Turn](), None
    for turn in turns:
        if twin := stored.get(turn.turn_id):
            if run:
                yield list(run.values()), _after(missing, seen)
            run, missing, seen = {}, None, seen.with_kept(twin)
            seen = seen if unkept.terms else with_public(seen, twin)
            if twin.id not in unkept.secrets:  # it came to another sidecar, or long ago
                seen = replace(seen, unkept=seen.unkept.with_secrets({twin.id: findings_between(turn.text, twin.text)}))
        elif (reason := reasons.get(turn.turn_id)) is None:
            run.setdefault(turn.turn_id, turn)
        elif reason != "echo":
            missing = missing if run else turn
            seen = with_private(seen, [turn]) if reason == "off_the_record" and not unkept.terms else seen
    yield (
        list(run.values()),
        _after(missing, SoFar.of(found.call, found.turns, replace(seen.unkept, reply=unkept.reply))),
    )


def _after(missing: Turn | None, so_far: SoFar) -> SoFar:
    position = max([so_far.gap_at, *(turn.position for turn in so_far.kept)])
    return so_far.with_left_out(replace(missing, position=position)) if missing else so_far


def _is_the_same(turn: HeardTurn, stored: HeardTurn) -> bool:
    """A turn with no id is known by its place, and then its words must agree too, as far as they were kept."""
    if turn.speaker != stored.speaker or not PLACEHOLDER.search(stored.text):
        return (turn.speaker, normalised("NFC", turn.text)) == (stored.speaker, stored.text)
    said = iter(plain_words(turn.text))
    return all(word in said for word in plain_words(stored.text))
