"""Passwords and keys. They can be any words, so only their place in the sentence gives them away."""

import re

from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.scan import Cue, Scan

_TOPICS = ("password", "api_key")
_LONGEST = 80  # tokens
_MOST_WORDS_BEFORE_LINK = 6  # "password for the online account is"
_AFTERTHOUGHT_REACH = 14
_PREPOSITIONS = ("to", "as", "a", "por")
_CHUNK = re.compile(r"[^\s,;\"]+")
_MIXED = re.compile(r"[a-z]{3}[_!@#$%&*.-]?\d|\d[a-z]{3}|[a-z][_@#$%&*][a-z0-9]|[a-z]\d{1,9}[a-z]")
_SYMBOLS_AFTER = re.compile(r"[!@#$%^&*+=_~]{0,8}")


def find_passwords(scan: Scan, context: Context) -> None:
    for topic in _TOPICS:
        cues = [cue for cue in scan.cues if cue.topic == topic]
        for cue in (cue for cue in cues if cue.strong):
            if not _claim_after(scan, cue, topic):
                _claim_before(scan, cue, topic)
            _claim_afterthought(scan, cue, topic)
        answers = context.awaits(topic) and scan.speaker == "caller"
        if not cues and (answers or (context.expects(topic) and context.started and _continues(scan))):
            _claim_from(scan, 0, topic)
        if answers or any(cue.strong for cue in cues):
            _claim_attempts(scan, topic, answers)
        if cues or context.expects(topic):
            _claim_mixed_chunks(scan, topic)


def _claim_after(scan: Scan, cue: Cue, topic: str) -> bool:
    if scan.word(cue.last).endswith("'s") or scan.gap(cue.last + 1).strip() in (":", "=", '"', ': "'):
        return _claim_from(scan, cue.last + 1, topic)
    start = _after_aside(scan, cue.last + 1)
    described = scan.word(start) in scan.words.relatives
    for at in range(start, start + 1 + _MOST_WORDS_BEFORE_LINK):
        word = scan.word(at)
        if scan.words.link.fullmatch(word):
            # "Changed my password to X" names it; "need the password to get in" and "and the app is slow" do not.
            if word in _PREPOSITIONS and not _was_changed(scan, cue):
                continue
            return _claim_from(scan, at + 1, topic)
        ends_clause = word in scan.words.clause_starts and word not in ("i", "my", "that", "it")
        if described:
            ends_clause = word in scan.words.alternatives or word in ("but", "because", "so", "pero", "porque")
        if ends_clause or scan.starts_sentence(at):
            break
    # A bare label, as when reading out a form: "password marigold, username ida".
    labels = (cue.first == 0 or scan.gap(cue.first).strip()) and scan.gap(start) == " " and scan.is_name(start)
    return bool(labels and scan.gap(start + 1).strip() in (",", ";")) and _claim_from(scan, start, topic)


def _after_aside(scan: Scan, first: int) -> int:
    """Steps over the middle of "the password, all lower case, is"."""
    ends = range(first + 1, first + _AFTERTHOUGHT_REACH) if "," in scan.gap(first) else ()
    return next((at for at in ends if "," in scan.gap(at) and scan.words.link.fullmatch(scan.word(at))), first)


def _claim_attempts(scan: Scan, topic: str, answers: bool) -> None:
    """The values in "I tried X and then Y", said in answer to the question or after the word "password"."""
    for at, token in enumerate(scan.tokens):
        if token.text in scan.words.attempts and (answers or any(cue.topic == topic for cue in scan.cues_before(at))):
            start = at + 1
            while _is_attempt(scan, start) and _claim_from(scan, start, topic):
                start = joiner = scan.token_from(scan.spans[-1].end)
                while start - joiner < 2 and scan.word(start) in scan.words.alternatives:
                    start += 1
                if start == joiner:
                    break


def _is_attempt(scan: Scan, at: int) -> bool:
    """Not "I tried resetting it" or "I tried twice"."""
    word = scan.word(at)
    is_verb = word.endswith(("ing", "ed", "ar", "er", "ir", "arla", "erla")) and at + 1 not in scan.number_at
    return scan.is_name(at) and at not in scan.in_cue and not is_verb and word not in scan.words.password_states


def _claim_afterthought(scan: Scan, cue: Cue, topic: str) -> None:
    """The value in "my password isn't working, it's X" or "... and the new one is X"."""
    for at in range(cue.last + 2, min(cue.last + _AFTERTHOUGHT_REACH, len(scan.tokens))):
        if at in scan.in_cue:
            return
        stands_in = scan.word(at) == "it's" or scan.word(at - 1) in ("one", "it", "nueva")
        if stands_in and scan.words.link.fullmatch(scan.word(at)) and scan.word(at) not in _PREPOSITIONS:
            _claim_from(scan, at + 1, topic)


def _was_changed(scan: Scan, cue: Cue) -> bool:
    return any(scan.word(at) in scan.words.changes for at in range(cue.first - 4, cue.last + 4))


def _claim_before(scan: Scan, cue: Cue, topic: str) -> None:
    """The value in "blue finch is my password"."""
    for last in range(cue.first - 2, cue.first - 6, -1):
        if (scan.is_name(last) or last in scan.number_at) and scan.cue_after(last) is cue:
            first = last
            while last - first < 8 and (scan.is_name(first - 1) or first - 1 in scan.number_at):
                if scan.starts_sentence(first) or scan.word(first - 1) in scan.words.changes:
                    break
                first -= 1
            opens = (first <= 4 and scan.only_glue(0, first)) or scan.word(last + 1) in ("as", "como")
            if opens and scan.word(last) not in scan.words.password_states:
                scan.claim(first, last, topic)
            return


