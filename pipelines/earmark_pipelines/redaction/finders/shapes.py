"""Values that their written shape gives away, with no help from the conversation."""

import ipaddress
import re
from collections.abc import Callable

import phonenumbers
from stdnum import iban, luhn
from stdnum.es import dni, nie

from earmark_pipelines.redaction.numbers import Number
from earmark_pipelines.redaction.scan import Scan

_ANY_SHAPE = re.compile(r"[\d@_-]|akia|aiza|eyj")
_IBAN_START = re.compile(r"\b[a-z]{2} ?\d\d(?=(?:[ -]?[a-z0-9]){11})")
_IBAN_CHARACTER = re.compile(r"[ -]?[a-z0-9]")
_LIST = re.compile(r"(?:[1-9]\d{0,2}, )+[1-9]\d{1,2},? (?:and|y) [1-9]\d{1,2}")
_YEAR = re.compile(r"(?:19|20)\d\d")


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return sum(map(str.isdigit, text)) > 1


def _is_spanish_id(text: str) -> bool:
    return bool(dni.is_valid(text.replace(".", "")) or nie.is_valid(text))


def _is_random(text: str) -> bool:
    return len(re.findall(r"[a-z]\d|\d[a-z]", text)) >= 5


# Every pattern starts at a boundary or is bounded, which keeps the search linear.
_SHAPES: tuple[tuple[str, str, Callable[[str], bool]], ...] = (
    ("email", r"(?<![\w.+%-])[\w.+%-][\w.+%'-]{0,127}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}", bool),
    ("api_key", r"(?<![\w-])(?:[spr]k[_-]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|whsec_)[\w-]{10,}", bool),
    ("api_key", r"(?<![\w-])(?:akia[a-z0-9]{16}\b|aiza[\w-]{30,}|eyj[\w-]{10,}\.[\w.-]{10,})", bool),
    ("ip_address", r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)", _is_ip_address),
    ("ip_address", r"(?<![\w:])(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}(?![\w:])", _is_ip_address),
    ("national_id", r"(?<![\d-])\d{3}-\d\d-\d{4}(?!-?\d)", bool),
    ("national_id", r"\b(?:\d\d\.?\d{3}\.?\d{3}|[xyz][ -]?\d{7})[ -]?[a-z]\b", _is_spanish_id),
    ("national_id", r"\b(?:[a-z]{2}\d{6}[a-d]|[a-z]{4}\d{6}[hm][a-z]{5}[a-z0-9]\d)\b", bool),  # NINO, CURP
    ("api_key", r"(?<![\w/.=-])[a-z0-9_]{28,}", _is_random),
)


def find_shapes(scan: Scan) -> None:
    if not _ANY_SHAPE.search(scan.folded):
        return
    _find_ibans(scan)
    for category, pattern, accepts in _SHAPES:
        for found in re.finditer(pattern, scan.folded):
            if accepts(found[0]) and scan.is_free(scan.token_from(found.start())):
                value = re.sub(r"\W", "", found[0]) if category == "national_id" else found[0]
                scan.claim_characters(*found.span(), category, value)


def _find_ibans(scan: Scan) -> None:
    for found in _IBAN_START.finditer(scan.folded):
        end = found.end()
        for length in range(5, 35):
            if not (character := _IBAN_CHARACTER.match(scan.folded, end)):
                break
            end = character.end()
            if length >= 15 and not scan.folded[end : end + 1].isalnum():
                value = re.sub(r"\W", "", scan.folded[found.start() : end])
                if iban.is_valid(value, check_country=False):
                    scan.claim_characters(found.start(), end, "iban", value)
                    break


def is_card(digits: str) -> bool:
    return 13 <= len(digits) <= 19 and bool(luhn.is_valid(digits))


def category_by_shape(number: Number, written: str, international: bool = False) -> str | None:
    """What a number with no cue is taken for. Recognisers mishear digits, so a failed checksum clears nothing."""
    digits = number.digits
    if international and 8 <= len(digits) <= 20:
        return "phone"
    if len(digits) < 7 or _is_series(number.groups) or (_LIST.fullmatch(written) and not is_card(digits)):
        return None
    if is_card(digits) or len(digits) >= 12:
        return "phone" if not is_card(digits) and _is_dialled_abroad(digits) else "card"
    if len(digits) == 9 and [len(group) for group in number.groups] in ([3, 2, 4], [9]):
        return "national_id"
    if len(digits) >= 9 or sum(len(group) == 1 for group in number.groups) >= 7:
        return "phone"
    return "phone" if re.fullmatch(r"\d{3}[ -]\d{3}[1-9]|\d\d([ .-])\d\d\1\d\d\1\d\d|\d+\) ?[\d -]+", written) else None


def _is_dialled_abroad(digits: str) -> bool:
    return digits.startswith("00") and phonenumbers.is_possible_number_string("+" + digits[2:], "ZZ")


def _is_series(groups: tuple[str, ...]) -> bool:
    """Years, round amounts, or counting."""
    if len(groups) < 2 or any(len(group) > 6 for group in groups):
        return False
    values = [int(group) for group in groups]
    return (
        all(_YEAR.fullmatch(group) for group in groups)
        or all(value and value % 5 == 0 and value > 5 for value in values)
        or values == list(range(1, len(values) + 1))
    )
