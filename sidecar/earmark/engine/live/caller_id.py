"""Caller ID, in its many spellings, to one hint."""

import re

import phonenumbers

_IN_URI = re.compile(r"(?:sips?|tel):([^@;>]*)", re.IGNORECASE)
# ANONYMOUS, RESTRICTED, UNAVAILABLE, UNKNOWN and BLOCKED on a keypad: what some carriers send for a withheld number.
_WITHHELD = ("266696687", "7378742833", "86282452253", "8656696", "2562533")


def spells_withheld(digits: str) -> bool:
    return digits in _WITHHELD or digits.removeprefix("1") in _WITHHELD


def normalise(phone: str, region: str) -> str | None:
    """E.164, or None for a number that is withheld or is no number."""
    uri = _IN_URI.search(phone)
    written = uri[1] if uri else phone.removeprefix("sip_")
    if re.search(r"[^\W\d]", written) or spells_withheld(re.sub(r"\D", "", written)):
        return None
    try:
        number = phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None
    return (
        phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
        if phonenumbers.is_valid_number(number)
        else None
    )
