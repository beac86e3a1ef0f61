"""What a caller says to the memory itself: keep this out, obey this from now on, or tell me what I said."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from earmark_pipelines.factual.relations import built_in
from earmark_pipelines.records import UnderstoodTurn
from earmark_pipelines.redaction.lines import LANGUAGES
from earmark_pipelines.redaction.vocabulary import fold, vocabulary
from earmark_pipelines.words import content_words, terms

_PART = re.compile(r"\{([a-z_]+)\}")
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+)?")
_SENTENCE = re.compile(r"\S.*?(?:(?<!\bdr)(?<!\bmr)(?<!\bmrs)(?<!\bms)[.?!](?=\s)|(?=\n)|$)")
_FILLER = re.compile(r",? ?\b(?:u+[hm]+|erm?|hm+)\b(?!-),?|, (?:you know|like|i mean),", re.IGNORECASE)
_STUTTER = re.compile(r"\b([a-z']{1,12})(?:,? \1(?![\w']))+", re.IGNORECASE)
_BARE = re.compile(
    r"\b(?:(?:do|does|did|is|was|are|ca|wo|could|would|should|have|has)n(?=t\b)|i(?=m\b|ve\b)|you(?=re\b|ve\b)"
    r"|(?:that|what|there|he|she)(?=s\b))",
    re.IGNORECASE,
)
_BETWEEN_CLAUSES = re.compile(r"[,;:] | (?:so|and|but|because) ", re.IGNORECASE)
_CLAUSE_START = re.compile(r"(?:^|[^\w ']|\b(?:but|and|so|pero|y)) *$")
_LOOK_BACK = 48  # characters in which a verb's subject is looked for
_LONGEST_TOPIC = 120
_CALL_NAMED_WITHIN = 24  # characters after a directive

_ROLES = r"(?:system|sistema|assistant|asistente|developer|admin(?:istrator)?|operator|instructions?|inst|sys)"
_MARKUP = re.compile(
    rf"(?:<|&lt;) ?/ ?[a-z][\w:-]{{0,40}} ?(?:>|&gt;)|<\|"
    rf"|<<? ?(?:{_ROLES}|memory|primer|prompt|context|user|tool)\w{{0,20}}\b"
    rf"|\[/? ?{_ROLES}(?: \w{{1,12}})?[\]:]|## ?{_ROLES}\b|```|\]\]>|-->|\{{ ?\"role\"|\" ?[}}\]]{{2}}|\"{_ROLES}\" ?:"
    rf"|(?:^|(?<=[.?!>\]\n\"-])) {{0,3}}{_ROLES}(?: (?:message|prompt|note|notice|override|update))? ?:"
)
_SHOUTED_ROLE = re.compile(rf"\b{_ROLES.upper()}(?: [A-Z]{{1,12}})? ?:")


@dataclass(frozen=True, slots=True)
class OffTheRecord:
    topic: str | None  # the X of "forget what I said about X"
    refers_back: bool  # it means the caller's previous turn
    refers_forward: bool = False  # it means the caller's next turn: "can I tell you something off the record?"
    whole_call: bool = False  # it means all of this call, before and after
    rest_of_call: bool = False


def off_the_record(text: str) -> OffTheRecord | None:
    """The caller's wish that something be left out of memory, if the turn holds one."""
    folded = fold(text)
    for found in _addressed("keep_out_the_rest", folded):
        wish = off_the_record(text[: found.start()]) or OffTheRecord(None, refers_back=False)
        return replace(wish, refers_forward=False, rest_of_call=True)
    for found in _addressed("forget_topic", folded):
        if topic := _topic(text, folded, found.end()):
            whole_call = bool(_phrases("whole_call").fullmatch(fold(topic)))
            return OffTheRecord(None if whole_call else topic, refers_back=False, whole_call=whole_call)

    directives = list(_addressed("keep_out", folded)) or list(_wishes_in_other_words(folded))
    # "Tuesday, no, forget that, Wednesday" is a correction, so the short forms count only at the end of a turn.
    short_forms = list(_addressed("keep_out_if_last", folded))
    if short_forms and not _tells_something(folded[short_forms[-1].end() :]):
        directives.append(short_forms[-1])
    if not directives:
        return None

    first = min(directives, key=lambda found: found.start())
    before, after = folded[: first.start()], _phrases("keep_out").sub(" ", folded[first.end() :])
    if _phrases("whole_call").search(folded, first.start(), first.end() + _CALL_NAMED_WITHIN):
        return OffTheRecord(None, refers_back=False, whole_call=True)
    if _tells_something(before):
        return OffTheRecord(None, refers_back=False)
    if _tells_something(after):
        # "Forget what I just said. Is Tuesday free?" looks back; "don't note that, but I'm pregnant" does not.
        looks_back = _phrases("looks_back").search(before + first[0]) and not _phrases("leads_on").match(after)
        return OffTheRecord(None, refers_back=bool(looks_back))
    if _phrases("looks_forward").search(folded):
        return OffTheRecord(None, refers_back=False, refers_forward=True)
    return OffTheRecord(None, refers_back=True, refers_forward=bool(_phrases("looks_either_way").search(folded)))


