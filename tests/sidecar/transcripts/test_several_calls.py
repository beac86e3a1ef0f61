"""Where one call ends and the next begins, and whose each is."""

import pytest

from earmark import EarmarkError
from earmark.transcripts import Options, read_file
from tests.sidecar.transcripts.reading import written

ADA = "Caller ID: ada\nDate: 1 March 2026\n\nAgent: Who is it?\nCaller: I keep bees."
TURNS = "Agent: Go ahead.\nCaller: I sail."
BO = f"Caller ID: bo\nDate: 2 March 2026\n\n{TURNS}"
BOTH = [("ada", 1, ["Who is it?", "I keep bees."]), ("bo", 2, ["Go ahead.", "I sail."])]
CUES = "00:01.000 --> 00:02.000\nAgent: {}\n\n00:02.000 --> 00:03.000\nCaller: {}"
VTT = "WEBVTT\n\nNOTE\nCaller ID: {}\nDate: 2026-03-0{}\n\n" + CUES
ADA_VTT, BO_VTT = (VTT.format(caller, day, *said) for caller, day, said in BOTH)
ADA_CSV = "caller,date,role,text\nada,2026-03-01,agent,Who is it?\n,,user,I keep bees.\n"


def read(tmp_path, content, **options):
    reading = read_file(written(tmp_path, "calls", content), Options(**options))
    calls = [(call.caller, call.started_at.day, [turn.text for turn in call.turns]) for _, call in reading.calls]
    return calls, [skipped.line for skipped in reading.skipped]


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        (f"{ADA}\n{BO}", []),
        (f"=== Call 1 ===\n{ADA}\n\n=== Call 2 ===\n{BO}", [1, 8]),
        (f"{ADA}\nCall with Bo Smith\n{BO}", [6]),
        (f"{ADA}\n\nThis call was recorded.\n{BO}", [7]),
        (f"{ADA}\nEnd of call\nCall 2: Bo Smith\n{BO}", [6, 7]),
        (f"Subject: bees\n{ADA}\n\nSubject: boats\nPhone: +1 202 555 0100\n{BO}", [1, 8, 9]),
        (f"{ADA}\nSummary: She keeps bees,\nand is happy.\n\n{BO}\n\nDuration: 2 min", [6, 7, 15]),
        (f"{ADA}\n\nCustomer: Bo Smith\nBranch: Leeds\nAgent: Sam\n{BO}", [7, 8, 9]),
        (f"{ADA}\n\nCaller ID: bo\nCustomer name: Bo Smith\nDate: 2026-03-02\n--- Transcript ---\n{TURNS}", [10]),
        (f"{ADA}\n\nCaller ID: cy\nDate: 2026-03-09\n(no answer)\n\n{BO}", [7, 8, 9]),
        (f"{ADA}\n\nCaller ID - bo\nDate - 2026-03-02\nBranch: Leeds\n{TURNS}", [9]),
        (f"{ADA_VTT}\n\n{BO_VTT}", []),
        (f"{ADA_VTT}\n{BO_VTT}", []),
        (ADA_VTT + BO_VTT, []),
        (f"{ADA_VTT}\n\n{BO_VTT.removeprefix('WEBVTT')}", []),
        (f"March\n{ADA_CSV}text,role,date,caller\nGo ahead.,agent,2026-03-02,bo\nI sail.,user,,\nTotal,,,", [1, 5, 8]),
    ],
)
def test_each_call_is_its_own_caller_s_and_the_other_lines_are_reported(tmp_path, content, skipped):
    assert read(tmp_path, content) == (BOTH, skipped)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{ADA}\n\nDate: 2026-03-02\nCustomer: Bo Smith\n\n{TURNS}", "line 8: 'Customer: Bo Smith' may be another"),
        (f"{ADA}\n\nCustomer: Bo Smith\n{TURNS}", "line 7: 'Customer: Bo Smith' may be another"),
        (f"{ADA}\n\nDate: 2026-03-02\nCaller: Bo Smith\n{TURNS}", "line 8: .*whose call"),
        (f"{ADA}\n\nDate: 2026-03-02\nCaller: bo smith\n{TURNS}", "line 8: .*whose call"),
        (f"{ADA}\n\nCall with Bo Smith\n\n{TURNS}", "line 9: .*whose call"),
        (f"Caller ID: bo | Date: 2026-03-02\n{TURNS}", "line 1: it has several headings"),
        (f"{ADA}\n\n=== Call 2 ===\n{TURNS}", "line 8: .*whose call"),
        (f"{ADA}\n\nDate: 2026-03-02\nPhone: 202 555 0100\n\n{TURNS}", "line 10: .*whose call"),
        (f"{ADA}\n\nCaller ID: Withheld\nDate: 2026-03-02\n\n{TURNS}", "line 10: .*whose call"),
        (f"{ADA}\n\n{BO}\n\nDate: 2026-03-03\n\n{TURNS}", "line 15: .*whose call"),
        (f"{ADA}\nDate: 2026-03-02\n{TURNS}", "line 6: .*begins another call, or is part of what was said"),
        (f"{ADA}\nHe rang about a boat.\n{BO}", "line 6: .*ends the turn above, or heads the call below"),
        (f"{ADA}Caller ID: bo\n\n{TURNS}", "line 5: 'Caller ID:' is in the middle of the line"),
        (f"{ADA} Caller ID: bo\n\n{TURNS}", "line 5: 'Caller ID:' is in the middle of the line"),
        (f"{ADA}\n\nSubject: I feel fine.\n\n{TURNS}", "line 7: .*'Subject' is a speaker, or heads another call"),
        (f"{ADA} Agent: How many?", "line 5: 'Agent:' is in the middle of the line"),
        (f"{ADA}\n\n{BO.replace(': Go', ' - Go')}", "line 10: 'Agent' seems to speak here"),
        (f"{ADA_VTT}\n\nWEBVTT\n\n{CUES.format('Go ahead.', 'I sail.')}", "line 15: .*whose call"),
        (f"{ADA_CSV}role,text\nuser,I sail.", "line 5: .*whose call"),
        (f"{ADA_CSV}caller,date,role,text\n,2026-03-01,user,I sail.", "line 5: .*whose call"),
        (f"{ADA_CSV}\ncaller;date;role;text\nbo;2026-03-02;user;I sail.", "line 5: another table begins"),
        (
            f'caller,date,transcript\nada,2026-03-01,"{BO}"',
            "line 2: the caller is 'ada', and its transcript names 'bo'",
        ),
        (
            "customer,phone,date,role,text\nAda Lane,555 0100,2026-03-01,user,Hi\nAda Lane,555 0199,2026-03-02,user,Hi",
            "line 3: 'Ada Lane' may be two people",
        ),
    ],
)
def test_a_call_whose_caller_is_in_doubt_is_refused_by_its_line(tmp_path, content, message):
    with pytest.raises(EarmarkError, match=message):
        read(tmp_path, content, started_at="2026-03-17")


