"""The stages of intake. Any of them may raise, and then there is nothing to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from earmark_pipelines.directives import is_instruction, off_the_record
from earmark_pipelines.episodes import is_episode, part_passages, whole_passage
from earmark_pipelines.factual import Extractor
from earmark_pipelines.intake.admission import Admission, Audit, Honoured, Refusal
from earmark_pipelines.intake.classify import intent_of, question_in, trust_in
from earmark_pipelines.intake.exclusions import (
    Erasable,
    Remembered,
    is_echo,
    repeats_what_is_private,
    secrecy_after,
    with_private,
    with_public,
)
from earmark_pipelines.intake.noise import Noise, with_noise
from earmark_pipelines.intake.orders import is_order, with_innocent_facts
from earmark_pipelines.intake.screening import Screened, screen
from earmark_pipelines.intake.so_far import SoFar
from earmark_pipelines.intake.wishes import scopes_of, wish_in
from earmark_pipelines.language.analysis import CONTEXT_TURNS, Analysis
from earmark_pipelines.language.pack import ENGLISH, language_of, packs
from earmark_pipelines.persona.senses import MoodReader
from earmark_pipelines.ports import Embedder, Vector
from earmark_pipelines.records import Collection, Entry, HeardTurn, Turn, UnderstoodTurn
from earmark_pipelines.redaction import LANGUAGES, Finding, Line, Redactor, in_uncovered_language


@dataclass(slots=True)
class _Batch:
    """What has been decided about the turns that came together. All is by the turn's own id."""

    language: str
    erasable: Erasable
    embedded: Mapping[str, Vector] | None
    added: dict[str, Entry] = field(default_factory=dict)
    reworded: dict[str, Entry] = field(default_factory=dict)
    erased: list[str] = field(default_factory=list)
    audits: dict[str, Audit] = field(default_factory=dict)
    left_out: list[tuple[Turn, Refusal]] = field(default_factory=list)

    def leave_out(self, turn: Turn, why: Refusal, honoured: Honoured | None = None) -> None:
        self.audits[turn.id] = Audit(turn.turn_id, why, honoured=honoured)
        self.left_out.append((turn, why))

    def erase(self, turn: Turn, call_id: str) -> None:
        if self.added.pop(turn.id, None):
            self.leave_out(turn, "off_the_record")
            return
        self.reworded.pop(turn.id, None)
        self.erased.append(turn.id)
        if turn.call_id == call_id:
            self.left_out.append((turn, "off_the_record"))


