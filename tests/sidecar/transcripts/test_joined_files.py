"""Files are joined in any way. Each line is then stored as whose it is, or reported, or the file is refused by line.

Every turn and every remark holds a word of its own, such as w1x2, by which it is followed.
"""

import json
import re
from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from earmark import EarmarkError
from earmark.transcripts import Options, read_file
from tests.sidecar.transcripts.reading import written

OPTIONS = Options(agents=["Sam"], started_at="2026-03-17")
CALLERS = ["ada", "bo", "Total Fitness Ltd", "+12025550100"]
LABELS = ["Caller", "Customer", "Ada's iPhone", "ada byron", "Ada Byron | Acme", "[Acme]", "12025550100"]
WORDS = ["I said {}.", "so {} then", "Is it {}?", "Well,\nthe thing is: {}.", "I have two\nof {}"]
TITLES = ["=== Call 2 ===", "Call {}", "# About {}", "Subject: {}", "Phone: 202 555 0100", "Summary: It was {}."]
MARKED = re.compile(r"w\d+x\d+")


@dataclass
class Call:
    caller: str
    day: str
    turns: list[tuple[str, str, str]]  # side, label and words
    title: str
    named: bool  # whether the file says whose it is


@st.composite
def calls(draw, named):
    made = []
    for at in range(draw(st.integers(2, 4))):
        labels = {"agent": "Sam", "caller": draw(st.sampled_from(LABELS))}
        sides = ["agent", "caller", *draw(st.lists(st.sampled_from(list(labels)), max_size=2))]
        turns = [
            (side, labels[side], draw(st.sampled_from(WORDS)).format(f"w{at}x{n}")) for n, side in enumerate(sides)
        ]
        title = draw(st.sampled_from(["", *TITLES])).format(f"w{at}x99")
        made.append(Call(draw(st.sampled_from(CALLERS)), f"2026-03-0{at + 1}", turns, title, draw(named)))
    return made


def headings(call, pick):
    # A later call under a bare date is taken for the one named caller's, so another's has some sign of whose it is.
    whose = f"Caller ID: {call.caller}" if call.named else pick(["Customer: Bo Smith", "Phone: 202 555 0199"])
    return [whose, f"Date: {call.day}"][:: pick([1, -1])]


def as_text(call, pick):
    turns = pick(["\n", "\n\n"]).join(f"{label}: {words}" for _, label, words in call.turns)
    title = call.title and call.title + pick(["\n", "\n\n"])
    return title + "\n".join(headings(call, pick)) + pick(["\n", "\n\n"]) + turns


def as_captions(call, pick):
    form = pick(["{}: {}", "<v {}>{}"])
    cues = (f"00:0{at}.000 --> 00:0{at}.900\n{form.format(*turn[1:])}" for at, turn in enumerate(call.turns))
    return "\n\n".join(["WEBVTT", "\n".join(["NOTE", *filter(None, [call.title]), *headings(call, pick)]), *cues])


def as_table(call, pick):
    caller, order = call.caller if call.named else "", pick([1, -1])
    rows = [("caller", "date", "speaker", "text")]
    rows += [(caller, call.day, label, f'"{words}"') for _, label, words in call.turns]
    return "\n".join(",".join(row[::order]) for row in rows)


def as_json(call, pick):
    turns = [{"speaker": label, "text": words} for _, label, words in call.turns]
    turns.insert(0, {"role": "system", "text": call.title})
    whose = {"caller": call.caller} if call.named else {"customer": {"name": "Bo Smith"}}
    return json.dumps(whose | {"date": call.day, "turns": turns}, indent=pick([None, 1]))


FORMS = st.sampled_from([as_text, as_text, as_text, as_captions, as_table, as_json])


def joined(data, form, made, joints):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    return "".join(form(call, pick) + pick(joints) for call in made)


def check(reading, content, made):
    stored = [(w, c.caller, t.speaker) for _, c in reading.calls for t in c.turns for w in MARKED.findall(t.text)]
    said = [(MARKED.search(words)[0], call.caller, side) for call in made for side, _, words in call.turns]
    assert stored == said
    assert len(reading.calls) == len(made)
    lines, skipped = content.split("\n"), {each.line for each in reading.skipped}
    for number in (number for number, line in enumerate(lines, 1) if "x99" in line):
        assert number in skipped or (lines[number - 3].strip() == "{" and number - 2 in skipped)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.data(), FORMS, calls(named=st.sampled_from([True] * 5 + [False])))
def test_no_way_of_joining_files_misfiles_or_loses_a_line(tmp_path_factory, data, form, made):
    content = joined(data, form, made, ["\n\n", "\n", "\r\n", "\n-----\n"] if form is as_text else ["\n\n", "\n", ""])
    try:
        reading = read_file(written(tmp_path_factory.getbasetemp(), "joined", content), OPTIONS)
    except EarmarkError as error:
        assert 1 <= int(re.search(r", line (\d+): ", error.message)[1]) <= content.count("\n") + 1
    else:
        check(reading, content, made)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.data(), FORMS, calls(named=st.just(True)).filter(lambda made: "ada byron" not in repr(made)))
def test_files_that_each_name_their_caller_are_never_refused_for_being_joined(tmp_path_factory, data, form, made):
    content = joined(data, form, made, ["\n\n", "\n"])
    check(read_file(written(tmp_path_factory.getbasetemp(), "joined", content), OPTIONS), content, made)