def _claim_from(scan: Scan, start: int, topic: str) -> bool:
    if (last := _numbered_phrase_end(scan, start)) is not None:
        scan.claim(start, last, topic)
        return True
    first = start
    while first - start < 8 and scan.word(first) in scan.words.before_a_password and not _opens_value(scan, first):
        if scan.word(first) in ("not", "no") and scan.gap(first + 1) == " ":
            return False
        first += 1
    if any(scan.follows_placeholder(at) for at in range(start, first + 1)):
        return False
    if not scan.is_free(first) or (first in scan.number_at and scan.number_at[first].quantity):
        return False
    word = scan.word(first)
    if not _opens_value(scan, first) and (word in scan.words.common or word in scan.words.password_states):
        return False
    last = first
    while last - first < _LONGEST and _goes_on(scan, last + 1):
        last += 1
    if (
        start
        and first == start + 1
        and scan.gap(first) == " "
        and scan.word(start) in scan.words.glue - scan.words.fillers
    ):
        first = start  # "correct horse ..." opens with a word that is usually small talk
    _claim_with_symbols(scan, first, last, topic)
    return True


def _claim_with_symbols(scan: Scan, first: int, last: int, topic: str) -> None:
    start, end = scan.tokens[first].start, scan.tokens[last].end
    symbols = _SYMBOLS_AFTER.match(scan.folded, end)
    scan.claim_characters(start, symbols.end() if symbols else end, topic, scan.value(first, last))


def _numbered_phrase_end(scan: Scan, first: int) -> int | None:
    """Everyday words are a password if a number ends them, as in "let me in 99" or "secret 123"."""
    for at in range(first, first + 4):
        if not scan.is_free(at) or at in scan.in_cue or (at > first and scan.gap(at) != " "):
            break
        if number := scan.number_at.get(at):
            ends = scan.starts_sentence(number.last + 1) or scan.word(number.last + 1) in scan.words.clause_starts
            words = {scan.word(before) for before in range(first, at)}
            everyday = words and words <= scan.words.common | scan.words.password_states
            introduces = words & (scan.words.stand_ins | scan.words.fillers) or scan.word(first) in ("yes", "es", "is")
            tells_when = len(number.digits) == 4 or scan.word(at - 1) in scan.words.approximations | {"at", "on"}
            fits = everyday and ends and len(number.digits) > 1 and not (number.quantity or introduces or tells_when)
            return number.last if fits else None
    return None


def _opens_value(scan: Scan, at: int) -> bool:
    glued = bool(scan.word(at + 1)) and scan.gap(at + 1) in ("", "_", "@", "$", "#")
    return glued or at in scan.number_at or (scan.is_spelled(at) and scan.is_spelled(at + 1))


def _goes_on(scan: Scan, at: int) -> bool:
    if not scan.is_free(at) or scan.follows_placeholder(at):
        return False
    gap = scan.gap(at)
    if " " not in gap and "\n" not in gap:
        return True
    if at in scan.number_at:
        return not scan.number_at[at].quantity
    if scan.is_spelled(at) and (scan.is_name(at) or scan.is_spelled(at + 1) or scan.is_spelled(at - 1)):
        return True
    if scan.starts_sentence(at) or at in scan.in_cue:
        return False
    if scan.word(at) in scan.words.additions and _resumes(scan, at + 1):
        return True
    if scan.word(at) in scan.words.number_joiners:
        return at + 1 in scan.number_at
    return scan.is_name(at) if "," in gap else scan.word(at) not in scan.words.clause_starts


def _resumes(scan: Scan, first: int) -> bool:
    """The rest of "capital T, and then the number seven"."""
    for at in range(first, first + 4):
        if at in scan.number_at:
            return not scan.number_at[at].quantity and not scan.words.link.fullmatch(scan.word(at + 1))  # "new one is"
        if scan.word(at) not in scan.words.glue or scan.starts_sentence(at):
            return scan.word(at) in scan.words.symbols or scan.word(at) in scan.words.alphabet
    return False


def _continues(scan: Scan) -> bool:
    """A further piece is spelled, or ends in a number: "finch forty two". Or it is a second try: "then it's wren"."""
    if scan.placeholders:
        return False
    if scan.bare:
        return True
    last = len(scan.tokens) - 1
    if scan.speaker == "caller" and scan.word(last - 1) in scan.words.stand_ins | scan.words.attempts:
        return scan.only_glue(0, last - 1)
    return len(scan.tokens) <= 4 and any(not number.quantity for number in scan.numbers)


def _claim_mixed_chunks(scan: Scan, topic: str) -> None:
    """Near the word "password", letters run together with digits are one, whatever the grammar."""
    for chunk in _CHUNK.finditer(scan.folded):
        first, last = scan.token_from(chunk.start()), scan.token_from(chunk.end()) - 1
        if len(chunk[0]) >= 6 and _MIXED.search(chunk[0]) and scan.is_free(first) and scan.is_free(last):
            _claim_with_symbols(scan, first, last, topic)