def test_the_caller_flag_does_not_cover_two_people(tmp_path):
    calls = "\n\n".join(f"Date: 2026-03-01\nCustomer: {name}\n\n{TURNS}" for name in ("Ada Lane", "Bo Smith"))
    with pytest.raises(EarmarkError, match="line 11: 'ada' may be two people"):
        read(tmp_path, calls, caller="ada")


def test_a_last_answer_of_one_word_is_no_heading_of_the_next_call(tmp_path):
    calls, _ = read(tmp_path, f"{ADA}\n\nCaller: Leeds\n{BO}")
    assert calls == [("ada", 1, ["Who is it?", "I keep bees.", "Leeds"]), BOTH[1]]


def test_details_that_are_read_out_and_a_hold_begin_no_call(tmp_path):
    content = f"{ADA}\n--- on hold ---\nAgent: You are booked for:\nDate: 9 April 2026\nTime: 10:00\nCaller: Good."
    booked = "You are booked for: Date: 9 April 2026 Time: 10:00"
    assert read(tmp_path, content) == ([("ada", 1, ["Who is it?", "I keep bees.", booked, "Good."])], [6])


@pytest.mark.parametrize("first", ["#1001", "# 1001", "Total Fitness Ltd", "Total"])
def test_a_row_is_no_comment_or_total_for_how_it_begins(tmp_path, first):
    table = f'customer,date,transcript\n{first},2026-03-02,"{TURNS}"\n# made up, by, us\nTotal calls:,1,'
    assert read(tmp_path, table) == ([(first, 2, ["Go ahead.", "I sail."])], [4, 5])


def test_nor_is_one_that_only_names_the_caller_of_the_rows_below(tmp_path):
    calls, _ = read(tmp_path, f"{ADA_CSV}Total Fitness Ltd,2026-03-02,,\n,,user,I sail.")
    assert calls[1] == ("Total Fitness Ltd", 2, ["I sail."])
