"""What only the whole conversation shows: a number in pieces that nobody named, and a secret said again."""

from collections.abc import Iterable, Sequence

from earmark_pipelines.redaction.finders.shapes import category_by_shape, is_card
from earmark_pipelines.redaction.lines import Finding, Span
from earmark_pipelines.redaction.numbers import Number
from earmark_pipelines.redaction.scan import Scan

_LONGEST_VALUE = 40
_SHORTEST_PART = 4  # fewer digits than this match by chance
_SHORTEST_WORD = 5
_MOST_TOKENS = 24


def find_unnamed_pieces(scans: Sequence[Scan], kept: Sequence[bool]) -> None:
    """Joins the numbers of one speaker's consecutive turns. `kept` marks answers about order numbers and the like."""
    for speaker in ("caller", "agent"):
        pieces: list[tuple[Scan, Number]] = []
        for scan, keep in zip(scans, kept, strict=True):
            if scan.speaker != speaker:
                if not scan.bare or scan.cues:
                    _claim_pieces(pieces)
                continue
            _claim_interrupted_cards(scan)
            free = [number for number in scan.numbers if not number.quantity and scan.is_free(number.first)]
            if keep:
                _claim_pieces(pieces)
            elif scan.bare and not scan.cues and scan.spans and scan.spans[0].value.isdigit():
                _claim_pieces(pieces, scan.spans[0].category)  # its last piece was the first long enough to tell
            elif scan.bare:
                pieces += [(scan, number) for number in free]
            else:
                if pieces and free and scan.only_glue(0, free[0].first):
                    pieces.append((scan, free[0]))
                _claim_pieces(pieces)
                if free and free[-1].last == len(scan.tokens) - 1 and scan.is_free(free[-1].first):
                    pieces.append((scan, free[-1]))
        _claim_pieces(pieces)


def _claim_interrupted_cards(scan: Scan) -> None:
    """Groups with other words between them, which together pass a card's checksum."""
    groups = [number for number in scan.numbers if len(number.digits) in (4, 8, 12) and not number.quantity]
    for pieces in (groups[at : at + count] for at in range(len(groups)) for count in (2, 3, 4)):
        digits = "".join(number.digits for number in pieces)
        if len(digits) == 16 and digits[0] in "3456" and is_card(digits):
            for number in (number for number in pieces if scan.is_free(number.first)):
                scan.claim(number.first, number.last, "card")


def _claim_pieces(pieces: list[tuple[Scan, Number]], category: str | None = None) -> None:
    if len(pieces) > 1 and not category:
        category = category_by_shape(Number(0, 0, tuple(group for _, number in pieces for group in number.groups)), "")
    if category:
        for scan, number in pieces:
            scan.claim(number.first, number.last, category)
    pieces.clear()


def find_dictated_codes(scans: Sequence[Scan], kept: Sequence[bool]) -> None:
    """Nobody says an amount digit by digit, so such a number is a code, unless it is named as an ordinary one."""
    for scan in (scan for scan, keep in zip(scans, kept, strict=True) if not keep):
        for number in scan.numbers:
            digits, words = number.digits, [scan.word(at) for at in range(number.first, number.last + 1)]
            one_by_one = all(len(set(group)) == 1 for group in number.groups) and not any(map(str.isdigit, words))
            is_list = list(digits) == sorted(set(digits)) or list(digits) == sorted(set(digits), reverse=True)
            named = any(cue.topic == "ordinary" for cue in scan.cues_before(number.first)[:1])
            labelled = scan.word(number.first - 1) in scan.words.labels or number.first in scan.ordinary
            is_code = (
                4 <= len(digits) <= 6 and len(number.groups) > 2 and one_by_one and not (is_list or named or labelled)
            )
            if is_code and scan.is_free(number.first):
                scan.claim(number.first, number.last, "pin" if len(digits) == 4 else "one_time_code")


def find_echoes(scans: Sequence[Scan], found: Iterable[Finding | Span]) -> None:
    """Claims whatever says one of the `found` values again."""
    wholes: dict[str, str] = {}
    parts: dict[str, str] = {}
    so_far: dict[str, str] = {}  # the pieces of each category, joined, since a read-back groups them anew
    for span in found:
        value = span.value[:_LONGEST_VALUE]
        if span.category in ("street_address", "date_of_birth") and len(value) < 5:
            continue
        if len(value) >= (3 if value.isdigit() or span.category == "password" else _SHORTEST_WORD):
            wholes[value] = span.category
        if span.category == "password" and len(stem := value.rstrip("0123456789")) >= 6:
            wholes[stem] = span.category
        if span.category == "email" and len(mailbox := value.partition("@")[0]) >= 10:
            wholes[mailbox.replace(".", "dot")] = span.category
        if value.isdigit() and span.category != "date_of_birth":
            joined = so_far[span.category] = (so_far.get(span.category, "") + value)[-_LONGEST_VALUE:]
            for start in range(len(joined) - _SHORTEST_PART + 1):
                parts[joined[start : start + _SHORTEST_PART]] = span.category
    if not wholes and not parts:
        return
    beginnings = {value[:length] for value in wholes for length in range(1, len(value) + 1)}
    for scan in scans:
        _claim_repeats(scan, wholes, beginnings)
        for number in scan.numbers:
            digits = number.digits
            if len(digits) >= _SHORTEST_PART and not number.quantity and scan.is_free(number.first):
                categories = [parts.get(digits[at : at + _SHORTEST_PART]) for at in range(len(digits) - 3)]
                if categories[0] and all(categories):
                    scan.claim(number.first, number.last, categories[0])


def _claim_repeats(scan: Scan, wholes: dict[str, str], beginnings: set[str]) -> None:
    for first in range(len(scan.tokens)):
        value, at = "", first
        while scan.is_free(at) and at - first < _MOST_TOKENS:
            number = scan.number_at.get(at)
            if number and (number.first != at or (number.quantity and at == first)):
                break
            value += scan.value(at, number.last) if number else scan.word(at)
            at = number.last + 1 if number else at + 1
            if value not in beginnings:
                break
            by_chance = len(value) < _SHORTEST_WORD and value.isalpha() and not _is_read_back(scan, first)
            if value in wholes and not by_chance and not scan.in_cue.issuperset(range(first, at)):
                scan.claim(first, at - 1, wholes[value], value)


def _is_read_back(scan: Scan, at: int) -> bool:
    return scan.speaker == "agent" and scan.is_name(at)
