"""Email addresses as they are said: "wren dot halloway at example dot com"."""

from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.scan import Scan

_LONGEST_PART = 48  # tokens; a spelled address has one a letter
_MOST_LOOSE_WORDS = 3  # "mary jane smith at ..." has no dots to hold it together


def find_emails(scan: Scan, context: Context) -> None:
    for at, token in enumerate(scan.tokens):
        if (token.text in scan.words.at_signs or token.text == "@") and scan.is_free(at):
            _claim_around(scan, at, context)
    whole = any(span.category == "email" for span in scan.spans)
    for cue in scan.cues:
        if not whole and cue.topic == "email" and scan.words.link.fullmatch(scan.word(cue.last + 1)):
            _claim_piece(scan, cue.last + 2, plain_words=False)
    if context.expects("email") and not scan.spans:
        _claim_piece(scan, 0, plain_words=context.awaits("email") and scan.speaker == "caller")
    if whole or (context.expects("email") and context.started):
        scan.claim_spellings("email")


def _claim_around(scan: Scan, sign: int, context: Context) -> None:
    named = context.expects("email") or any(cue.topic == "email" for cue in scan.cues_before(sign))
    certain = scan.word(sign) != "at"
    last = _domain_end(scan, sign, any_ending=named or certain)
    if last is None:
        return
    first = _mailbox_start(scan, sign)
    if first == sign:
        if context.expects("email") and sign < 8 and scan.only_glue(0, sign):
            scan.claim(sign, last, "email", _value(scan, sign, last))
        return
    # "I shop at example.com" is no address.
    marked = any(not scan.is_name(at) or _is_symbol(scan, at) or scan.gap(at + 1) == "." for at in range(first, sign))
    introduced = first == 0 or scan.word(first - 1) in ("at", "to", "on", "is", "it's", "its", "that's", "use")
    introduced |= "," in scan.gap(first)
    if named or certain or marked or introduced or scan.word(sign + 1) in scan.words.mail_providers:
        scan.claim(first, last, "email", _value(scan, first, last))


def _domain_end(scan: Scan, sign: int, any_ending: bool) -> int | None:
    end = sign + 1 if scan.word(sign + 1) in scan.words.mail_providers else None
    loose_words = 0
    for at in range(sign + 1, min(sign + _LONGEST_PART, len(scan.tokens))):
        said_dot = scan.words.symbols.get(scan.word(at - 1)) == "."
        if at > sign + 1 and (said_dot or scan.gap(at) == "."):
            is_country = said_dot and len(scan.word(at)) == 2 and scan.is_name(at)
            if is_country or scan.word(at) in scan.words.domain_endings or (any_ending and scan.word(at).isalpha()):
                end = at
            loose_words = 0
        elif end == at - 1 and scan.is_spelled(end) and scan.is_spelled(at):
            end = at
        elif not (_is_symbol(scan, at) or scan.is_spelled(at) or at in scan.number_at):
            loose_words += 1
            if loose_words > _MOST_LOOSE_WORDS or (end is not None and end < at) or scan.word(at) == "at":
                break
    return end


def _mailbox_start(scan: Scan, sign: int) -> int:
    first, loose_words = sign, 0
    for at in range(sign - 1, max(-1, sign - _LONGEST_PART), -1):
        if not scan.is_free(at) or (scan.starts_sentence(at + 1) and not scan.is_spelled(at) and at + 1 < sign):
            break
        joined = scan.gap(at + 1) in ("", ".", "_", "-", "+") or (_is_symbol(scan, at + 1) and at + 1 < sign)
        spelled = scan.is_spelled(at) and (scan.is_name(at) or scan.is_spelled(at + 1) or scan.is_spelled(at - 1))
        if scan.word(at) in scan.words.fillers:
            continue
        spelled |= scan.explains_a_letter(at) or scan.explains_a_letter(at + 1)
        if not (joined or spelled or _is_symbol(scan, at) or _is_symbol(scan, at - 1) or at in scan.number_at):
            loose_words += 1
            if not scan.is_name(at) or at in scan.in_cue or loose_words > _MOST_LOOSE_WORDS:
                break
        first = at
    return first


def _claim_piece(scan: Scan, first: int, plain_words: bool) -> None:
    """Part of an address that fills the rest of the line, the remainder being in another turn."""
    last = len(scan.tokens) - 1
    if last - first > _LONGEST_PART:
        return
    while first <= last and scan.word(first) in scan.words.common and not _spells(scan, first):
        first += 1
    while last >= first and scan.word(last) in scan.words.common and not _spells(scan, last - 1):
        if scan.word(last) == "at":
            break
        last -= 1
    piece = range(first, last + 1)
    marks = [at for at in piece if _is_symbol(scan, at) or _spells(scan, at) or scan.gap(at) in (".", "_")]
    others = [at for at in piece if not (_is_symbol(scan, at) or scan.is_spelled(at) or at in scan.number_at)]
    others = [at for at in others if scan.word(at) != "at"]
    if not piece or any(at in scan.in_cue for at in piece):
        return
    if (marks and len(others) <= len(marks) + 3) or (
        plain_words and first <= 3 and 0 < len(others) <= 2 and all(scan.is_name(at) for at in others)
    ):
        scan.claim(first, last, "email", _value(scan, first, last))


def _spells(scan: Scan, at: int) -> bool:
    return scan.is_spelled(at) and scan.is_spelled(at + 1)


def _is_symbol(scan: Scan, at: int) -> bool:
    return scan.word(at) in scan.words.symbols


def _value(scan: Scan, first: int, last: int) -> str:
    parts = []
    for at in range(first, last + 1):
        word, number = scan.word(at), scan.number_at.get(at)
        if at > first and scan.gap(at) in (".", "_"):
            parts.append(scan.gap(at))
        if number:
            parts.append(number.digits if at == number.first else "")
        elif word not in scan.words.fillers:
            parts.append("@" if word in scan.words.at_signs else scan.words.symbols.get(word, word))
    return "".join(parts)
