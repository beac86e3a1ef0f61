"""Stored turns that an earlier analyser read are read again, and what is surely a secret is taken out of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual.reading.rereading import read_again
from earmark_pipelines.intake.classify import intent_of, question_in
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.intake.screening import screen
from earmark_pipelines.intake.so_far import SoFar, Unkept
from earmark_pipelines.language.analysis import CONTEXT_TURNS
from earmark_pipelines.records import Entry, Turn
from earmark_pipelines.redaction import WINDOW
from earmark_pipelines.words import content_words

TURNS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Reread:
    entries: list[Entry] = field(default_factory=list)
    cleaned: set[str] = field(default_factory=set)  # the ids of those that lost words
    secrets: int = 0
    unkept: Unkept = field(default_factory=Unkept)  # to be given back with the same call


def read_some(call: Sequence[Entry], language: str, intake: Intake, ruled: Collection[str], unkept: Unkept) -> Reread:
    """The next few of a call's turns that are due."""
    stored = {entry.record.id: entry for entry in call}
    spoken = sorted((entry.record for entry in call if not entry.record.tool), key=lambda turn: turn.position)
    places = {turn.id: at for at, turn in enumerate(spoken)}
    so_far, secrets = SoFar(unkept=unkept), 0
    for at in [at for at, turn in enumerate(spoken) if not intake.extractor.has_read(turn)][:TURNS_AT_ONCE]:
        so_far = replace(so_far, kept=tuple(spoken[max(0, at - WINDOW) : at]))
        screened = screen(spoken[at], so_far, language, intake.extractor, intake.redactor, only_sure=True)
        for turn_id, redacted in screened.earlier.items():
            _reword(spoken, places[turn_id], redacted.text)
        if screened.findings:
            _reword(spoken, at, screened.turn.text)
        secrets += len(screened.findings) + sum(len(redacted.findings) for redacted in screened.earlier.values())
        assert screened.analysis
        earlier, so_far = spoken[max(0, at - WINDOW) : at], screened.so_far
        spoken[at] = read_again(screened.analysis.of(spoken[at]), earlier, intake.extractor, ruled)
    changed = [(stored[turn.id], turn) for turn in spoken if turn is not stored[turn.id].record]
    cleaned = {new.id for old, new in changed if (old.record.text, old.record.question) != (new.text, new.question)}
    entries = [
        intake.entry_of(new) if new.id in cleaned else intake.with_fresh_vectors(replace(old, record=new))
        for old, new in changed
    ]
    return Reread(entries, cleaned, secrets, so_far.unkept)


def _reword(spoken: list[Turn], at: int, text: str) -> None:
    """Whatever was drawn from the words that go, goes with them. The turn is then due to be read again."""
    gone = set(content_words(spoken[at].text))
    turn = spoken[at] = replace(spoken[at], text=text, reading=None)
    if turn.speaker == "caller":
        spoken[at] = replace(turn, intent=intent_of(turn))
    elif at + 1 < len(spoken) and spoken[at + 1].question:
        spoken[at + 1] = replace(spoken[at + 1], question=question_in(text))
    for near, turn in enumerate(spoken[at : at + 1 + CONTEXT_TURNS], at):
        secret = gone.difference(content_words(f"{text} {turn.text}"))
        claims = tuple(claim for claim in (_without(claim, secret) for claim in turn.claims) if claim)
        if claims != turn.claims:
            spoken[near] = replace(turn, claims=claims)


def _without(claim: Claim, secret: set[str]) -> Claim | None:
    if not secret.isdisjoint(content_words(f"{claim.value} {claim.aspect or ''} {claim.called or ''}")):
        return None
    return claim if secret.isdisjoint(content_words(claim.quote or "")) else replace(claim, quote=None)