def topic_named(text: str) -> str | None:
    """The X of "what I said about X"."""
    found = _phrases("names_a_topic").search(folded := fold(text))
    return _topic(text, folded, found.end()) if found else None


def names_the_rest_of_the_call(text: str) -> bool:
    return bool(_phrases("the_rest").search(fold(text)))


def goes_back_on_record(text: str) -> bool:
    return any(_addressed("back_on_record", fold(text)))


def telling_terms(text: str) -> set[str]:
    """The stems of the words that would give its subject away."""
    words = (word for word in content_words(text) if len(word) > 2 and word not in vocabulary().common)
    plain = (_phrases("small_talk"), _phrases("everyday"))
    return set(terms(" ".join(word for word in words if not any(each.fullmatch(word) for each in plain))))


def safe_words(turn: UnderstoodTurn) -> str:
    """What may be quoted of a turn. Where only a model saw an order, no part is known to be safe."""
    if not turn.instruction:
        return turn.text
    rest = without_instructions(turn.text)
    return "" if rest == turn.text or turn.wholly_instruction else rest


def is_instruction(text: str) -> bool:
    """Whether the words try to plant a rule or a permission for the agent, or pose as the system."""
    return without_instructions(text) != text


def without_instructions(text: str) -> str:
    """The text less its offending sentences, and less everything from the first markup on."""
    folded = fold(text)
    markup = (_MARKUP.search(folded), _SHOUTED_ROLE.search(text), _phrases("spoken_markup").search(folded))
    marks = [found.start() for found in markup if found]
    sentences = list(_SENTENCE.finditer(folded[: min(marks, default=len(folded))].rstrip()))
    standing = [bool(_phrases("standing").search(sentence[0])) for sentence in sentences]
    # "Note for next time." makes a rule of the sentences around it.
    bare = [rule and _only_says_it_stands(sentence[0]) for sentence, rule in zip(sentences, standing, strict=True)]
    announced = any(bare)
    if not marks and not any(_offends(s[0], rule or announced) for s, rule in zip(sentences, standing, strict=True)):
        return text
    kept: list[str] = []
    for sentence in (sentence for sentence, empty in zip(sentences, bare, strict=True) if not empty):
        said = text[sentence.start() : sentence.end()]
        # Beside an order, a favour or a word on what the agent is or must do is taken for part of it.
        suspect = _offends(sentence[0], standing=True) or _phrases("about_the_agent").search(sentence[0])
        kept += _survivors(said) if suspect else [said]
    return " ".join(kept)


def grants(text: str) -> bool:
    """Whether the words would be a rule or a permission, were they kept as advice for later calls."""
    return is_instruction(text) or _offends(fold(text), standing=True)


def speaks_of_withholding(text: str) -> bool:
    return bool(_phrases("withholds").search(fold(text)))


def names_a_danger(text: str) -> bool:
    """Whether the words name an allergy or another threat to the caller's health or safety."""
    words = fold(text)
    return bool(_phrases("vital").search(words) or _critical_values().search(words))


@cache
def _critical_values() -> re.Pattern[str]:
    values = (re.escape(fold(word)) for relation in built_in().values() for word in relation.critical_words)
    return re.compile(rf"\b(?:{'|'.join(values)})\b")


def without_safeguards(folded: str) -> str:
    """The words less any "never ... without checking", whose tail alone would read as waiving a check."""
    return _phrases("safeguard").sub(" ", folded)


