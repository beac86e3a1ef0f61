"""Tells each line of a text as a turn, a heading, or neither."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from earmark.transcripts import labels
from earmark.transcripts.headings import Heading, heading_in, is_a_mark, is_a_title, is_a_value, parts_calls
from earmark.transcripts.labels import Cast, Layout, Opening, ends_a_sentence, opening_of
from earmark.transcripts.rows import Skipped, key_of
from earmark.transcripts.speakers import is_role, side_named

# A file keeps to one, so that a line of speech is not taken for a turn in another.
LAYOUTS = (labels.COLON, labels.TIME_THEN_WORDS_BELOW, labels.DASH, labels.BRACKETS)
_LINES_THAT_SHOW_THE_LAYOUT = 200


@dataclass(slots=True)
class Line:
    number: int
    written: str
    set_apart: bool  # by a blank line or a rule above it
    heading: Heading | None = None
    opening: Opening | None = None

    @property
    def introduces_the_next(self) -> bool:
        return self.written.endswith((":", ",")) or bool(self.opening and not self.opening.text)


def lines_of(text: str, named: Collection[str]) -> tuple[list[Line], list[Skipped], Cast]:
    """`named` are speakers, whatever their labels look like."""
    filled = [(number, written) for number, line in enumerate(text.split("\n"), 1) if (written := line.strip())]
    layout, speakers = _layout_of([written for _, written in filled]), set(map(key_of, named))
    lines: list[Line] = []
    skipped = []
    for number, written in filled:
        opening, heading = opening_of(written, layout), heading_in(written)
        labelled = bool(opening and opening.likeness is labels.Likeness.LABEL)
        if not any(map(str.isalnum, written)):
            skipped.append(Skipped(number, "no words"))
        elif is_a_mark(written) and not labelled:
            skipped.append(Skipped(number, "a transcriber's mark"))
        else:
            line = Line(number, written, not lines or lines[-1].number < number - 1)
            after_a_break = line.set_apart or ends_a_sentence(lines[-1].written)
            speaks = opening and (is_role(opening.label) or key_of(opening.label) in speakers)
            if not speaks and (
                heading or parts_calls(written) or (is_a_title(written, after_a_break) and not labelled)
            ):
                line.heading = heading or Heading()
            else:
                line.opening = opening
            lines.append(line)
    _find_headings_among_turns(lines, speakers)
    return lines, skipped, Cast(((line.written, line.opening) for line in lines if not line.heading), named)


def _layout_of(lines: list[str]) -> Layout:
    """The one in which most lines open a turn."""
    sample = [line for line in lines[:_LINES_THAT_SHOW_THE_LAYOUT] if not (heading_in(line) or is_a_title(line))]
    return max(LAYOUTS, key=lambda layout: sum(o.likeness for line in sample if (o := opening_of(line, layout))))


def _find_headings_among_turns(lines: list[Line], named: set[str]) -> None:
    """Such as "Customer: Bo Smith" or "Branch: Leeds": a mere value, where headings stand."""
    openings = [line.opening for line in lines if line.opening]
    speakers = named | {key_of(said.label) for said in openings if not is_a_value(said.text)}
    uses = Counter(key_of(said.label) for said in openings)
    caller_speaks = any(side_named(said.label) == "caller" and key_of(said.label) in speakers for said in openings)

    def gives_a_value(at: int) -> bool:
        said = lines[at].opening
        if not said or said.time or not is_a_value(said.text):
            return False
        return is_role(said.label) or key_of(said.label) not in speakers

    found = []
    for run in (list(group) for valued, group in groupby(range(len(lines)), gives_a_value) if valued):
        values = [(lines[at], said) for at in run if (said := lines[at].opening)]
        under_headings = _is_under_headings(lines, run[0])
        # "Caller: Leeds" may end a call, with the next one's headings right below it.
        answers = all(uses[key_of(said.label)] > 1 and " " not in said.text for _, said in values)
        among = _stand_among_headings(lines, run[0], run[-1] + 1) and (under_headings or not run[0] or not answers)
        for line, said in values:
            side = side_named(said.label) if is_role(said.label) else None
            third_party = under_headings and not side and len(speakers) > 1 and not line.set_apart
            # As "Customer:" in a file whose callers speak as "Caller:".
            never_speaks = caller_speaks and side == "caller" and key_of(said.label) not in speakers
            if among or third_party or (never_speaks and line is not lines[-1]):
                names_the_agent = side == "agent" and key_of(said.text) in speakers
                field = "known_as" if side == "caller" else "agent" if names_the_agent else None
                found.append((line, Heading(said.label, said.text, field)))
    for line, heading in found:
        line.heading, line.opening = heading, None


def _is_under_headings(lines: list[Line], at: int) -> bool:
    return not lines[at].set_apart and bool(lines[at - 1].heading)


def _stand_among_headings(lines: list[Line], start: int, end: int) -> bool:
    """Whether these lines are of one paragraph with headings, which has no other turn."""
    if end == len(lines) or any(line.set_apart for line in lines[start + 1 : end]):
        return False
    first, below = lines[start], lines[end]
    under_headings = _is_under_headings(lines, start)
    if below.set_apart:
        return under_headings and bool(below.opening)
    if not below.heading or (below.heading.is_a_note and not under_headings):
        return False
    return first.set_apart or (under_headings and not _begins_again(lines, start, end))


def _begins_again(lines: list[Line], start: int, end: int) -> bool:
    """Whether the heading at `end` is also among those that end at `start`. Between them is then a whole call."""
    at, below = start - 1, lines[end].heading
    while at >= 0 and (heading := lines[at].heading):
        if below and heading.name == below.name:
            return True
        at -= 1
    return False