@dataclass(frozen=True, slots=True)
class Intake:
    redactor: Redactor
    embedder: Embedder
    extractor: Extractor
    noise: Noise | None = None
    store_uncovered_languages: bool = False
    moods: MoodReader | None = None

    def admit(
        self,
        heard: Sequence[Turn],
        language: str,
        so_far: SoFar | None = None,
        remembered: Remembered = list,
        embedded: Mapping[str, Vector] | None = None,
    ) -> Admission:
        """`heard` is new, and is taken one turn at a time however many come together.

        `remembered` gives all the caller has said. `embedded` has any vectors that are at hand already, by their text.
        """
        so_far = so_far or SoFar()
        if not self.stores(language):
            return Admission(audits=[Audit(turn.turn_id, "language_not_covered") for turn in heard], so_far=so_far)
        batch = _Batch(language, Erasable(remembered), embedded)
        for turn in so_far.kept:
            batch.erasable.add(turn)
        for turn in heard:
            so_far = self._take(turn, so_far, batch)
        return Admission(
            added=list(batch.added.values()),
            reworded=list(batch.reworded.values()),
            erased=batch.erased,
            audits=list(batch.audits.values()),
            left_out=batch.left_out,
            so_far=so_far,
        )

    def stores(self, language: str) -> bool:
        return language in LANGUAGES or self.store_uncovered_languages

    def sanitise(self, text: str) -> str:
        """For text that is no part of a conversation."""
        return self.redactor.redact([Line("caller", text)])[0].text

    def entry_of(self, turn: Turn, embedded: Mapping[str, Vector] | None = None) -> Entry:
        vectors = None
        if is_episode(turn):
            at_hand = embedded.get(whole_passage(turn)) if embedded and not self.noise else None
            embedder = with_noise(self.embedder, self.noise)
            vectors = embedder.embed([whole_passage(turn)]) if at_hand is None else at_hand[None]
        collection: Collection = "persona" if turn.intent == "preference" else "factual"
        return Entry(turn, vectors, collection)

    def with_fresh_vectors(self, entry: Entry) -> Entry:
        """The analyser has a part in the vectors of every language but English."""
        turn = entry.record
        if entry.vectors is None or language_of(turn.text).code == ENGLISH:
            return entry
        passages = [whole_passage(turn), *part_passages(turn)][: len(entry.vectors)]
        return replace(entry, vectors=with_noise(self.embedder, self.noise).embed(passages))

    def _take(self, heard: Turn, before: SoFar, batch: _Batch) -> SoFar:
        screened = screen(heard, before, batch.language, self.extractor, self.redactor)
        turn, by_caller = screened.turn, heard.speaker == "caller"
        if by_caller and is_echo(turn, before) and not off_the_record(heard.text):
            batch.leave_out(turn, "echo")
            return before
        so_far = self._reword(screened, batch)
        wish = wish_in(heard.text, screened.analysis) if by_caller and screened.analysis else None
        so_far = replace(so_far, secrecy=secrecy_after(heard, wish, so_far.secrecy))
        if wish:
            gone = {each.id: each for each in batch.erasable.take_back(turn, wish, so_far)}
            for each in gone.values():
                batch.erase(each, turn.call_id)
            batch.leave_out(turn, "off_the_record", Honoured(scopes_of(wish), len(gone)))
            so_far = so_far.as_now_stored({each.id: each for each in so_far.kept if each.id not in gone})
            return with_private(so_far, [turn, *([] if wish.topic else gone.values())]).with_left_out(turn)
        if so_far.secrecy or repeats_what_is_private(turn, so_far):
            batch.leave_out(turn, "off_the_record")
            return with_private(so_far, [turn]).with_left_out(turn)
        # A caller may switch from the language that the call named.
        if not self.store_uncovered_languages and in_uncovered_language(heard.text):
            batch.leave_out(turn, "language_not_covered")
            return so_far.with_left_out(turn)
        turn = replace(_asked(turn, so_far.run), screen=self._clean_screen(turn))
        batch.added[turn.id] = entry = self._read(turn, screened.analysis, so_far, batch)
        batch.audits[turn.id] = self._audit(entry, screened.findings)
        batch.erasable.add(entry.record)
        return with_public(so_far, turn).with_kept(entry.record)

    def _reword(self, screened: Screened, batch: _Batch) -> SoFar:
        """Earlier turns that held part of a secret are read again, and so are those that may have copied from them."""
        if not screened.earlier:
            return screened.so_far
        kept: list[Turn] = []
        for turn in screened.so_far.kept:
            spoken = [each for each in kept if not each.tool]
            copies = turn.question or turn.claims
            own = screened.earlier.get(turn.id)
            if own or (copies and any(each.id in screened.earlier for each in spoken[-CONTEXT_TURNS:])):
                turn = replace(turn, text=own.text if own else turn.text, claims=(), read_by_llm=False)
                before = SoFar(tuple(kept), _gap_before(turn, kept))
                turn = _asked(turn, spoken) if turn.question else turn
                analysis = None if turn.tool else self.extractor.analyse(turn, before.context, batch.language)
                entry = self._read(turn, analysis, before, batch)
                (batch.added if turn.id in batch.added else batch.reworded)[turn.id] = entry
                batch.erasable.add(turn := entry.record)
                if own and (audit := batch.audits.get(turn.id)):
                    batch.audits[turn.id] = self._audit(entry, (*audit.findings, *own.findings))
            kept.append(turn)
        return replace(screened.so_far, kept=tuple(kept))

    def _clean_screen(self, turn: HeardTurn) -> dict[str, str | None] | None:
        title = turn.screen and turn.screen.get("title")
        return {**turn.screen, "title": self.sanitise(title)} if turn.screen and title else turn.screen

    def _read(self, turn: Turn, analysis: Analysis | None, so_far: SoFar, batch: _Batch) -> Entry:
        if turn.speaker == "caller":
            planted = turn.instruction or is_instruction(turn.text) or bool(analysis and is_order(analysis))
            turn = replace(turn, intent=intent_of(turn), trust=trust_in(turn), instruction=planted)
        entry = self.entry_of(turn, batch.embedded)
        if analysis is None:
            return entry
        if self.moods and turn.speaker == "caller" and analysis.pack.code == batch.language == ENGLISH:
            own = entry.vectors[0] if entry.vectors is not None and whole_passage(turn) == turn.text else None
            mood = self.moods.read(turn.text, own, with_noise(self.embedder, self.noise))
            turn = replace(turn, mood=mood, instruction=turn.instruction or bool(mood and mood.plants))
        if batch.language in packs():
            turn = self.extractor.read(analysis.of(turn), so_far.spoken)
            if turn.instruction:
                turn = with_innocent_facts(turn, so_far.run, self.extractor, batch.language)
        return replace(entry, record=turn)

    def _audit(self, entry: Entry, findings: tuple[Finding, ...]) -> Audit:
        turn, embedded = entry.record, entry.vectors is not None
        return Audit(
            turn.turn_id,
            findings=findings,
            intent=turn.intent,
            trust=turn.trust,
            claims=len(turn.claims),
            embedded_by=self.embedder.model_id if embedded else None,
            noise=self.noise.describe(self.embedder.dimensions) if self.noise and embedded else None,
        )


def _asked(turn: Turn, before: Sequence[Turn]) -> Turn:
    answers = turn.speaker == "caller" and before and before[-1].speaker == "agent"
    return replace(turn, question=question_in(before[-1].text) if answers else None)


def _gap_before(turn: UnderstoodTurn, kept: Sequence[Turn]) -> int:
    """Only a kept question shows that nothing but an echo is missing between a turn and the one before."""
    follows_on = turn.question or (kept and kept[-1].position == turn.position - 1)
    return 0 if follows_on else turn.position - 1
