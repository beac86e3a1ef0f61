"""Turns that hold a value and nothing else. With nothing to show that it is ordinary, it goes."""

import re
from collections.abc import Sequence

from earmark_pipelines.language.spans import MARKED
from earmark_pipelines.language.spans import Span as Mark
from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.numbers import Number
from earmark_pipelines.redaction.scan import Scan

SECRET_KINDS = ("code", "answer", "birth", "postcode")  # of the analyser's spans
_YEAR = re.compile(r"(?:19|20)\d\d")
_PAST_YEAR = re.compile(r"(?:19\d|20[01])\d$")
_ROUND = re.compile(r"[1-9]\d?0?00|[1-9]\d{0,2}000")
_TIME = re.compile(r"(?:1[012]|[1-9]) (?:15|30|45|[1-5]0)")
_CATEGORY_OF = {"card_expiry": "card", "postcode": "street_address"}
_SHORTEST_CODE, _LONGEST_POSTCODE = 4, 8
_TOKENS_FOR_EACH_STRAY_WORD, _MOST_STRAY_WORDS = 4, 3
_LONGEST_ANSWER = 3  # words
_LONGEST_BRIDGE = 4  # tokens
_ALSO_WORDS = ("a", "i", "y", "o", "e")


def find_answer(scan: Scan, context: Context) -> None:
    """A short reply to a security question."""
    names = [
        at for at in range(len(scan.tokens)) if scan.is_name(at) and scan.word(at) not in scan.words.password_states
    ]
    if context.security_question and names and names[-1] - names[0] < _LONGEST_ANSWER and "?" not in scan.text[:-1]:
        scan.claim_over(names[0], names[-1], "password")


def find_dictation(scan: Scan, marks: Sequence[Mark], context: Context) -> None:
    awaited = bool(context.awaited_secrets())
    code = _longest_run(scan, awaited)
    if scan.claimed.issuperset(code) or is_named_ordinary(scan, code[0], context):
        return
    others = set(range(len(scan.tokens))).difference(code, scan.claimed)
    stray = sum(not scan.only_glue(at, at + 1) and scan.word(at) not in scan.words.date_joiners for at in others)
    value = scan.value(code[0], code[-1])
    if awaited:
        if stray <= _MOST_STRAY_WORDS and len(value) >= _SHORTEST_CODE - 1:
            scan.claim_over(code[0], code[-1], category_of_code(value, context))
        return
    explained = context.questioned and any(map(_is_something_else, marks))
    if not explained and (category := _guess(scan, code, stray, context)):
        scan.claim_over(code[0], code[-1], category)


def _longest_run(scan: Scan, awaited: bool) -> list[int]:
    """The tokens of a code with a number in it. A recogniser may have written one word of it as something else."""
    runs: list[list[int]] = []
    for at in range(len(scan.tokens)) if scan.numbers else ():
        if in_code(scan, at) or (awaited and at in scan.number_at):
            if runs and _bridges(scan, runs[-1][-1], at):
                runs[-1].append(at)
            else:
                runs.append([at])
    codes = (run for run in runs if any(at in scan.number_at for at in run) and any(in_code(scan, at) for at in run))
    return max(codes, key=len, default=[])


def _bridges(scan: Scan, before: int, at: int) -> bool:
    """Not to a lone word that may be a letter: "1984 en Lima"."""
    if at == before + 1:
        return True
    goes_on = at in scan.number_at or _is_of_a_date(scan, at) or in_code(scan, at + 1)
    if not goes_on or at - before > _LONGEST_BRIDGE or at - 1 in scan.in_cue:
        return False
    return sum(scan.word(each) not in scan.words.date_joiners for each in range(before + 1, at)) <= 1


def _is_something_else(mark: Mark) -> bool:
    return mark.kind not in SECRET_KINDS and mark.chance_of(mark.kind) >= MARKED


def _guess(scan: Scan, code: list[int], stray: int, context: Context) -> str | None:
    """What a value that nobody asked for is taken for."""
    if stray * _TOKENS_FOR_EACH_STRAY_WORD > len(code):
        return None
    numbers = [number for number in scan.numbers if code[0] <= number.first <= code[-1]]
    digits = "".join(number.digits for number in numbers)
    dated = any(_is_of_a_date(scan, at) for at in code) or any(number.quantity for number in numbers)
    if dated and sum(scan.is_spelled(at) for at in code) < 2:  # "November" is a letter as well
        born = not context.questioned and any(_PAST_YEAR.search(number.digits) for number in numbers)
        return "date_of_birth" if born else None
    letters = sum(1 if scan.is_spelled(at) else len(scan.word(at)) for at in code if at not in scan.number_at)
    if letters > 1 and letters + len(digits) >= _SHORTEST_CODE:
        return "street_address" if letters + len(digits) <= _LONGEST_POSTCODE else "one_time_code"
    in_words = not any(scan.word(at).isdigit() for at in code)
    is_time = in_words and _TIME.fullmatch(" ".join(group for number in numbers for group in number.groups))
    is_year = context.questioned and _YEAR.fullmatch(digits)
    too_short = max(len(number.digits) for number in numbers) < _SHORTEST_CODE
    return (
        None
        if stray or too_short or is_time or is_year or _ROUND.fullmatch(digits)
        else category_of_code(digits, context)
    )


def category_of_code(value: str, context: Context) -> str:
    """What was asked for, or else a guess from its length."""
    if topics := context.awaited_secrets():
        return _CATEGORY_OF.get(topics[0], topics[0])
    return "pin" if len(value) <= _SHORTEST_CODE else "one_time_code"


def is_named_ordinary(scan: Scan, at: int, context: Context) -> bool:
    if cues := scan.cues_before(at):
        return cues[0].topic == "ordinary"
    return list(context.topics) == ["ordinary"]


def is_measure(scan: Scan, number: Number) -> bool:
    """A dose, a price or a time, where a quantity may also be a date."""
    after = number.last + 1
    in_a_date = scan.word(after) in scan.words.date_joiners and not scan.gap(after)
    return number.quantity and not in_a_date and not {scan.gap(number.first), scan.gap(after)} & {"/", "-"}


def in_code(scan: Scan, at: int) -> bool:
    """Whether the token could be part of a code, a postcode or a date."""
    word = scan.word(at)
    if number := scan.number_at.get(at):
        lone = number.first == number.last and not scan.is_spelled(at - 1) and not scan.is_spelled(at + 1)
        return not (lone and word == "one") and not is_measure(scan, number)
    if not word or at in scan.in_cue:
        return False
    if (at - 1 in scan.number_at and not scan.gap(at)) or (at + 1 in scan.number_at and not scan.gap(at + 1)):
        return word not in scan.words.units
    if word in _ALSO_WORDS:
        beside = [near in scan.number_at or scan.is_spelled(near) for near in (at - 1, at + 1) if scan.word(near)]
        return bool(beside) and all(beside)
    initials = len(word) == 2 and word not in scan.words.common and word not in scan.words.units
    return scan.is_spelled(at) or initials or _is_of_a_date(scan, at)


def _is_of_a_date(scan: Scan, at: int) -> bool:
    return scan.word(at) in scan.words.months or scan.word(at) in scan.words.ordinals
