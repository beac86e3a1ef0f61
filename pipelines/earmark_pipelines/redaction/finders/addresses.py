"""Street addresses and postcodes. The town stays: it is worth remembering and identifies nobody."""

import re

from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.numbers import Number
from earmark_pipelines.redaction.scan import Scan

_CATEGORY = "street_address"
_LONGEST_NAME = 4  # words
_TOWN_REACH = 8  # tokens between a street and its postcode
_LETTERED_POSTCODE = re.compile(r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[abd-hjlnp-uw-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)\b")
_POST_OFFICE = (("po",), ("p", "o"), ("post", "office"))
_YEAR = re.compile(r"(?:19|20)\d\d")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")


def find_addresses(scan: Scan, context: Context) -> None:
    found = False
    for at, token in enumerate(scan.tokens):
        if at in scan.claimed:
            continue
        number = scan.number_at.get(at)
        if number and at == number.first:
            extent = _from_house_number(scan, number, context) or _from_closing_number(scan, number, context)
        elif token.text in scan.words.streets_before:
            extent = _from_street_type(scan, at, context)
        elif token.text in scan.words.streets_after:
            extent = _from_name_then_number(scan, at, context)
        elif token.text in scan.words.dwellings and _opens_address(scan, at, context):
            extent = _from_dwelling(scan, at, context)
        else:
            continue
        if extent:
            last = _with_dwelling(scan, extent[1])
            scan.claim(extent[0], last, _CATEGORY)
            _claim_postcode(scan, last + 1)
            found = True
    if context.expects(_CATEGORY) and not found:
        _claim_rest(scan, context)
    if scan.numbers:
        named = found or context.expects(_CATEGORY) or context.expects("postcode")
        named = named or any(cue.topic in (_CATEGORY, "postcode") for cue in scan.cues)
        for code in _LETTERED_POSTCODE.finditer(scan.folded):
            written = scan.text[code.start() : code.end()]
            if (named or (written.isupper() and " " in written)) and scan.is_free(scan.token_from(code.start())):
                scan.claim_characters(*code.span(), _CATEGORY, code[0].replace(" ", ""))


def _announced(scan: Scan, at: int, context: Context) -> bool:
    """The words just before say that an address follows."""
    if context.topics.get(_CATEGORY) and at <= 8 and scan.only_glue(0, at):
        return True
    ends = [cue.last + 1 for cue in scan.cues_before(at) if cue.topic == _CATEGORY and cue.strong]
    # "My address has changed to ..."
    ends += [after + 1 for end in ends for after in (end, end + 1) if scan.word(after) in scan.words.changes]
    return any(end <= at and scan.only_glue(end, at) for end in ends)


def _hinted(scan: Scan, at: int, context: Context) -> bool:
    return context.expects(_CATEGORY) or any(cue.topic == _CATEGORY for cue in scan.cues_before(at))


def _from_house_number(scan: Scan, number: Number, context: Context) -> tuple[int, int] | None:
    """Such as "42 Larkspur Lane", "221B Baker St", "350 5th Avenue", or after a cue "18 Kirkgate"."""
    words = scan.words
    if number.quantity or len(number.digits) > 10:
        return None
    name = number.last + 1
    if len(scan.word(name)) == 1 and not scan.gap(name):
        name += 1
    name += scan.word(name) in ("on", "in") and scan.word(number.first - 1) == "number"
    end = name
    while end - name <= _LONGEST_NAME and _in_street_name(scan, end, opening=end == name):
        end += 1
    for at in range(end - 1, name - 1, -1):
        word = scan.word(at)
        if at > name or word == "broadway":
            capitals = scan.written(name).istitle() and scan.written(at).istitle()
            likely = capitals or _hinted(scan, number.first, context) or scan.word(number.first - 1) == "at"
            # "One busy street" is no address, though "12 busy street" is.
            if scan.word(number.first) in ("one", "two") and number.first == number.last and not likely:
                return None
            building = word in words.buildings and capitals and not _YEAR.fullmatch(number.digits)
            if word in words.streets_after or (word in words.doubtful_streets and likely) or building:
                return number.first, at + (scan.word(at + 1) in words.compass and scan.gap(at + 1) == " ")
    if scan.word(name) in words.streets_before:
        if street := _from_street_type(scan, name, context):
            return number.first, street[1]
        if end > name + 1 and scan.written(name + 1).istitle():  # "7 Rue Lepic"
            return number.first, end - 1
    if (end > name or name == len(scan.tokens)) and _announced(scan, number.first, context):
        return number.first, _house_number_end(scan, end) or end - 1
    if (
        scan.word(name) in words.compass
        and end > name + 1
        and len(number.digits) > 2
        and not _YEAR.fullmatch(number.digits)
    ):
        return (number.first, end - 1) if scan.written(name + 1).istitle() else None  # "1120 South Kedzie"
    # "6750 Koskikatu 25"
    if end > name and len(number.digits) > 2 and all(scan.written(at).istitle() for at in range(name, end)):
        last = _house_number_end(scan, end)
        model_year = _YEAR.fullmatch(number.digits) and not _hinted(scan, number.first, context)
        if last and not model_year and scan.word(name) not in words.months and scan.gap(name) == scan.gap(end) == " ":
            return number.first, last
    return None


def _from_closing_number(scan: Scan, number: Number, context: Context) -> tuple[int, int] | None:
    """A street with no type, straight after talk of an address: "vivo en Insurgentes Sur 1602"."""
    first = number.first
    while number.first - first < _LONGEST_NAME and scan.gap(first) == " " and first - 1 not in scan.in_cue:
        if not scan.is_name(first - 1) or scan.word(first - 1) in scan.words.months:
            break
        first -= 1
    cues = scan.cues_before(first)
    follows_talk = _announced(scan, first, context) or (
        cues and cues[0].topic == _CATEGORY and cues[0].last == first - 1
    )
    closes = scan.starts_sentence(number.last + 1) or "," in scan.gap(number.last + 1)
    is_house = len(number.digits) <= 4 and not number.quantity and not _YEAR.fullmatch(number.digits)
    return (first, number.last) if first < number.first and follows_talk and closes and is_house else None


def _in_street_name(scan: Scan, at: int, opening: bool) -> bool:
    word, gap = scan.word(at), scan.gap(at)
    abbreviated = gap == ". " and len(scan.word(at - 1)) <= 2
    if not scan.is_free(at) or not (gap in ("", " ", "-") or abbreviated or (opening and gap == ", ")):
        return False
    if word.isdigit():
        return scan.word(at + 1) in _ORDINAL_ENDINGS and not scan.gap(at + 1)
    if word in scan.words.dwellings:
        return False
    known = word in scan.words.ordinals or word in scan.words.doubtful_streets or word in scan.words.fillers
    measures = word in scan.words.units and scan.word(at + 1) not in scan.words.streets_after
    adjective = word in ("new", "old", "long", "great") or (scan.written(at).istitle() and len(word) > 1)
    return known or adjective or (scan.is_name(at) and not measures)


def _from_street_type(scan: Scan, first: int, context: Context) -> tuple[int, int] | None:
    """Such as "calle Mayor 14", "avenida de la Paz número veinte", "carrera 7 # 45-10"."""
    at, named = first + 1, False
    while at - first <= _LONGEST_NAME + 2 and at not in scan.number_at and scan.gap(at) in (" ", ". ", "-"):
        if not scan.is_name(at) and scan.word(at) not in scan.words.name_joiners:
            break
        named |= scan.is_name(at)
        at += 1
    hinted = _hinted(scan, first, context)
    if scan.word(first) == "via" and not (hinted or scan.written(first).istitle()):
        return None
    last = _house_number_end(scan, at)
    if last and (hinted or (named and scan.word(at - 1) not in scan.words.name_joiners)):
        # "Calle 5 de Mayo 120"
        if scan.word(last + 1) in scan.words.name_joiners and scan.is_name(last + 2):
            last = _house_number_end(scan, last + 3) or last
        return first, _house_number_end(scan, last + 1) or last
    return (first, at - 1) if named and _announced(scan, first, context) else None


def _from_name_then_number(scan: Scan, street_type: int, context: Context) -> tuple[int, int] | None:
    """An address said as "Maple Street, number 12"."""
    numbered = scan.word(street_type + 1) == "number" or _hinted(scan, street_type, context)
    last = _house_number_end(scan, street_type + 1) if numbered and scan.is_name(street_type - 1) else None
    return (street_type - 1, last) if last else None


def _house_number_end(scan: Scan, at: int) -> int | None:
    at += scan.word(at) in ("numero", "number", "no", "num", "n")
    number = scan.number_at.get(at)
    if number and scan.is_free(at) and not number.quantity and len(number.digits) <= 9 and len(scan.gap(at)) <= 3:
        return number.last
    return None


def _opens_address(scan: Scan, at: int, context: Context) -> bool:
    if _house_number_end(scan, at + 1) is None:
        return False
    if scan.word(at) == "box":
        return scan.word(at - 1) in ("po", "o", "office") or _hinted(scan, at, context)
    return scan.word(at) in ("apt", "apartment", "flat", "suite", "psc") or _hinted(scan, at, context)


def _from_dwelling(scan: Scan, at: int, context: Context) -> tuple[int, int]:
    """A post box, or a flat before its street: the "3, 27" of "Flat 3, 27 Mill Road" reads as one number."""
    prefix = next((len(words) for words in _POST_OFFICE if _words_before(scan, at, len(words)) == words), 0)
    number = scan.number_at.get(at + 1)
    street = _from_house_number(scan, number, context) if number else None
    return at - prefix, street[1] if street else max(at, _with_dwelling(scan, at - 1))


def _words_before(scan: Scan, at: int, count: int) -> tuple[str, ...]:
    return tuple(scan.word(before) for before in range(at - count, at))


def _with_dwelling(scan: Scan, last: int) -> int:
    """Takes in ", apartment 4B", ", piso tercero" and ", tercero B"."""
    for _ in range(3):
        at = last + 1
        if scan.word(at) in scan.words.ordinals and (
            scan.written(at + 1) in ("A", "B", "C", "D") or scan.word(at + 1) in scan.words.compass
        ):
            return at + 1
        if scan.word(at) not in scan.words.dwellings and "#" not in scan.gap(at):
            break
        at += scan.word(at) in scan.words.dwellings
        short = len(scan.word(at)) == 1 or scan.word(at) in scan.words.ordinals
        end = _house_number_end(scan, at) or (at if short else None)
        if end is None:
            break
        last = end + (len(scan.word(end + 1)) == 1 and (not scan.gap(end + 1) or scan.is_name(end + 1)))
    return last


def _claim_postcode(scan: Scan, start: int) -> None:
    for at in range(start, start + _TOWN_REACH):
        if number := scan.number_at.get(at):
            if len(number.digits) in (5, 6, 9) and not number.quantity and scan.is_free(at):
                scan.claim(number.first, number.last, _CATEGORY)
            return
        if not (scan.is_name(at) or scan.written(at)[:1].isupper() or scan.word(at) in ("in", "en", "de")):
            return


def _claim_rest(scan: Scan, context: Context) -> None:
    """An address given over several turns: "forty two", "Larkspur Lane", "Dayton, 45402"."""
    if not context.topics[_CATEGORY]:
        return
    if scan.bare and not scan.cues:
        for number in scan.numbers:
            if not number.quantity and len(number.digits) <= 6 and scan.is_free(number.first):
                scan.claim(number.first, number.last, _CATEGORY)
    first = next((at for at in range(min(8, len(scan.tokens))) if not scan.only_glue(at, at + 1)), 0)
    for at in range(first, first + _LONGEST_NAME):
        if not scan.is_name(at):
            break
        if at > first and scan.word(at) in scan.words.streets_after | scan.words.doubtful_streets:
            scan.claim(first, _with_dwelling(scan, _house_number_end(scan, at + 1) or at), _CATEGORY)
            break
    # After a house number alone, the next name is the street.
    house_number_only = context.started and context.last_value.isdigit() and len(context.last_value) <= 4
    if house_number_only and scan.is_name(first):
        last = first + (scan.is_name(first + 1) and scan.gap(first + 1) == " ")
        opens_a_clause = scan.gap(last + 1) == " " and scan.word(last + 1) not in ("in", "en")  # "my boiler is ..."
        if scan.speaker == "caller" and first not in scan.in_cue and not opens_a_clause:
            scan.claim(first, last, _CATEGORY)
        scan.claim_spellings(_CATEGORY)
    _claim_postcode(scan, first)
