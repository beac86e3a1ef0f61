"""Decides which numbers are secrets: by the cue beside them, by the question before them, or by their shape."""

import re

from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.finders.shapes import category_by_shape, is_card
from earmark_pipelines.redaction.numbers import Number
from earmark_pipelines.redaction.scan import Cue, Scan

# The fewest digits that count after a cue, the fewest after a mere hint, and the most.
_LENGTHS = {
    "card": (4, 8, 40),
    "card_expiry": (3, 3, 6),
    "security_code": (3, 3, 8),
    "pin": (4, 4, 12),
    "one_time_code": (4, 5, 12),
    "password": (4, 4, 20),
    "bank_account": (4, 6, 40),
    "iban": (4, 4, 60),
    "national_id": (4, 7, 20),
    "passport_or_licence": (4, 6, 24),
    "phone": (4, 7, 30),
    "postcode": (3, 3, 9),
    "ip_address": (4, 4, 12),
}
_CATEGORY_OF = {"card_expiry": "card", "postcode": "street_address"}
_WITH_LETTERS = {"iban", "national_id", "passport_or_licence", "one_time_code", "postcode", "bank_account"}
_LONGEST_CODE = 60  # tokens
_YEAR = re.compile(r"(?:19|20)\d\d")
_USUAL_CARD = re.compile(r"[3-6]\d{14,15}")
_CODE_GAP = re.compile(r"[ ,.-]{0,3}")


def find_codes(scan: Scan, context: Context) -> None:
    latest: tuple[int, str] | None = None  # the last token and topic of the previous value in this line
    for number in scan.numbers:
        first, last = number.first, number.last
        if first in scan.claimed and last in scan.claimed:
            continue
        if number.quantity:
            _claim_punctuated(scan, number, context)
            continue
        topic = _topic(scan, number, context, latest)
        if topic is None:
            continue
        if topic == "one_time_code" and len(number.digits) == 3 and context.card_mentioned:
            topic = "security_code"
        if topic in _WITH_LETTERS:
            first, last = _with_letters(scan, number)
        elif topic == "phone" and scan.word(last + 1) in ("x", "ext") and last + 2 in scan.number_at:
            last = scan.number_at[last + 2].last
        scan.claim(first, last, _CATEGORY_OF.get(topic, topic))
        latest = last, topic
    if scan.bare and not scan.cues and (context.asked or context.started):
        for topic in context.topics:
            if topic in _WITH_LETTERS:  # a piece that is all letters
                scan.claim_spellings(_CATEGORY_OF.get(topic, topic))


def _claim_punctuated(scan: Scan, number: Number, context: Context) -> None:
    """A recogniser may write a short code as a time or an amount: "my PIN is 12:34"."""
    last = number.last + 1
    if scan.gap(last) not in (".", ":", ",") or not scan.word(last).isdigit():
        return
    cues = scan.cues_before(number.first)
    if cues and cues[0].strong and scan.only_glue(cues[0].last + 1, number.first):
        topics = [cues[0].topic]
    else:
        topics = [topic for topic in context.topics if context.awaits(topic) and scan.bare]
    if topics and topics[0] in _LENGTHS and topics[0] != "card_expiry":
        while scan.gap(last + 1) == scan.gap(last) and scan.word(last + 1).isdigit():
            last += 1
        scan.claim(number.first, last, _CATEGORY_OF.get(topics[0], topics[0]))


def _topic(scan: Scan, number: Number, context: Context, latest: tuple[int, str] | None) -> str | None:
    digits = number.digits
    cues = [cue for cue in scan.cues_before(number.first) if cue.topic != "card_expiry" or context.card_mentioned]
    international = scan.gap(number.first).endswith("+") or scan.word(number.first - 1) == "plus"
    nearest = cues[0].topic if cues else next(iter(context.topics), None)
    named_otherwise = nearest in ("iban", "bank_account") or (
        nearest == "ordinary" and not _USUAL_CARD.fullmatch(digits)
    )
    if is_card(digits) and not international and not named_otherwise:
        return "card"

    following = scan.cue_after(number.last)
    introduced = cues and cues[0].strong and scan.only_glue(cues[0].last + 1, number.first)
    if not introduced and len(digits) < 7 and scan.names_an_amount(number.last + 1):  # "the 2000 limit"
        return None
    if following and not introduced and _fits(scan, number, following.topic, following.strong):
        return following.topic
    for cue in sorted(cues, key=lambda cue: not cue.strong):
        if cue.topic == "ordinary":
            if cue is cues[0] and number.first - cue.last <= 4:
                return None
        elif not (latest and latest[0] > cue.last and len(digits) < 7) and _is_named_by(scan, number, cue):
            return cue.topic
    # A correction or a repeat: "7302, no, make that 7320".
    follows_on = latest and number.first - latest[0] <= 8 and scan.only_glue(latest[0] + 1, number.first)
    if latest and follows_on and len(digits) > 1 and not _is_year(scan, number):
        return latest[1]
    # A value that replaces it: "it was 4412, but I changed it and it's 9027 now".
    replaces = latest and latest[0] in scan.number_at and len(scan.number_at[latest[0]].digits) == len(digits) > 2
    if latest and replaces and {scan.word(number.first - 1), scan.word(number.first - 2)} & scan.words.stand_ins:
        return latest[1]
    if not any(cue.strong for cue in cues):
        if expected := _expected(scan, number, context):
            return expected
        if list(context.topics) == ["ordinary"] and not cues:
            return None
    if number.first in scan.ordinary:
        return None
    written = scan.folded[scan.tokens[number.first].start : scan.tokens[number.last].end]
    return category_by_shape(number, written, international)


