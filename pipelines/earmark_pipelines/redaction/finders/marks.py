"""Secrets that the analyser marked. It knows them by their meaning, so they need no cue."""

from collections.abc import Sequence

from earmark_pipelines.language.spans import Span as Mark
from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.finders.dictation import (
    SECRET_KINDS,
    category_of_code,
    in_code,
    is_measure,
    is_named_ordinary,
)
from earmark_pipelines.redaction.scan import Scan

ORDINARY = ("reference", "amount")
IF_ASKED_FOR, LIKELY, SURE = 0.3, 0.5, 0.9
_CATEGORIES = {"answer": "password", "birth": "date_of_birth", "postcode": "street_address"}
_LONGEST_ANSWER = 8  # tokens


def ordinary_tokens(scan: Scan, marks: Sequence[Mark]) -> frozenset[int]:
    """Those that are surely an order number or an amount, whatever their shape suggests."""
    return frozenset(at for mark in marks if mark.chance_of(*ORDINARY) >= SURE for at in _tokens(scan, mark))


def find_marked(scan: Scan, marks: Sequence[Mark], context: Context, *, only_sure: bool) -> None:
    for mark in marks:
        tokens, kind = _tokens(scan, mark), max(SECRET_KINDS, key=lambda kind: mark.kinds.get(kind, 0))
        if not tokens or scan.claimed.issuperset(tokens):
            continue
        if kind != "answer" and not any(in_code(scan, at) for at in tokens):
            continue
        if only_sure or is_named_ordinary(scan, tokens[0], context):
            needed = SURE
        else:
            needed = IF_ASKED_FOR if context.awaited_secrets() or context.security_question else LIKELY
        if mark.chance_of(*SECRET_KINDS) >= needed and _could_be(scan, tokens, kind):
            first, last = (tokens[0], tokens[-1]) if kind == "answer" else _whole(scan, tokens)
            scan.claim_over(first, last, _CATEGORIES.get(kind) or category_of_code(scan.value(first, last), context))


def _tokens(scan: Scan, mark: Mark) -> range:
    return range(scan.token_from(mark.start), scan.token_from(mark.end))


def _could_be(scan: Scan, tokens: range, kind: str) -> bool:
    if kind == "answer":
        return len(tokens) <= _LONGEST_ANSWER and any(scan.is_name(at) or at in scan.number_at for at in tokens)
    numbers = [scan.number_at[at] for at in tokens if at in scan.number_at]
    if kind == "birth":
        return not any(is_measure(scan, number) for number in numbers)
    return not (numbers and all(number.quantity for number in numbers)) and len(scan.value(*_whole(scan, tokens))) > 2


def _whole(scan: Scan, tokens: range) -> tuple[int, int]:
    """The analyser may mark only the middle of a string, and no piece must be left."""
    first, last = tokens[0], tokens[-1]
    while _goes_on(scan, first - 1, first):
        first -= 1
    while _goes_on(scan, last + 1, last + 1):
        last += 1
    return first, last


def _goes_on(scan: Scan, at: int, gap_before: int) -> bool:
    joined = not scan.starts_sentence(gap_before) and not scan.follows_placeholder(gap_before)
    return joined and scan.is_free(at) and in_code(scan, at)