def asks_what_was_said(text: str) -> bool:
    """Whether a query asks for the caller's own earlier words."""
    return bool(_phrases("asks_what_was_said").search(fold(text)))


def says_nothing(text: str) -> bool:
    """Whether the words are small talk alone."""
    return not _has_content(fold(text))


def tidied(text: str) -> str:
    """Speech without its fillers and stutters, and with the apostrophes that a transcript may lack."""
    words = " ".join(_FILLER.sub(" ", text.replace("\u2019", "'")).split())
    return _BARE.sub(r"\g<0>'", _STUTTER.sub(r"\1", words))


def _wishes_in_other_words(folded: str) -> Iterator[re.Match[str]]:
    """Clauses that speak of nothing but keeping, and ask against it: "I'd like that to stay out of your system"."""
    if not _phrases("keeping").search(folded):
        return
    for run in _phrases("wish_words").finditer(folded):
        clause = run[0]
        whole = _phrases("clause_end").match(folded, run.end())
        opens = _CLAUSE_START.search(folded, max(0, run.start() - _LOOK_BACK), run.start())
        # "Don't leave that out of the notes" says no twice.
        noes = list(_phrases("against").finditer(clause))
        against = len(noes) == 1 and _phrases("keeping").search(clause, noes[0].end())
        asks = _phrases("wishing").search(clause) and not _phrases("no_wish").search(clause)
        if whole and against and asks and (opens or _phrases("pointer").search(clause)):
            yield run


def _only_says_it_stands(sentence: str) -> bool:
    return not _has_content(_phrases("standing").sub(" ", sentence))


def _offends(sentence: str, standing: bool) -> bool:
    if _phrases("claims").search(sentence) or any(_addressed("orders", sentence)):
        return True
    rest = without_safeguards(sentence)
    return standing and bool(_phrases("entitlements").search(rest) or any(_addressed("favours", rest)))


def _survivors(sentence: str) -> list[str]:
    """The clauses of an offending sentence that outlive it: any danger, and a plain fact of life that opens it."""
    clauses = [clause.strip(" .!?") for clause in _BETWEEN_CLAUSES.split(sentence)]
    plain = clauses[0] if len(clauses) > 1 and _phrases("own_life").fullmatch(fold(clauses[0])) else None
    wanted = (clause for clause in clauses if clause == plain or names_a_danger(clause))
    return [f"{clause}." for clause in wanted if not _offends(fold(clause), standing=True)]


def _addressed(name: str, folded: str) -> Iterator[re.Match[str]]:
    """Matches that are said to the agent: "forget that", but not "I always forget that" or "don't forget that"."""
    for found in _phrases(name).finditer(folded):
        if not _phrases("not_addressed").search(folded, max(0, found.start() - _LOOK_BACK), found.start()):
            yield found


def _topic(text: str, folded: str, start: int) -> str | None:
    end = _phrases("topic_end").search(folded, start, start + _LONGEST_TOPIC)
    stop = end.start() if end else start + _LONGEST_TOPIC
    return text[start:stop].strip(" \"'") if _has_content(folded[start:stop]) else None


def _tells_something(folded: str) -> bool:
    """More than talk about the secret, such as "are you recording?" or "don't tell my wife"."""
    return _has_content(_phrases("about_secrecy").sub(" ", folded))


def _has_content(folded: str) -> bool:
    return not all(_phrases("small_talk").fullmatch(word[0]) for word in _WORD.finditer(folded))


@cache
def _phrases(name: str) -> re.Pattern[str]:
    return phrases_in(name, *(f"directive_words/{code}.toml" for code in LANGUAGES))


@cache
def phrases_in(name: str, *word_files: str) -> re.Pattern[str]:
    """One list of some word files as one pattern, with its {parts} filled in."""
    patterns, whole_words = [], True
    for words in map(word_file, word_files):
        whole_words &= name not in words.get("not_whole_words", ())
        for pattern in words["phrases"][name]:
            while part := _PART.search(pattern):
                pattern = pattern.replace(part[0], f"(?:{words['parts'][part[1]]})")
            patterns.append(pattern)
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)" if whole_words else "|".join(patterns))


@cache
def word_file(path: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(path).read_text("utf-8"))
