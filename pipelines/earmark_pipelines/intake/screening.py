"""A turn's one run through the analyser, and what is left of the turn and of its analysis once the secrets are out."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TypeVar

from earmark_pipelines.factual import Extractor
from earmark_pipelines.intake.so_far import SoFar
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.dates import DateMention
from earmark_pipelines.language.spans import Span
from earmark_pipelines.records import Turn
from earmark_pipelines.redaction import Finding, Line, Redacted, Redactor
from earmark_pipelines.redaction.scan import Scan
from earmark_pipelines.words import normalised

Placed = TypeVar("Placed", Span, DateMention)


@dataclass(frozen=True, slots=True)
class Screened:
    turn: Turn
    analysis: Analysis | None  # None for a tool's report
    findings: tuple[Finding, ...]
    earlier: Mapping[str, Redacted]  # by id, the stored turns that it showed to hold a secret
    so_far: SoFar  # which now knows its secrets


def screen(
    turn: Turn, so_far: SoFar, language: str, extractor: Extractor, redactor: Redactor, *, only_sure: bool = False
) -> Screened:
    turn, unkept = replace(turn, text=normalised("NFC", turn.text)), so_far.unkept
    analysis = None if turn.tool else extractor.analyse(turn, so_far.context, language)
    lines = [*so_far.kept, *filter(None, [unkept.reply]), turn]
    places = {line.id: at for at, line in enumerate(lines)}
    marks = [replace(span, line=places[analysis.turns[span.line].id]) for span in analysis.spans] if analysis else []
    said = [(line.speaker, line.text) for line in lines]
    scans = {(who, text): so_far.scans.get((who, text)) or Scan(Line(who, text)) for who, text in said}
    results = redactor.redact_last(
        [scans[line.speaker, line.text].unclaimed(unkept.secrets.get(line.id, ())) for line in lines],
        marks,
        [finding for findings in unkept.secrets.values() for finding in findings],
        only_sure=only_sure,
    )
    redacted = dict(zip(places, results, strict=True))
    if results[-1].findings:
        del scans[said[-1]]
    return Screened(
        turn=replace(turn, text=results[-1].text),
        analysis=analysis and _without_secrets(analysis, redacted, unkept.reply),
        findings=results[-1].findings,
        earlier={line.id: redacted[line.id] for line in so_far.kept if redacted[line.id].findings},
        so_far=replace(
            so_far,
            unkept=unkept.with_secrets({line: result.findings for line, result in redacted.items()}),
            scans=scans,
        ),
    )


def _without_secrets(analysis: Analysis, redacted: Mapping[str, Redacted], left_out: Turn | None) -> Analysis:
    """No span that touches a secret is left, so no piece of one can become a fact."""
    spans: list[Span] = []
    for line, turn in enumerate(analysis.turns):
        if turn is not left_out:
            spans += _moved((span for span in analysis.spans if span.line == line), redacted[turn.id])
    return replace(
        analysis,
        turns=[replace(turn, text=redacted[turn.id].text) for turn in analysis.turns],
        spans=spans,
        dates=list(_moved(analysis.dates, redacted[analysis.turn.id])),
    )


def _moved(found: Iterable[Placed], redacted: Redacted) -> Iterator[Placed]:
    ends = [end for _, end, _ in redacted.edits]
    shifts = [0, *accumulate(length - (end - start) for start, end, length in redacted.edits)]
    for each in found:
        before = bisect_right(ends, each.start)
        if before == len(ends) or each.end <= redacted.edits[before][0]:
            yield replace(each, start=each.start + shifts[before], end=each.end + shifts[before])
