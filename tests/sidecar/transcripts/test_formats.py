"""One invented call, as many programs and people would save it."""

import json

import pytest

from earmark.transcripts import Options
from tests.sidecar.transcripts.reading import read_calls

ASKED, SAID = "Hello, how can I help?", 'I\'m José; I said "mañana".'
QUOTED = '"I\'m José; I said ""mañana""."'
CALL = [("agent", ASKED), ("caller", SAID)]
TURNS = [{"speaker": speaker, "text": text} for speaker, text in CALL]
GIVEN = Options(caller="ada", started_at="2026-03-17")

FILES = {
    "plain.csv": f'speaker,text\nagent,"{ASKED}"\ncaller,{QUOTED}\n',
    "semicolons.csv": f"sep=;\nHablante;Texto\nAgente;{ASKED}\nCliente;{QUOTED}",
    "titled.csv": f'Calls, March,\n,,\n,Who , Message \n,Bot,"{ASKED}"\n,,\n,Who,Message\n,USER,{QUOTED}\n\nPage 1\n',
    "tabs.txt": f"Role\tName\tUtterance\nRep\tSam\t{ASKED}\nCustomer\tMaria\t{SAID}\nTotal\t2\t\n",
    "newest-first.csv": f'time,from,body\n2026-03-17 00:00:09,ada,{QUOTED}\n2026-03-17 00:00,Sam,"{ASKED}"\n',
    "whole-call.csv": f'customer id,transcript\nada,"Agent: {ASKED}\nCustomer: {QUOTED[1:]}\n',
    "turns.json": json.dumps(TURNS),
    "wrapped.json": json.dumps({"total": 1, "data": [{"metadata": {"userId": "ada"}, "Utterances": TURNS}]}, indent=1),
    "string.json": json.dumps({"transcript": f"AI: {ASKED}\nUser: {SAID}"}),
    "chat.json": json.dumps(
        {
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
                {"role": "assistant", "content": ASKED},
                {"role": "user", "content": [{"type": "text", "text": SAID}]},
            ]
        }
    ),
    "lines.log": "\n\n".join(map(json.dumps, TURNS)),
    "voices.vtt": "WEBVTT\n\nNOTE made up\n\n1\n00:01.000 --> 00:02.000 align:start\n"
    f'<v.loud Agent>{ASKED}</v><v Maria>I&#39;m <b>José</b>;\n \n00:02.000 --> 00:03.000\nI said\n"mañana".\n',
    "names.srt": f"1\n00:00:01,000 --> 00:00:02,000\nAgent: {ASKED}\n\n2\n00:00:02,000 --> 00:00:03,000\nAda: {SAID}\n",
    "plain.txt": f"Customer Service: {ASKED}\nMaria de la Cruz:{SAID}",
    "headed.txt": f"Call transcript\nSubject: a test\n----\n\n**Agent (Sam):** {ASKED}\n\n**Caller**: {SAID}\n====\n",
    "timed.txt": f'[00:00:01] Agent: {ASKED}\nCaller (0:04):\nI\'m José;\n  I said "mañana".\n',
    "name-above.txt": f"A call\nSam Reed started transcription\n\nSam Reed   0:01\n{ASKED}\n\nAda  0:04\n{SAID}\n"
    "\nTranscribed by https://example.com",
    "name-in-brackets.txt": f"[Agent] 00:00:01\n{ASKED}\n\n[Ada Lane] 00:00:04\n{SAID}",
    "dashes.txt": f"Agent - {ASKED}\nCustomer \u2013 {SAID}",
    "brackets.txt": f"[Agent] {ASKED}\n[Customer] {SAID}",
    "time-marks.txt": f"Agent: {ASKED}\n00:05:00\nLane, Ada: {SAID}\nMeeting ended after 00:06:10",
    "by-number.txt": f"Agent: {ASKED}\n+1 (415) 555-0133: {SAID}",
    "messenger.txt": f"\u200e3/17/26, 12:00\u202fAM - Agent: {ASKED}\n3/17/26, 12:01\u202fAM - Ada: {SAID}",
    "participants.json": json.dumps({"Transcript": [{"ParticipantId": who, "Content": text} for who, text in CALL]}),
    "users.json": json.dumps({"transcripts": [{"user": who, "text": text} for who, text in CALL]}),
    "items.json": json.dumps(
        {
            "metadata": {"start_time_unix_secs": 1773705600},
            "items": [
                {"type": "agent_handoff", "new_agent_id": "a"},
                {"type": "message", "role": "assistant", "content": [ASKED]},
                {"type": "function_call", "call_id": "f1", "name": "look_up"},
                {"role": "tool_call_result", "result": "ok"},
                {"type": "message", "role": "user", "content": [SAID]},
            ],
        }
    ),
    "copied.txt": f'agent 1: \x1b[32m{ASKED}\x1b[0m\ncaller:\xa0I\'m Jose\u0301;\xa0I said "man\u0303ana".\0',
}


def read(tmp_path, name, content, options=GIVEN):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_calls(tmp_path / name, options)


def spoken(call):
    return [(turn.speaker, turn.text) for turn in call.turns]


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_call_with_the_same_id(tmp_path, name):
    (call,) = read(tmp_path, name, FILES[name])
    assert spoken(call) == CALL
    assert [call] == read(tmp_path, "turns.json", FILES["turns.json"])


