"""The one reading of a turn, from which its facts, promises, dates and people are drawn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from earmark_pipelines.language.dates import DateMention, find_dates
from earmark_pipelines.language.pack import Pack, language_of
from earmark_pipelines.language.spans import Span, spans_in
from earmark_pipelines.ports import WordScorer
from earmark_pipelines.records import Turn

CONTEXT_TURNS = 3


@dataclass(frozen=True, slots=True)
class Analysis:
    turns: Sequence[Turn]  # the context, and last the turn that was read
    pack: Pack
    spans: Sequence[Span]  # in spoken order. One in the context is there because this turn confirms or denies it
    acts: Mapping[str, float]  # the chance of each speech act, in whichever piece of the turn it is highest
    dates: Sequence[DateMention]

    @property
    def turn(self) -> Turn:
        return self.turns[-1]

    def of(self, turn: Turn) -> "Analysis":
        """For the same words, once more is known of their turn."""
        return replace(self, turns=[*self.turns[:-1], turn])

    def is_own(self, span: Span) -> bool:
        return span.line == len(self.turns) - 1

    def of_kind(self, *kinds: str) -> Iterator[Span]:
        return (span for span in self.spans if span.kind in kinds)


def analyse(turn: Turn, earlier: Sequence[Turn], scorer: WordScorer, usual_language: str) -> Analysis:
    """`earlier` holds the latest turns of the same call, from both sides, oldest first."""
    turns = [*earlier[-CONTEXT_TURNS:], turn]
    texts, labels = [each.text for each in turns], scorer.labels
    spans: dict[tuple[int, int], Span] = {}
    acts = dict.fromkeys(labels["act"], 0.0)
    past: dict[int, float] = {}  # by where each of the turn's words starts
    for words, in_context, chances in scorer.score([(each.speaker == "caller", each.text) for each in turns]):
        # A long turn's pieces overlap, and a span is best read in the piece that has it.
        spans = {span.place: span for span in spans_in(texts, words, chances, labels)} | spans
        acts = {act: max(acts[act], chance) for act, chance in zip(acts, chances["act"][0].tolist(), strict=True)}
        tenses = chances["state"][in_context:, labels["state"].index("past")].tolist()
        past.update(zip((start for _, start, _ in words[in_context:]), tenses, strict=True))

    def is_past(start: int, end: int) -> bool:
        within = [past[at] for at in range(start, end) if at in past]
        return sum(within) > len(within) / 2

    pack = language_of(turn.text, language_of(" ".join(texts[:-1]), usual_language).code)
    ordered = [spans[place] for place in sorted(spans)]
    return Analysis(turns, pack, ordered, acts, find_dates(turn.text, turn.said_at, pack, is_past))
