"""What either side undertook to do, and which undertaking a later report is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.factual.reading.claiming import blank_claim
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.dates import find_dates
from earmark_pipelines.language.pack import packs
from earmark_pipelines.language.spans import MARKED, Span
from earmark_pipelines.language.values import EDGES, MARKUP
from earmark_pipelines.words import FUNCTION_WORDS, content_terms

# The analyser's kinds of span, and the kinds of action that are stored.
ACTIONS = {kind: kind for kind in ("call", "refund", "send", "pay", "arrange", "visit")} | {"task": "other"}
THRESHOLD = 0.6
CLAUSE_END = re.compile(r"[.!?,;]")
LONGEST_DEED = 20  # words
VAGUE = content_terms(
    " ".join(" ".join([*pack.deeds, *pack.calendar.weekdays, *pack.calendar.near]) for pack in packs().values())
)


def promises_in(analysis: Analysis) -> Iterator[Claim]:
    """Promises that are made, and reports that something was done, which may or may not have been promised."""
    turn = analysis.turn
    deeds = [deed for deed in analysis.of_kind(*ACTIONS) if deed.chance_of(*ACTIONS) >= THRESHOLD]
    for at, deed in enumerate(deeds):
        if deed.state not in ("holds", "past") or _is_asked(analysis, deed):
            continue
        made = _made_before(analysis, deed)
        if made and not analysis.dates:  # this turn adds nothing to it
            continue
        by_agent = (turn.speaker == "agent") != (deed.owner == "other")
        yield replace(
            blank_claim(turn),
            kind="promise",
            subject="agent" if by_agent else turn.name or CALLER,
            relation=made[0].relation if len(made) == 1 else ACTIONS[deed.kind],
            value=_words_of(analysis, deed),
            state=deed.state,
            on=_due(analysis, deed, deeds[at + 1 :], first=not at) if deed.state == "holds" else None,
        )


def _words_of(analysis: Analysis, deed: Span) -> str:
    """They run on to the clause's end, since "about the scan" is what tells one call back from another."""
    text = analysis.turns[deed.line].text
    dates = analysis.dates if analysis.is_own(deed) else find_dates(text, analysis.turn.said_at, analysis.pack)
    deeds = (other for other in analysis.of_kind(*ACTIONS) if other.line == deed.line and other.marked >= MARKED)
    starts = [*(each.start for each in dates), *(each.start for each in deeds)]
    starts += [found.start() for pattern in (CLAUSE_END, MARKUP) if (found := pattern.search(text, deed.end))]
    words = text[deed.start : min((at for at in starts if at >= deed.end), default=len(text))].split()[:LONGEST_DEED]
    while len(words) > len(deed.words.split()) and words[-1].lower() in FUNCTION_WORDS:
        words.pop()
    return " ".join(words).rstrip(EDGES)


def _is_asked(analysis: Analysis, deed: Span) -> bool:
    """A question promises nothing until it is answered. One with a tag, "I'll ring, okay?", is no question."""
    clause_end = CLAUSE_END.search(analysis.turn.text, deed.end) if analysis.is_own(deed) else None
    return bool(clause_end and clause_end[0] == "?")


def _made_before(analysis: Analysis, deed: Span) -> list[Claim]:
    """For a deed in an earlier turn, the promises that that turn made by itself."""
    if analysis.is_own(deed) or deed.state != "holds":
        return []
    return [claim for claim in analysis.turns[deed.line].claims if claim.kind == "promise" and claim.state == "holds"]


def _due(analysis: Analysis, deed: Span, later: Sequence[Span], first: bool) -> date | None:
    """The last day named before the next promise, so that a slip is put right."""
    said_at, dates = analysis.turn.said_at, analysis.dates
    if analysis.is_own(deed):
        end = later[0].start if later else len(analysis.turn.text)
        after = [each for each in dates if deed.start <= each.start < end]
        dates = after or [each for each in dates if each.start < deed.start and first]
    else:
        dates = dates or find_dates(analysis.turns[deed.line].text, said_at, analysis.pack)
    return next((each.day for each in reversed(dates) if each.day >= said_at.date()), None)


def best_match(words: str, candidates: Sequence[str]) -> int | None:
    """Which of the promises of one kind these words are about. With no topic on one side, only a lone one will do."""
    said, topics = content_terms(words) - VAGUE, [content_terms(candidate) - VAGUE for candidate in candidates]
    shared = [len(said & topic) for topic in topics]
    if any(shared):
        return shared.index(max(shared))
    return 0 if len(topics) == 1 and not (said and topics[0]) else None
