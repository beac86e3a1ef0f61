"""What the earlier lines of a call lead us to expect of the next one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from earmark_pipelines.redaction.lines import Finding, Span
from earmark_pipelines.redaction.scan import Scan

_PATIENCE = 4  # lines of other talk ("let me find my wallet") that an open question outlives
_USUAL_DIGITS = {"card": 15, "phone": 7, "national_id": 8, "iban": 15}


@dataclass(slots=True)
class Context:
    topics: dict[str, bool] = field(default_factory=dict)  # what was last named, and whether by a strong cue
    asked: bool = False  # the value was requested or announced, so the next words are likely to be it
    started: bool = False  # part of the value has been said
    last_value: str = field(default="", repr=False)
    digits_due: int = 0  # while a long number is unfinished, interruptions do not close the question
    card_mentioned: bool = False
    patience: int = 0
    questioned: bool = False  # the agent has spoken since the caller last said anything
    security_question: bool = False  # and has asked one

    def expects(self, topic: str) -> bool:
        return topic in self.topics

    def awaits(self, topic: str) -> bool:
        return self.asked and not self.started and topic in self.topics

    def awaited_secrets(self) -> list[str]:
        return [topic for topic in self.topics if topic != "ordinary" and self.awaits(topic)]

    def before(self, scan: Scan) -> None:
        """A new question from the agent closes the old one."""
        self.card_mentioned |= "card" in scan.placeholders or any(cue.topic == "card" for cue in scan.cues)
        if scan.speaker == "agent" and not scan.bare and not scan.words.repetition.search(scan.folded):
            asks = "?" in scan.text or scan.words.question.search(scan.folded)
            if asks and not (scan.numbers or scan.placeholders or self._unfinished()):
                self.topics = {}

    def after(self, scan: Scan) -> None:
        self._note_question(scan)
        values: Sequence[Span | Finding] = sorted(scan.spans, key=lambda span: span.end) or scan.replaced
        last_value = values[-1] if values else None
        unanswered_from = scan.end_of_values()
        open_cues = [cue for cue in scan.cues if cue.first >= unanswered_from]
        strong = any(cue.strong for cue in open_cues)
        # "Let me get my card" does not change the subject, nor does the "my PIN" that follows its value.
        if open_cues and (strong or not (last_value or scan.placeholders or self._holds_against_hints(scan))):
            # In "I've sent a code to your email" the hint is the subject, and the cue only says where it went.
            self.topics = {cue.topic: cue.strong for cue in sorted(open_cues, key=lambda cue: not cue.strong)}
            self.asked = self._asks(scan, open_cues[-1].last)
            self.started, self.patience = False, _PATIENCE
            only_a_part = any(token.text in scan.words.portions for token in scan.tokens)  # "the last four"
            self.digits_due = 0 if only_a_part else _USUAL_DIGITS.get(next(iter(self.topics)), 0)
        elif last_value or scan.placeholders:
            said = last_value.category if last_value else scan.placeholders[-1]
            if said == "street_address" and said not in self.topics and self.expects("postcode"):
                said = "postcode"  # they share a placeholder, but no street follows a postcode
            if said not in self.topics:
                self.digits_due = 0
            elif scan.speaker == "caller":
                self.digits_due -= sum(len(each.value) for each in values) or self.digits_due
            also_asked = [topic for topic, strong in self.topics.items() if strong and said in self.topics]
            self.topics = {topic: True for topic in (said, *also_asked) if topic != "ordinary"}
            self.card_mentioned |= said == "card"
            self.last_value = last_value.value if last_value else ""
            # Appointments are dates too, so a birth date is over at the first other talk.
            self.started, self.patience = True, 1 if said == "date_of_birth" else _PATIENCE // 2
            if self._unfinished():
                self.patience = _PATIENCE
        elif not scan.bare:
            self.patience -= 1
            if self.patience <= 0:
                self.topics = {}

    def _note_question(self, scan: Scan) -> None:
        if scan.speaker == "agent" and (scan.cues or not scan.bare):
            self.questioned = True
            asks = "?" in scan.text or scan.words.request.search(scan.folded)
            self.security_question = bool(asks and scan.words.security_question.search(scan.folded))
        elif scan.speaker == "caller" and (scan.numbers or scan.placeholders or not scan.bare):
            self.questioned = self.security_question = False

    def _unfinished(self) -> bool:
        return self.started and self.digits_due > 0

    def _holds_against_hints(self, scan: Scan) -> bool:
        return scan.speaker == "caller" and not self.started and any(self.topics.values())

    @staticmethod
    def _asks(scan: Scan, cue_end: int) -> bool:
        if scan.speaker == "agent":
            checks = scan.words.link.fullmatch(scan.word(0))  # "Is that the right email?"
            return (scan.bare and not checks) or bool(scan.words.request.search(scan.folded))
        # "My password is", cut off by the end of the turn.
        linked = scan.words.link.search(scan.folded, scan.tokens[cue_end].end)
        return bool(linked) and scan.only_glue(cue_end + 1, len(scan.tokens))
