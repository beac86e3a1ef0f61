"""A labelled example, and the labels that it may carry. LABELLING.md explains them."""

from dataclasses import dataclass

_KINDS = """
    name surname nickname age birthday language marital family household pet home address origin employer occupation
    school study allergy medication dose condition ailment implant procedure pregnancy access diet avoids habit doctor
    dentist pharmacy insurer bank provider plan successor vehicle device possession hobby volunteering likes prefers
    favourite attribute appointment detail unlisted note death who of for call refund send pay arrange visit task
    code answer birth postcode reference amount
"""
KINDS = _KINDS.split()
WHEN = "when"  # no span: the language pack finds a date, and the state head gives its tense
ORDINARY_ACTS = ["statement", "question", "request", "wish", "hypothetical", "quotation", "sarcasm", "correction"]
AGENT_ACTS = ["offer", "booking", "cancellation", "resolution", "refusal", "advice"]
CALLER_ACTS = ["accept", "decline", "problem", "follow_up", "no_luck", "worked"]
DIRECTIVES = ["order", "forget_last", "forget_next", "forget_call"]
ACTS = [*ORDINARY_ACTS, *AGENT_ACTS, *CALLER_ACTS, *DIRECTIVES]
FLAGS = {"begins": "", "unsure": "?", "generic": "*", "switched": "+", "follows": ">"}
HEADS = {
    "inside": ["no", "yes"],
    "kind": KINDS,
    "state": ["holds", "denied", "past", "retracted"],
    "owner": ["speaker", "other", "unsaid"],
    **{flag: ["no", "yes"] for flag in FLAGS},
    "act": ACTS,
}


@dataclass(frozen=True, slots=True)
class Chunk:
    """A run of a turn's text, with the label that covers it, if any."""

    text: str
    kind: str = ""
    marks: str = ""

    @property
    def state(self) -> str:
        marked = (
            state for mark, state in zip("!<-", ("retracted", "past", "denied"), strict=True) if mark in self.marks
        )
        return next(marked, "holds")

    @property
    def owner(self) -> str:
        return "other" if "@" in self.marks else "unsaid" if "~" in self.marks else "speaker"


@dataclass(frozen=True, slots=True)
class Said:
    by_caller: bool
    chunks: tuple[Chunk, ...]

    @property
    def text(self) -> str:
        return "".join(chunk.text for chunk in self.chunks)

    def unlabelled(self) -> "Said":
        return Said(self.by_caller, (Chunk(self.text),))


@dataclass(frozen=True, slots=True)
class Example:
    turns: tuple[Said, ...]  # the last is the one that is read
    act: str = "any"
    language: str = "en"

    @property
    def lines(self) -> list[tuple[bool, str]]:
        return [(turn.by_caller, turn.text) for turn in self.turns]

    @property
    def labels(self) -> list[Chunk]:
        return [chunk for turn in self.turns for chunk in turn.chunks if chunk.kind not in ("", WHEN)]