def _is_named_by(scan: Scan, number: Number, cue: Cue) -> bool:
    if cue.topic not in _LENGTHS:
        return False
    first, last = _with_letters(scan, number) if cue.topic in _WITH_LETTERS else (number.first, number.last)
    size = len(number.digits)
    between = [scan.word(at) for at in range(cue.last + 1, first)]
    direct = scan.only_glue(cue.last + 1, first)
    if _is_year(scan, number) and cue.topic != "card_expiry":
        return False
    if direct and size <= _LENGTHS[cue.topic][2]:
        # The turn may end in mid-number, and "the card ending 4242" needs no more than a hint.
        cut_off = last == len(scan.tokens) - 1 and (size > 1 or scan.word(last) != "one")
        if cut_off and cue.strong:
            return True
        if size >= 2 and scan.words.portions.intersection(between):
            return True
        # "Call me at 1530" is a time, and "my account is 1200 overdrawn" an amount.
        doubtful = {scan.word(cue.last), *between} & {"at", "on"} or (cue.topic == "bank_account" and not cut_off)
        if between and size >= (3 if cut_off else 4) and not doubtful and not scan.starts_sentence(first):
            return True
    if size <= 5 and scan.word(first - 1) in scan.words.approximations:
        return False
    return _fits(scan, number, cue.topic, cue.strong)


def _expected(scan: Scan, number: Number, context: Context) -> str | None:
    topics = {
        topic: strong
        for topic, strong in context.topics.items()
        if topic in _LENGTHS and (topic != "card_expiry" or context.card_mentioned)
    }
    size = len(number.digits)
    if not scan.bare and _is_year(scan, number):
        return None
    # A short number in the middle of other talk counts only as the first answer to a request.
    awaited = context.asked and not context.started
    in_place = scan.bare or awaited or (number.first <= 8 and scan.only_glue(0, number.first))
    for topic, strong in topics.items():
        if _fits(scan, number, topic, strong and in_place) and (in_place or size > 4):
            return topic
    for topic, strong in topics.items():
        fewest = 3 if not strong else 2 if scan.word(number.first) == "one" and len(scan.tokens) > 1 else 1
        if scan.bare and fewest <= size <= _LENGTHS[topic][2]:
            return topic
    return None


def _fits(scan: Scan, number: Number, topic: str, strong: bool) -> bool:
    if topic not in _LENGTHS:
        return False
    after_cue, after_hint, most = _LENGTHS[topic]
    size = len(number.digits)
    if topic in _WITH_LETTERS and size <= most:
        size = min(most, len(scan.value(*_with_letters(scan, number))))
    return (after_cue if strong else after_hint) <= size <= most


def _is_year(scan: Scan, number: Number) -> bool:
    before = scan.word(number.first - 1)
    dated = before in ("in", "en", "de") or before in scan.words.months
    return dated and bool(_YEAR.fullmatch(number.digits)) and scan.word(number.first - 2) not in scan.words.portions


def _with_letters(scan: Scan, number: Number) -> tuple[int, int]:
    """Widens a number over the letters of "QQ 12 34 56 C" or "G B two nine N W B K six"."""
    first, last = number.first, number.last
    if scan.word(first - 1) in scan.words.millions and first - 2 in scan.number_at:
        first = scan.number_at[first - 2].first
    while number.first - first < _LONGEST_CODE and _in_code(scan, first - 1, first):
        first -= 1
    while last - number.last < _LONGEST_CODE and _in_code(scan, last + 1, last + 1):
        last += 1
    while first < number.first and _is_also_a_word(scan, first) and scan.gap(first + 1):
        first += 1
    while last > number.last and _is_also_a_word(scan, last) and scan.gap(last) and not scan.starts_sentence(last + 1):
        last -= 1
    return first, last


def _in_code(scan: Scan, at: int, gap_before: int) -> bool:
    if not scan.is_free(at) or at in scan.in_cue or not _CODE_GAP.fullmatch(scan.gap(gap_before)):
        return False
    word = scan.word(at)
    if at in scan.number_at:
        return not scan.number_at[at].quantity or scan.word(at + 1) == "g"
    if not scan.gap(gap_before) or scan.is_spelled(at) or scan.explains_a_letter(at):
        return True
    between_numbers = len(word) < 5 and at - 1 in scan.number_at and at + 1 in scan.number_at
    abbreviation = len(word) == 2 or scan.written(at).isupper() or between_numbers or not re.search("[aeiouy]", word)
    return len(word) <= 5 and abbreviation and (scan.is_name(at) or scan.written(at).isupper())


def _is_also_a_word(scan: Scan, at: int) -> bool:
    return scan.written(at) in ("a", "i", "I", "y", "o", "e") and not scan.is_spelled(at + 1)
