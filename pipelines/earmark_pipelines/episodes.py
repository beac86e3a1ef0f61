"""Which turns are episodes, and how one reads without the call around it."""

from earmark_pipelines.records import HeardTurn, Turn, UnderstoodTurn
from earmark_pipelines.words import content_words, sentences

SHORT_ANSWER_WORDS = 5
PART_WORDS = 30
MOST_PARTS = 24


def is_episode(turn: UnderstoodTurn) -> bool:
    return turn.speaker == "caller" and turn.intent != "ephemeral"


def question_answered(turn: UnderstoodTurn) -> str | None:
    """The agent's question, where the turn means little without it: "Leeds", "yes"."""
    if turn.question and (len(turn.text.split()) <= SHORT_ANSWER_WORDS or len(content_words(turn.text)) <= 1):
        return turn.question
    return None


def searchable_text(turn: Turn) -> str:
    return " ".join(filter(None, (question_answered(turn), turn.text)))


def stated_and_asked(turn: Turn) -> tuple[str, str]:
    """Its searchable text in two: what it tells, and the questions that it puts."""
    said = sentences(turn.text) if "?" in turn.text else [turn.text]
    stated = [question_answered(turn) or "", *(each for each in said if not each.endswith("?"))]
    return " ".join(stated), " ".join(each for each in said if each.endswith("?"))


def whole_passage(turn: Turn) -> str:
    return _with_name(turn, searchable_text(turn))


def part_passages(turn: Turn) -> list[str]:
    """A turn on several topics has a vector for each, since their average is near to none of them."""
    return [_with_name(turn, part) for part in embedded_parts(turn)]


def embedded_parts(turn: HeardTurn) -> list[str]:
    parts = [part for part in parts_of(turn.text) if len(content_words(part)) >= 2]
    return parts[:MOST_PARTS] if parts != [turn.text] else []


def parts_of(text: str) -> list[str]:
    """Sentences, and runs of words where speech came with no punctuation."""
    split = [sentence.split() for sentence in sentences(text)]
    return [" ".join(words[at : at + PART_WORDS]) for words in split for at in range(0, len(words), PART_WORDS)]


def _with_name(turn: HeardTurn, text: str) -> str:
    return f"{turn.name}: {text}" if turn.name else text
