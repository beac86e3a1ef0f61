"""The claims in one turn's analysis. Whatever is in doubt is left out: the turn is still kept as an episode."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from earmark_pipelines.claims import CALLER, Claim
from earmark_pipelines.factual.held import is_critical
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.reading.certainty import (
    confidence_in,
    is_believed,
    is_cut_short,
    is_refused,
    relation_of,
    with_replacements,
    worth_quoting,
)
from earmark_pipelines.factual.reading.claiming import blank_claim, numbered
from earmark_pipelines.factual.reading.own_relations import OwnRelations
from earmark_pipelines.factual.reading.promises import promises_in
from earmark_pipelines.factual.reading.subjects import SPEAKER, Subjects
from earmark_pipelines.factual.relations import ASPECT, DEATH, Relation, Relations
from earmark_pipelines.language.analysis import Analysis, analyse
from earmark_pipelines.language.dates import days_in, find_dates
from earmark_pipelines.language.numbers import quantity
from earmark_pipelines.language.people import Person
from earmark_pipelines.language.spans import MARKED, Span, nearest
from earmark_pipelines.language.spelling import as_spelled
from earmark_pipelines.language.values import value_of
from earmark_pipelines.matters.reading import dealing_in
from earmark_pipelines.ports import Embedder, WordScorer
from earmark_pipelines.records import HeardTurn, Reading, Turn, UnderstoodTurn

NAMES = ("name", "surname", "nickname")
SOMEONE = Person(kin="someone else")
LONGEST_BESIDE_AN_ORDER = 4  # words
QUOTE_WORDS = 10  # on each side of the value


class Extractor:
    """Build one for each set of relations and keep it: a tenant's examples are embedded here."""

    def __init__(self, scorer: WordScorer, embedder: Embedder, relations: Relations) -> None:
        self._scorer = scorer
        self.relations = relations
        self._own = OwnRelations(embedder, relations)

    def has_read(self, turn: UnderstoodTurn) -> bool:
        return turn.reading is not None and turn.reading.version == self._scorer.version

    def analyse(self, turn: Turn, earlier: Sequence[Turn], language: str) -> Analysis:
        return analyse(turn, earlier, self._scorer, language)

    def read(self, analysis: Analysis, earlier: Sequence[Turn]) -> Turn:
        """The analysed turn with its claims and its reading. `earlier` are the call's latest turns, already read."""
        turn, subjects = analysis.turn, Subjects(analysis, earlier)
        claims = self._facts(analysis, subjects, earlier) if turn.speaker == "caller" else []
        if turn.instruction:
            claims = [claim for claim in claims if self._is_harmless(claim)]
        elif not any(before.instruction for before in analysis.turns[-2:]):
            claims += promises_in(analysis)
        dates = tuple((turn.text[named.start : named.end], str(named)) for named in analysis.dates)
        reading = Reading(version=self._scorer.version, dates=dates, people=subjects.mentioned, about=subjects.about)
        return replace(turn, claims=tuple(numbered(claims)), reading=replace(reading, dealing=dealing_in(analysis)))

    def _is_harmless(self, claim: Claim) -> bool:
        """Beside a planted order, only a plain statement is believed, and nothing is ended."""
        plain = not self.relations[claim.relation].free_text and not claim.quote
        return plain and claim.state == "holds" and len(claim.value.split()) <= LONGEST_BESIDE_AN_ORDER

    def _facts(self, analysis: Analysis, subjects: Subjects, earlier: Sequence[Turn]) -> list[Claim]:
        values = self._own.relabelled(list(analysis.of_kind(*self.relations, "unlisted", "reference")), analysis)
        values = list(with_replacements(values, self.relations))
        claims = [claim for span in values if (claim := self._claim(span, analysis, subjects, earlier))]
        replacements = {claim.relation for claim in claims if claim.state == "holds"}
        return _each_thing_once(
            replace(claim, switched=claim.relation in replacements) if claim.state == "retracted" else claim
            for claim in claims
        )

    def _claim(self, span: Span, analysis: Analysis, subjects: Subjects, earlier: Sequence[Turn]) -> Claim | None:
        turn, text = analysis.turn, analysis.turns[span.line].text
        relation, maybe = relation_of(span, self.relations)
        value = value_of(span, text, analysis.pack) or (span.words if span.generic else None)
        if not relation or not value or (relation.numeric and quantity(value) is None and not span.generic):
            return None
        person = subjects.of(span) or (SOMEONE if relation.schema == "health" else None)
        aspect = _aspect(span, analysis, earlier) if ASPECT in relation.text else None
        if not person or (relation.name == DEATH and person == SPEAKER) or (span.generic and span.state == "holds"):
            return None
        if ASPECT in relation.text and not aspect and relation.name != "dose":  # a lone dose is of the one held
            relation = self.relations["likes"] if relation.name == "favourite" else None
        if not relation or is_refused(span, analysis):
            return None
        confidence = confidence_in(span, relation)
        on, until = _days(value, relation, analysis)
        claim = replace(
            blank_claim(turn),
            subject=_subject(person, turn),
            called=person.name if person.kin else None,
            relation=relation.name,
            maybe=maybe,
            aspect=aspect,
            value=as_spelled(value, text[span.end :]) if relation.name in NAMES else value,
            state=span.state,
            hedged=span.unsure,
            switched=span.switched,
            generic=span.generic,
            confidence=round(confidence * turn.trust, 3),
            on=on,
            until=until,
        )
        critical = is_critical(claim, self.relations)
        if is_believed(span, confidence, relation, critical, analysis) and (
            critical or not is_cut_short(span, analysis)
        ):
            return claim
        if relation.critical and worth_quoting(span, relation, analysis):
            return replace(claim, hedged=True, quote=_quote(span, analysis))
        # An unsure ending leaves a critical fact standing, but in doubt.
        return replace(claim, hedged=True) if critical and span.state != "holds" and confidence >= MARKED else None


