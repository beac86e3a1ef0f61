"""The stages of intake. Any of them may raise, and then there is nothing to write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from earmark_pipelines.directives import is_instruction
from earmark_pipelines.episodes import is_episode, part_passages, whole_passage
from earmark_pipelines.factual import Extractor
from earmark_pipelines.intake.admission import Admission, Audit, Recent, Refusal
from earmark_pipelines.intake.classify import intent_of, question_in, trust_in
from earmark_pipelines.intake.exclusions import Remembered, refusal_of, taken_back
from earmark_pipelines.intake.noise import Noise, with_noise
from earmark_pipelines.language.pack import ENGLISH, language_of, packs
from earmark_pipelines.persona.senses import MoodReader
from earmark_pipelines.ports import Embedder, Vector
from earmark_pipelines.records import Collection, Entry, Turn
from earmark_pipelines.redaction import LANGUAGES, WINDOW, Finding, Line, Redactor, in_uncovered_language
from earmark_pipelines.redaction.scan import Scan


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
        recent: Sequence[Recent] = (),
        remembered: Remembered = list,
        embedded: Mapping[str, Vector] | None = None,
    ) -> Admission:
        """`heard` is new. `recent` came before it in this call, and `remembered` gives all the caller has said.

        `embedded` has any vectors that are at hand already, by their text.
        """
        if not self.stores(language):
            return Admission(audits=[Audit(turn.turn_id, "language_not_covered") for turn in heard])
        lines = [*(line.heard for line in recent), *heard]
        refusals, erased = _exclude(lines, len(recent), remembered)
        if not self.store_uncovered_languages:  # a caller may switch from the language that the call named
            refusals |= {turn.id: "language_not_covered" for turn in heard if in_uncovered_language(turn.text)}
        scans = [*(line.scan or _scan(line.heard) for line in recent), *map(_scan, heard)]
        redacted = self.redactor.redact_scanned(scans)

        admission = Admission(erased=sorted(erased))
        context: list[Turn] = []  # what is stored just before, with no gap
        for at, (turn, clean) in enumerate(zip(lines, redacted, strict=True)):
            refusal, stored = refusals.get(turn.id), None
            if at < len(recent):
                stored = None if refusal else recent[at].stored
                if stored and (text := _redacted_further(stored, clean.text, context)) is not None:
                    admission.reworded.append(entry := self._entry(replace(stored, text=text), context, language))
                    stored = entry.record
            elif refusal:
                admission.audits.append(Audit(turn.turn_id, refusal))
            else:
                sanitised = replace(turn, text=clean.text, screen=self._clean_screen(turn))
                admission.added.append(entry := self._entry(sanitised, context, language, embedded))
                admission.audits.append(self._audit(entry, clean.findings))
                stored = entry.record
            admission.recent.append(Recent(turn, stored, scans[at]))
            context = [*context, stored][-WINDOW:] if stored else []
        del admission.recent[:-WINDOW]
        return admission

    def stores(self, language: str) -> bool:
        return language in LANGUAGES or self.store_uncovered_languages

    def sanitise(self, text: str) -> str:
        """For text that is no part of a conversation."""
        return self.redactor.redact([Line("caller", text)])[0].text

    def with_fresh_vectors(self, entry: Entry) -> Entry:
        """The analyser has a part in the vectors of every language but English."""
        turn = entry.record
        if entry.vectors is None or language_of(turn.text).code == ENGLISH:
            return entry
        passages = [whole_passage(turn), *part_passages(turn)][: len(entry.vectors)]
        return replace(entry, vectors=with_noise(self.embedder, self.noise).embed(passages))

    def _clean_screen(self, turn: Turn) -> dict[str, str | None] | None:
        title = turn.screen and turn.screen.get("title")
        return {**turn.screen, "title": self.sanitise(title)} if turn.screen and title else turn.screen

    def _entry(
        self, turn: Turn, context: list[Turn], language: str, embedded: Mapping[str, Vector] | None = None
    ) -> Entry:
        turn = _classify(turn, _last_spoken(context))
        embedder = with_noise(self.embedder, self.noise)
        vectors = None
        if is_episode(turn):
            at_hand = embedded.get(whole_passage(turn)) if embedded and not self.noise else None
            vectors = embedder.embed([whole_passage(turn)]) if at_hand is None else at_hand[None]
        if not turn.tool:
            earlier = [before for before in context if not before.tool]
            analysis = self.extractor.analyse(turn, earlier, language)
            if self.moods and turn.speaker == "caller" and analysis.pack.code == language == ENGLISH:
                own = vectors[0] if vectors is not None and whole_passage(turn) == turn.text else None
                mood = self.moods.read(turn.text, own, embedder)
                turn = replace(turn, mood=mood, instruction=turn.instruction or bool(mood and mood.plants))
            if language in packs():
                turn = self.extractor.read(analysis.of(turn), earlier)
        collection: Collection = "persona" if turn.intent == "preference" else "factual"
        return Entry(turn, vectors, collection)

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


def _scan(turn: Turn) -> Scan:
    return Scan(Line(turn.speaker, turn.text))


def _redacted_further(stored: Turn, text: str, context: list[Turn]) -> str | None:
    """A later turn can show that an earlier one, or the question it keeps, held part of a secret. None if not."""
    # Its own context may have slid out of the window by now, and what was once redacted must stay so.
    old_words = set(stored.text.split())
    kept = [word for word in text.split() if word in old_words or "[" in word]
    if any("[" not in word for word in old_words.difference(kept)):
        return " ".join(kept)
    asked = _last_spoken(context)
    return stored.text if stored.question and asked and stored.question != question_in(asked.text) else None


def _last_spoken(context: list[Turn]) -> Turn | None:
    return next((turn for turn in reversed(context) if not turn.tool), None)


def _exclude(lines: list[Turn], first_new: int, remembered: Remembered) -> tuple[dict[str, Refusal], set[str]]:
    refusals: dict[str, Refusal] = {}
    erased: set[str] = set()
    for at in range(first_new, len(lines)):
        if refusal := refusal_of(lines[at], lines[max(0, at - WINDOW) : at]):
            refusals[lines[at].id] = refusal
        if refusal == "off_the_record":
            erased |= taken_back(lines[at], lines[:at], remembered)
    return refusals | dict.fromkeys(erased, "off_the_record"), erased


def _classify(turn: Turn, previous: Turn | None) -> Turn:
    if turn.speaker == "agent":
        return turn
    turn = replace(turn, question=question_in(previous.text) if previous and previous.speaker == "agent" else None)
    return replace(turn, intent=intent_of(turn), trust=trust_in(turn), instruction=is_instruction(turn.text))
