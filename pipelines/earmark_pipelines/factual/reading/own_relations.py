"""A tenant's own relations, which the analyser has never seen: the nearest example phrasing, with the value masked."""

import re
from collections.abc import Iterator
from dataclasses import replace

from earmark_pipelines.factual.relations import VALUE, Relations, built_in
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.spans import MARKED, Span
from earmark_pipelines.ports import Embedder

MASK = "X"
LEAST_SIMILARITY, TO_OVERRULE_THE_MODEL = 0.55, 0.7
OPEN_KINDS = ("unlisted", "detail", "successor", "possession", "provider", "plan", "reference")
SURE = 0.9
CLAUSE_BREAK = re.compile(r"[.!?;,]| (?:and|but|so|because) ")
SENTENCE_START = r"(?:^|[.!?] )(?:(?:um|uh|so|yeah|yes|well|and|oh|actually),? )*"
PLAIN_VALUE = r"(?P<value>(?:(?!not?\b|never|maybe|probably|any ?more|now\b)[\w'-]+ ?){1,4}?)"
SENTENCE_END = r"(?: ?now)?(?=[.!]|$)"


def _word_for_word(example: str) -> re.Pattern[str]:
    before, after = map(re.escape, example.rstrip(".").split(VALUE))
    return re.compile(SENTENCE_START + before + PLAIN_VALUE + after + SENTENCE_END, re.IGNORECASE)


class OwnRelations:
    def __init__(self, embedder: Embedder, relations: Relations) -> None:
        self._embedder = embedder
        self._relations = relations
        self._own = [name for name, relation in relations.items() if relation.examples and name not in built_in()]
        # The built-in examples compete, so that an own relation takes only what is nearer to it than to them.
        examples = [(name, example) for name in relations for example in relations[name].examples if self._own]
        self._patterns = [(name, _word_for_word(example)) for name, example in examples if name in self._own]
        examples += [(name, f"my {name.replace('_', ' ')} is {VALUE}") for name in self._own]
        self._names = [name for name, _ in examples]
        self._vectors = embedder.embed([example.replace(VALUE, MASK) for _, example in examples])

    def relabelled(self, values: list[Span], analysis: Analysis) -> list[Span]:
        """The values, with those of an own relation so labelled, and any that are said in an example's very words."""
        if not self._own:
            return values
        matches = {span.place: match for span in values if (match := self._match(span, analysis))}
        # A relation with one value takes the likeliest, and the others stay what they were.
        best = {name: place for place, (_, name) in sorted(matches.items(), key=lambda each: each[1])}
        names = {at: name for at, (_, name) in matches.items() if self._relations[name].many or best[name] == at}
        values = [_as_own(span, names[span.place]) if span.place in names else span for span in values]
        for quoted in self._quoted(analysis):
            apart = (v for v in values if v.line != quoted.line or v.end <= quoted.start or quoted.end <= v.start)
            values = sorted([*apart, quoted], key=lambda span: span.place)
        return values

    def _quoted(self, analysis: Analysis) -> Iterator[Span]:
        text = analysis.turn.text
        for name, pattern in self._patterns:
            for found in pattern.finditer(text):
                yield Span.unmarked(len(analysis.turns) - 1, *found.span("value"), text, name, SURE)

    def _match(self, span: Span, analysis: Analysis) -> tuple[float, str] | None:
        """How like an own relation's examples its clause is, and that relation."""
        text = analysis.turns[span.line].text
        before, after = text[max(0, span.start - 200) : span.start], text[span.end : span.end + 200]
        clause = f"{CLAUSE_BREAK.split(before)[-1]}{MASK}{CLAUSE_BREAK.split(after)[0]}".strip()
        if len(clause.split()) < 3 and span.line:  # a bare answer takes its sense from the question
            clause = f"{analysis.turns[span.line - 1].text[-200:]} {clause}"
        similarity = self._vectors @ self._embedder.embed([re.sub(r"(?i)\byour\b", "my", clause)])[0]
        name = self._names[similarity.argmax()]
        placed = span.kind not in OPEN_KINDS and span.chance_of(span.kind) >= SURE
        if name not in self._own or similarity.max() < (TO_OVERRULE_THE_MODEL if placed else LEAST_SIMILARITY):
            return None
        return float(similarity.max()), name


def _as_own(span: Span, name: str) -> Span:
    """The likeness is evidence too, for a value that the model marked only faintly."""
    return replace(span, kinds={name: 1.0}, marked=max(span.marked, min(SURE, span.marked + MARKED)))