@pytest.mark.parametrize("name", ["plain.csv", "tabs.txt", "voices.vtt", "plain.txt", "wrapped.json"])
@pytest.mark.parametrize(
    ("encoding", "ending"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r\n"), ("utf-8", "\r")],
)
def test_every_encoding_and_line_ending(tmp_path, name, encoding, ending):
    (call,) = read(tmp_path, name, FILES[name].replace("\n", ending).encode(encoding))
    assert spoken(call) == CALL


@pytest.mark.parametrize("text", ["¿Sí?", "£5 – it’s €6", "é", "Añádelo, señor Muñoz Ibáñez", "naïve “café”"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_very_short_file_is_decoded_right(tmp_path, text, encoding):
    assert spoken(read(tmp_path, "call.txt", f"Caller: {text}".encode(encoding))[0]) == [("caller", text)]


def test_calls_are_told_apart_by_id_and_merged_cells_belong_with_the_row_above(tmp_path):
    table = (
        "Caller,Call ID,Date,Language,Speaker,Text\n"
        "007,a,2026-03-01,English,agent,One\n,,,,caller,Two\n"
        "bob,b,2026-03-02,es-MX,caller,Tres\n007,a,,,caller,Four\n"
    )
    calls = read(tmp_path, "calls.csv", table, Options())
    assert [(c.caller, c.call_id, c.started_at.day, c.language, [t.text for t in c.turns]) for c in calls] == [
        ("007", "a", 1, "en", ["One", "Two", "Four"]),
        ("bob", "b", 2, "es", ["Tres"]),
    ]


def test_calls_with_no_ids_are_told_apart_by_caller_and_by_a_long_pause(tmp_path):
    said = [("ada", "09:00", "One"), ("bob", "09:01", "Two"), ("ada", "09:20", "Three"), ("ada", "11:00", "Four")]
    table = "user,date,time,role,text\n" + "".join(f"{who},2026-03-01,{at},user,{text}\n" for who, at, text in said)
    calls = read(tmp_path, "calls.csv", table, Options())
    assert [[turn.text for turn in call.turns] for call in calls] == [["One", "Three"], ["Two"], ["Four"]]


def test_headings_begin_each_call_of_a_text(tmp_path):
    text = "Caller ID: ada\nDate: 1 March 2026\nCaller: One, and\nthe thing is: two\n\nDate: 2026-03-02\nCaller: Three"
    calls = read(tmp_path, "calls.txt", text, Options())
    assert [(call.caller, call.started_at.day, spoken(call)) for call in calls] == [
        ("ada", 1, [("caller", "One, and the thing is: two")]),
        ("ada", 2, [("caller", "Three")]),
    ]


def test_once_the_agent_is_named_the_others_are_on_the_caller_s_side(tmp_path):
    options = Options(caller="ada", agents=["sam"], started_at="2026-03-17")
    (call,) = read(tmp_path, "call.txt", "Sam: Hello.\nAda: It's me.\nTom: I'm her son.", options)
    assert [(turn.speaker, turn.name) for turn in call.turns] == [("agent", None), ("caller", None), ("caller", "Tom")]


def test_a_derived_id_holds_no_word_and_calls_of_one_shape_differ(tmp_path):
    def call(pin):
        return [{"speaker": "caller", "text": f"My PIN is {pin}"}]

    first, second = read(tmp_path, "calls.json", json.dumps([call(1234), call(9876)]))
    assert first.call_id != second.call_id
    assert read(tmp_path, "call.json", json.dumps(call(5555)))[0].call_id == first.call_id


def test_only_an_export_s_speech_is_read_and_escaped_formulas_are_restored(tmp_path):
    table = (
        "kind,caller,call_id,started_at,turn_id,speaker,name,text\n"
        "turn,'+12025550143,a,2026-03-01T09:00-07:00,t1,caller,Tom,'=1+1\n"
        "turn,'+12025550143,a,2026-03-01T09:00-07:00,t2,agent,,'Tis two\n"
        "fact,'+12025550143,a,2026-03-01T09:00-07:00,t1,,,Lives in Leeds\n"
    )
    (call,) = read(tmp_path, "export.csv", table, Options())
    assert (call.caller, call.started_at.isoformat()) == ("+12025550143", "2026-03-01T09:00:00-07:00")
    assert [(turn.id, turn.name, turn.text) for turn in call.turns] == [("t1", "Tom", "=1+1"), ("t2", None, "'Tis two")]


def test_times_into_the_recording_do_not_split_a_call(tmp_path):
    text = "Date: 2026-03-01\n[00:02 - 00:40] Agent: One\n[01:05 - 44:00] Caller: Two\n[45:10 - 45:20] Agent: Three"
    (call,) = read(tmp_path, "call.txt", text)
    assert (call.started_at.isoformat(), len(call.turns)) == ("2026-03-01T00:00:00+00:00", 3)


def test_a_call_that_passes_midnight_keeps_its_order(tmp_path):
    table = "call,date,time,role,text\na,2026-03-01,23:59,user,One\na,2026-03-01,00:01,user,Two"
    (call,) = read(tmp_path, "call.csv", table)
    assert (call.started_at.hour, [turn.text for turn in call.turns]) == (23, ["One", "Two"])
