"""What a caller asks to keep off the record. The wider the erasure, the surer the analyser must be."""

from dataclasses import replace

from earmark_pipelines.directives import (
    OffTheRecord,
    names_the_rest_of_the_call,
    off_the_record,
    speaks_of_withholding,
    topic_named,
)
from earmark_pipelines.intake.admission import Scope
from earmark_pipelines.language.analysis import Analysis
from earmark_pipelines.language.spans import MARKED

ASKED = 0.7  # the chance of any of the three acts, to leave out a turn and its neighbour
SURE = 0.9  # to erase a topic from every call, or to keep none of this one
CERTAIN = 0.99  # where no word of the turn bears the analyser out
FEWEST_WORDS = 4  # a shorter turn is mostly a nod, and gives the analyser little to go on
COULD_MEAN = 0.25  # a direction's share of that chance
# These come with a request or its reason, so they do not show that the turn holds the private thing itself.
BESIDE_THE_POINT = ("who", "for", "of", "family", "prefers", "note", "call", "task", "unlisted")


def wish_in(text: str, analysis: Analysis) -> OffTheRecord | None:
    """`text` is as it was spoken. A set phrase is always honoured, whatever the analyser makes of it."""
    last, following, call = (analysis.acts[act] for act in ("forget_last", "forget_next", "forget_call"))
    asked = last + following + call
    if wish := off_the_record(text):
        widened = call >= SURE and not (wish.topic or wish.rest_of_call)
        return OffTheRecord(None, refers_back=False, whole_call=True) if widened else wish
    needed = ASKED if len(text.split()) >= FEWEST_WORDS else SURE
    if asked < (needed if speaks_of_withholding(text) else CERTAIN):
        return None
    if asked >= SURE and last < asked / 2 and names_the_rest_of_the_call(text):
        return OffTheRecord(None, refers_back=False, rest_of_call=True)
    if call >= SURE:
        return OffTheRecord(None, refers_back=False, whole_call=True)
    if last >= SURE and (topic := topic_named(text)):
        return OffTheRecord(topic, refers_back=False)
    wish = OffTheRecord(None, refers_back=False)
    if any(analysis.is_own(s) and s.marked >= MARKED and s.kind not in BESIDE_THE_POINT for s in analysis.spans):
        return wish
    back, forward = (chance + call >= COULD_MEAN * asked for chance in (last, following))
    return replace(wish, refers_back=back, refers_forward=forward)


def scopes_of(wish: OffTheRecord) -> tuple[Scope, ...]:
    covers: dict[Scope, object] = {
        "turn": True,
        "previous": wish.refers_back,
        "topic": wish.topic,
        "next": wish.refers_forward,
        "rest_of_call": wish.rest_of_call or wish.whole_call,
        "call": wish.whole_call,
    }
    return tuple(scope for scope, covered in covers.items() if covered)
