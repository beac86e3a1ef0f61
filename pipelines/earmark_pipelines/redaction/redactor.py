"""Runs the finders over a call and writes the placeholders."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from types import MappingProxyType

from earmark_pipelines.language.spans import Span as Mark
from earmark_pipelines.redaction.context import Context
from earmark_pipelines.redaction.finders.addresses import find_addresses
from earmark_pipelines.redaction.finders.codes import find_codes
from earmark_pipelines.redaction.finders.dates import find_birth_dates, find_spoken_ip_addresses
from earmark_pipelines.redaction.finders.dictation import find_answer, find_dictation
from earmark_pipelines.redaction.finders.echoes import find_dictated_codes, find_echoes, find_unnamed_pieces
from earmark_pipelines.redaction.finders.emails import find_emails
from earmark_pipelines.redaction.finders.marks import find_marked, ordinary_tokens
from earmark_pipelines.redaction.finders.passwords import find_passwords
from earmark_pipelines.redaction.finders.shapes import find_shapes
from earmark_pipelines.redaction.lines import CATEGORIES, Finding, Line, Redacted, Span
from earmark_pipelines.redaction.scan import Scan

_CUSTOM_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_PLACEHOLDER = re.compile(r"\[[A-Z][A-Z0-9_]{0,63}\]")


class Redactor:
    """Keeps nothing between calls to `redact`, so one instance serves any number of threads."""

    def __init__(
        self, categories: Collection[str] = CATEGORIES, custom: Mapping[str, str] = MappingProxyType({})
    ) -> None:
        for category in categories:
            if category not in CATEGORIES and category not in custom:
                raise ValueError(f"Unknown redaction category {category!r}. Choose from: {', '.join(CATEGORIES)}.")
        self._categories = frozenset(categories)
        self._custom = {name: _compile(name, expression) for name, expression in custom.items()}

    def redact(self, lines: Sequence[Line]) -> list[Redacted]:
        """By rule alone, one result a line. Pass a whole call, or the newest line after the `WINDOW` before it."""
        scans, context, kept = [Scan(line) for line in lines], Context(), []
        for scan in scans:
            _find_in_line(scan, context)
            context.after(scan)
            kept.append(list(context.topics) == ["ordinary"])
        find_unnamed_pieces(scans, kept)
        find_echoes(scans, _spans(scans))
        find_dictated_codes(scans, kept)
        find_echoes(scans, _spans(scans))  # of those codes
        return [_replace(scan.text, self._chosen_spans(scan)) for scan in scans]

    def redact_last(
        self, scans: Sequence[Scan], marks: Sequence[Mark], known: Sequence[Finding], *, only_sure: bool = False
    ) -> list[Redacted]:
        """One result a line, where all but the last are redacted already, and change only for what the last shows.

        `marks` are the analyser's, with their `line` counted in `scans`. `known` are the call's secrets so far.
        """
        *earlier, last = scans
        context, kept = Context(), []
        for scan in earlier:
            context.before(scan)
            context.after(scan)
            kept.append(list(context.topics) == ["ordinary"])
        own = [mark for mark in marks if mark.line == len(earlier)]
        if only_sure:
            last.ordinary = range(len(last.tokens))
            if context.started and last.speaker == "caller" and not last.bare:  # the question has had its answer
                context.topics = {}
        elif context.questioned or not last.bare:
            last.ordinary = ordinary_tokens(last, own)
        _find_in_line(last, context)
        asked = copy(context)
        context.after(last)
        kept.append(list(context.topics) == ["ordinary"])
        find_unnamed_pieces(scans, kept)
        find_echoes([last], [*known, *last.spans])
        find_dictated_codes([last], kept[-1:])
        if last.speaker == "caller":
            find_answer(last, asked)
            if not only_sure:
                find_dictation(last, own, asked)
        find_marked(last, own, asked, only_sure=only_sure)
        # An earlier line's own context may be out of sight by now, so it is not judged again by itself.
        if not last.spans:
            earlier = [scan.unclaimed() for scan in earlier]
        for at, scan in enumerate(earlier):
            find_marked(scan, [mark for mark in marks if mark.line == at], Context(), only_sure=True)
        find_echoes([*earlier, last], _spans([*earlier, last]))
        changed = (_replace(scan.text, self._chosen_spans(scan) if scan.spans else []) for scan in earlier)
        return [*changed, _replace(last.text, self._chosen_spans(last))]

    def _chosen_spans(self, scan: Scan) -> list[Span]:
        spans = list(self._custom_spans(scan)) if self._custom else []
        return spans + [span for span in scan.spans if span.category in self._categories]

    def _custom_spans(self, scan: Scan) -> Iterator[Span]:
        """In the line as written, and again with its numbers in figures, where a match must take each number whole."""
        placed = {at for found in _PLACEHOLDER.finditer(scan.text) for at in range(*found.span())}
        figures, origins = scan.in_figures()
        for name, pattern in self._custom.items():
            matches = [(*found.span(), found[0]) for found in pattern.finditer(scan.text) if found[0]]
            for found in pattern.finditer(figures):
                inside = origins[found.start() : found.end()]
                around = origins[max(0, found.start() - 1) : found.start()] + origins[found.end() : found.end() + 1]
                if inside and inside[0] not in around and inside[-1] not in around:
                    matches.append((inside[0][0], inside[-1][1], found[0]))
            for start, end, value in matches:
                if not placed.issuperset(range(start, end)):
                    yield Span(start, end, name, value.casefold())


def _compile(name: str, expression: str) -> re.Pattern[str]:
    if not _CUSTOM_NAME.fullmatch(name):
        raise ValueError(f"Custom redaction category {name!r} must be a letter, then letters, digits or underscores.")
    try:
        pattern = re.compile(expression, re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise ValueError(f"Custom redaction category {name!r} has a bad regular expression: {error}.") from error
    if pattern.fullmatch(""):
        raise ValueError(f"Custom redaction category {name!r} has an expression that matches empty text.")
    return pattern


def _find_in_line(scan: Scan, context: Context) -> None:
    """Every category is looked for, so that a phone number the tenant keeps is not taken for something else."""
    context.before(scan)
    find_shapes(scan)
    find_spoken_ip_addresses(scan)
    find_emails(scan, context)
    find_passwords(scan, context)
    find_birth_dates(scan, context)
    find_addresses(scan, context)
    find_codes(scan, context)


def _spans(scans: Sequence[Scan]) -> list[Span]:
    return [span for scan in scans for span in scan.spans]


def _replace(text: str, spans: list[Span]) -> Redacted:
    """Spans that overlap share the placeholder of the one that starts first."""
    parts, findings, done = [], [], 0
    edits: list[tuple[int, int, int]] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.start >= done:
            parts += [text[done : span.start], f"[{span.category.upper()}]"]
            edits.append((span.start, span.end, len(parts[-1])))
        if span.end > done:
            findings.append(Finding(span.category, span.value))
            edits[-1], done = (edits[-1][0], span.end, edits[-1][2]), span.end
    return Redacted("".join(parts) + text[done:], tuple(findings), tuple(edits))
