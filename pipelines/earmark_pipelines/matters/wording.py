"""A matter in a line. The words that it borrows are the speakers' own, so whoever shows it must escape it."""

from collections.abc import Iterator

from earmark_pipelines.language.matter_words import nouns_of, things_in
from earmark_pipelines.lessons.steps import actions_in
from earmark_pipelines.matters.docket import File
from earmark_pipelines.matters.slots import spoken
from earmark_pipelines.matters.views import Status
from earmark_pipelines.words import content_words, sentences

GIST_WORDS, STEP_WORDS, QUOTE_WORDS = 14, 8, 24
STEPS_TOLD = 4  # the latest


def gist(text: str, most_words: int = GIST_WORDS) -> str:
    """Its fullest sentence."""
    return _clipped(max(sentences(text), key=lambda sentence: len(content_words(sentence))), most_words)


def step_in(advice: str) -> str:
    actions = actions_in(advice)
    return _clipped(actions[0], STEP_WORDS) if actions else gist(advice, STEP_WORDS)


def sentence_with(text: str, words: str) -> str:
    return _clipped(next((sentence for sentence in sentences(text) if words in sentence), text), QUOTE_WORDS)


def _clipped(text: str, most_words: int) -> str:
    words = text.split()
    return " ".join(words[:most_words]).rstrip(".,;:!?") + "\u2026" * (len(words) > most_words)


def name_of(file: File) -> str | None:
    """Such as "table" or "technician"."""
    return next(reversed(things_in(nouns_of(file.nouns, file.kind, "appointment"))), None)


def line_for(file: File, status: Status) -> str:
    return " ".join(f"{part[:1].upper()}{part[1:]}." for part in _parts(file, status))


def _parts(file: File, status: Status) -> Iterator[str]:
    """What an agent needs most comes first, since a primer may cut the line short."""
    state, name = _state(file, status), name_of(file)
    yield f"{name}: {state}" if name and (file.when.day or not file.about) else state
    if file.references:
        yield f"reference {', '.join(file.references.values())}"
    if amounts := [amount for amount in file.amounts if amount not in (file.about or "")]:
        yield f"amount {', '.join(amounts)}"
    if file.about:
        yield file.about
    for worked, label in ((True, "what worked"), (False, "tried with no luck")):
        if steps := [each.step for each in file.tried if each.worked is worked]:
            yield f"{label}: {'; '.join(steps[-STEPS_TOLD:])}"


def _state(file: File, status: Status) -> str:
    day = spoken(file.when)
    if file.kind == "refund" and status != "cancelled":
        due = f"due by {day}" if day else "to come"
        return {"resolved": "refunded", "past": f"was {due}"}.get(status, due)
    if status == "booked":
        moved = (
            f" (moved from {file.earlier[-1].day})" if file.earlier and file.earlier[-1].day != file.when.day else ""
        )
        return f"booked for {day}{moved}" if day else "booked"
    if status == "past":
        return f"was for {day}" if day else "past"
    state = "turned down" if (file.kind, status) == ("quote", "cancelled") else status
    return f"{state} ({'for' if status == 'open' else 'was for'} {day})" if day else state
