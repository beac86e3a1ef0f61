"""Dates of birth, and IP addresses said aloud: two kinds of number with words in the middle."""

import re
from itertools import pairwise

from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.numbers import Number
from earmark_pipelines.redaction.scan import Scan

_BIRTH = "date_of_birth"
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE_GAP = re.compile(r"[ ,./'-]{0,3}")
_LONGEST_DATE = 16  # tokens
_LONGEST_NAME = 4
_ADULTS_YEAR = re.compile(r"(?:19\d|200|[3-9])\d$")


def find_birth_dates(scan: Scan, context: Context) -> None:
    """Only a cue, or a name just before it, tells a birth date from an appointment."""
    if not context.expects(_BIRTH) and not any(cue.topic == _BIRTH for cue in scan.cues):
        _claim_after_a_name(scan)
        return
    at, previous, year = 0, None, None
    while at < len(scan.tokens):
        if not _in_date(scan, at):
            at += 1
            continue
        last = _date_end(scan, at)
        corrects = previous is not None and at - previous <= 6 and scan.only_glue(previous + 1, at)
        # "He was born in 2015, and we married on 4 June"
        moved_on = year is not None and _new_clause(scan, year, at)
        if _is_birth_date(scan, at, last, context, answered=moved_on or (previous is not None and not corrects)):
            scan.claim(at, last, _BIRTH)
            previous = last
        elif scan.word(at - 2) in scan.words.births:
            year = last
        at = last + 1


def _claim_after_a_name(scan: Scan) -> None:
    """As a pharmacy's callers open: "This is Ida Marsh, 14/02/1958"."""
    all_lower_case = scan.text.islower()
    for found in scan.words.introduction.finditer(scan.folded) if scan.numbers else ():
        name = first = scan.token_from(found.end())
        while first - name < _LONGEST_NAME and scan.is_name(first) and not _in_date(scan, first):
            first += 1
        surname = first - 1
        first += "," in scan.gap(first) and scan.word(first) in scan.words.date_joiners - {"on", "in", "en"}
        if surname <= name or not _in_date(scan, first):
            continue
        last = _date_end(scan, first)
        digits = _digits(scan, first, last)
        month = any(scan.word(at) in scan.words.months for at in range(first, last + 1))
        groups = sum(len(number.groups) for number in _numbers(scan, first, last))
        whole = (month and len(digits) > 2) or (groups >= 3 and 4 <= len(digits) <= 8)
        if whole and _ADULTS_YEAR.search(digits) and (scan.written(surname).istitle() or all_lower_case):
            scan.claim(first, last, _BIRTH)


def _new_clause(scan: Scan, after: int, at: int) -> bool:
    between = range(max(after + 1, at - _LONGEST_DATE), at)
    named_again = any(cue.topic == _BIRTH and cue.first > after for cue in scan.cues_before(at))
    return not named_again and any(scan.word(word) in scan.words.relatives for word in between)


def _numbers(scan: Scan, first: int, last: int) -> list[Number]:
    return [number for at in range(first, last + 1) if (number := scan.number_at.get(at)) and number.first == at]


def _digits(scan: Scan, first: int, last: int) -> str:
    return "".join(number.digits for number in _numbers(scan, first, last))


def _in_date(scan: Scan, at: int) -> bool:
    if not scan.is_free(at):
        return False
    if number := scan.number_at.get(at):
        return len(number.digits) <= 8 and scan.word(number.last + 1) not in scan.words.units - {"second"}
    return scan.word(at) in scan.words.months or scan.word(at) in scan.words.ordinals


def _date_end(scan: Scan, first: int) -> int:
    last = first
    for at in range(first + 1, min(first + _LONGEST_DATE, len(scan.tokens))):
        if not _DATE_GAP.fullmatch(scan.gap(at)):
            break
        word = scan.word(at)
        if _in_date(scan, at) or (word in scan.words.date_joiners and not scan.gap(at)):
            last = at
        elif word not in scan.words.date_joiners | scan.words.fillers and word != "slash":
            break
    return last


def _is_birth_date(scan: Scan, first: int, last: int, context: Context, answered: bool) -> bool:
    tokens = range(first, last + 1)
    digits = _digits(scan, first, last)
    month = any(scan.word(at) in scan.words.months for at in tokens)
    ordinal = any(scan.word(at) in scan.words.ordinals for at in tokens)
    in_figures = len(digits) <= 8 and (len(digits) >= 5 or (len(digits) == 4 and not _YEAR.fullmatch(digits)))
    is_date = (month and (bool(digits) or ordinal)) or in_figures or (ordinal and len(digits) > 1)
    with_year = is_date and (len(digits) > 2 or (ordinal and len(digits) == 2))

    cues = [cue for cue in scan.cues_before(first) if cue.strong or cue.topic == _BIRTH]
    cue = scan.cue_after(last) if not cues or cues[0].topic != _BIRTH else cues[0]
    if answered:
        return False
    if cue and cue.topic == _BIRTH:
        if cue.strong:
            return is_date or (len(digits) == 4 and scan.only_glue(cue.last + 1, first))
        # A birthday with no year is worth remembering, and "born in 1984" is no more than an age.
        return with_year or (is_date and scan.word(cue.last) in scan.words.births)
    if cues or not context.expects(_BIRTH):
        return False
    if not with_year and scan.word(first - 1) in scan.words.deadlines:
        return False
    if not context.topics[_BIRTH]:
        return with_year or (is_date and context.asked)
    alone = first <= 8 and scan.only_glue(0, first)
    if alone and len(scan.tokens) - last <= 4 and scan.only_glue(last + 1, len(scan.tokens)):
        return month or bool(digits) or (ordinal and last == len(scan.tokens) - 1)
    return alone and with_year if context.started else is_date or (context.asked and bool(_YEAR.fullmatch(digits)))


def find_spoken_ip_addresses(scan: Scan) -> None:
    for first in range(len(scan.numbers) - 3):
        parts = scan.numbers[first : first + 4]
        dotted = all(
            after.first == before.last + 2 and scan.words.symbols.get(scan.word(before.last + 1)) == "."
            for before, after in pairwise(parts)
        )
        if dotted and scan.is_free(parts[0].first) and all(len(part.digits) <= 3 for part in parts[1:3]):
            scan.claim(parts[0].first, parts[3].last, "ip_address", ".".join(part.digits for part in parts))
