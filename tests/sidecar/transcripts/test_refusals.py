import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark import EarmarkError
from earmark.transcripts import Options
from tests.sidecar.transcripts.reading import read_calls

DATED = Options(started_at="2026-03-17")
GIVEN = Options(caller="ada", started_at="2026-03-17")
TURN = '{"speaker": "caller", "text": "Hi {"}'
CUE = "00:01.000 --> 00:02.000"


def workbook():
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", str(list(range(500))))
    return saved.getvalue()


FAULTS = [
    ("a.txt", "Sam: Hello\nAda Lee: Hi", GIVEN, "line 1: .*'Sam' is the caller or the agent.*--agent"),
    ("a.txt", "Agent: Hello\nCaller: Hi\nTom: Hey", GIVEN, "line 3: .*'Tom'.*--agent"),
    ("a.txt", "Sam: Hello\nTom: Hi", Options("ada", ["Sma"], "2026-03-17"), "line 1: .*'Sam'"),
    ("a.txt", "Title\n\nCaller: Hi", DATED, "line 3: .*--caller"),
    ("a.txt", "Just some prose.", GIVEN, 'line 1: no line reads "Name: text"'),
    ("a.txt", "Agent: Hello\nCaller: " + "word " * 5000, GIVEN, "line 2: text: .*20000"),
    ("a.txt", "Caller: Hi\n" * 5001, GIVEN, "line 1: turns: .*5000"),
    ("a.txt", " \n", GIVEN, "holds no turns"),
    ("a.txt", "{\\rtf1 Agent: Hello\\par\nCaller: Hi\\par}", GIVEN, "formatted document"),
    ("a.csv", "speaker,text\ncaller,", GIVEN, "no turns with any text"),
    ("a.json", f"[{TURN},\n]", GIVEN, "line \\d: it is not valid JSON.*comma"),
    ("a.xlsx", workbook(), GIVEN, "Save it as CSV"),
    ("a.csv", "agent,Hello\ncaller,Hi", GIVEN, "line 1: no row names the columns"),
    ("a.csv", "speaker,text,Text\ncaller,a,b", GIVEN, "line 1: 'Text' is there twice"),
    ("a.csv", 'speaker,text\nagent,"a\nb"\ncaller,Yes, please', GIVEN, "line 4: .*more cells"),
    ("a.csv", "speaker,text\ncaller,I live in\nLeeds\nagent,Fine", GIVEN, "line 3: .*too few cells"),
    ("a.csv", 'speaker,text\ncaller,"Hi\nagent,Hello\n', GIVEN, "line 2: .*quotes"),
    ("a.csv", "speaker,text\ncaller,Hi\n,Hello", GIVEN, "line 3: .*no speaker"),
    ("a.csv", "caller,speaker,text\nbob,caller,Hi", GIVEN, "line 2: .*'bob', and --caller names another"),
    ("a.csv", "caller,call,speaker,text\nada,1,user,Hi\n,2,user,Hi", DATED, "line 3: .*whose call"),
    ("a.csv", "caller,call,speaker,text\nada,1,user,Hi\nbob,1,user,Hi", DATED, "line 3: .*another caller on line 2"),
    ("a.csv", "caller,speaker,text\nada,user,Hi\nAda.,user,Hi", DATED, "line 3: .*Spell each caller one way"),
    ("a.csv", "caller,speaker,text\n1.20256E+10,user,Hi", DATED, "line 2: a spreadsheet has rounded"),
    ("a.csv", "turn id,speaker,text\n1,user,Hi\n1,user,Bye", GIVEN, "line 2: .*id of an earlier turn"),
    ("a.jsonl", f'{TURN}\n{TURN}\n{{"speaker": "cal', GIVEN, "line 3: it is not valid JSON"),
    ("a.json", f'{{"turns": [\n{TURN},\n{{\n"speaker": "caller"}}]}}', GIVEN, "line 3: .*neither `text` nor `turns`"),
    ("a.json", '[{"speaker": "caller", "text": "a", "text": "b"}]', GIVEN, "line 1: 'text' is there twice"),
    ("a.json", '{"turns": ["Hello"]}', GIVEN, "line 1: .*no turn"),
    ("a.json", "[" * 100_000, GIVEN, "nested too deeply"),
    ("a.vtt", f"WEBVTT\n\n{CUE}\nHello", GIVEN, "line 3: the cue has no speaker"),
    ("a.vtt", f"WEBVTT\n\n{CUE}\nCaller: Hi\n\n2\n00:02 --> soon\nCaller: Bye", GIVEN, "line 7: a cue's times"),
    ("a.vtt", f"WEBVTT\n\n{CUE}\nCaller: I live in\n\nLeeds", GIVEN, "line 6: .*belongs to no cue"),
]


@pytest.mark.parametrize(("name", "content", "options", "message"), FAULTS, ids=[fault[-1] for fault in FAULTS])
def test_the_message_names_the_file_the_line_and_the_cause(tmp_path, name, content, options, message):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(EarmarkError, match=f"{name}.*{message}"):
        read_calls(tmp_path / name, options)


OPENINGS = ["", "date,speaker,text\n", "WEBVTT\n\n", "Date: ", '[{"speaker":"user","text":', '{"turns":']
PIECES = [TURN, CUE, "Caller: ", "<v Agent>", "user", "1/2/26", "99:99", "1e999", '"\\ud800"', "null", *'[]{}",:\n\t é']


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(OPENINGS), st.lists(st.sampled_from(PIECES)), st.just(b"") | st.binary())
def test_any_file_gives_calls_or_a_message_that_names_it(tmp_path_factory, opening, pieces, tail):
    path = tmp_path_factory.getbasetemp() / "any-transcript"
    path.write_bytes((opening + "".join(pieces)).encode() + tail)
    try:
        assert all(call.turns and call.model_dump_json() for call in read_calls(path, GIVEN))
    except EarmarkError as error:
        assert error.message.startswith(str(path))