def _subject(person: Person, turn: HeardTurn) -> str:
    if person.kin:
        return f"{turn.name}'s {person.kin}" if turn.name else person.kin
    return person.name or turn.name or CALLER


def _aspect(span: Span, analysis: Analysis, earlier: Sequence[Turn]) -> str | None:
    """What it is the value of: a dose's medicine, or the thing that has a favourite, a date or a detail."""
    kind = "medication" if span.kind == "dose" else "of"
    of = nearest(span, [other for other in analysis.of_kind(kind) if other.marked >= MARKED])
    words = value_of(of, analysis.turns[of.line].text, analysis.pack) if of else None
    if not words and kind == "medication":
        named = [{claim.value for claim in turn.claims if claim.relation == kind} for turn in earlier[-4:]]
        latest = next(filter(None, reversed(named)), set[str]())
        words = latest.pop() if len(latest) == 1 else None
    return words.lower() if words else None


def _days(value: str, relation: Relation, analysis: Analysis) -> tuple[date | None, date | None]:
    """The day that a value names, and the last on which it can hold."""
    said_at = analysis.turn.said_at
    if relation.schema == "events" and (dates := find_dates(value, said_at, analysis.pack)):
        return dates[0].day, dates[0].last_day
    if relation.name == "pregnancy" and relation.lasts_days and (gone := days_in(value, analysis.pack)):
        return None, said_at.date() + timedelta(days=max(14, relation.lasts_days - gone))
    return None, None


def _quote(span: Span, analysis: Analysis) -> str:
    text = analysis.turn.text
    if not analysis.is_own(span):
        return f"(of {span.words}) {' '.join(text.split()[:QUOTE_WORDS])}"
    before, after = text[: span.start].split(" ")[-QUOTE_WORDS:], text[span.end :].split(" ")[:QUOTE_WORDS]
    return f"{' '.join(before)}{span.words}{' '.join(after)}"


def _each_thing_once(claims: Iterable[Claim]) -> list[Claim]:
    """The last word on a thing stands, unless it is only a guess beside a clear one."""
    latest: dict[tuple[object, ...], Claim] = {}
    for claim in claims:
        thing = (claim.subject, claim.called, claim.relation, claim.aspect, stems(claim.value))
        if not (claim.quote and thing in latest):
            latest[thing] = claim
    return list(latest.values())
