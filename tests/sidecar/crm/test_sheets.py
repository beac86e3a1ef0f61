"""A CRM's CSV files to rows, with no sidecar."""

from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from earmark.crm.columns import Choices
from earmark.crm.reading import Options, Reading
from earmark.crm.sheet import CHUNK, sheet_in
from earmark.transcripts.rows import Unreadable
from earmark.wire.crm import ImportRules, Row
from earmark_pipelines.factual import load_relations

HERE = Path(__file__).parent
RELATIONS = {name: {"many": relation.many, "own": False} for name, relation in load_relations().items()}
RULES = ImportRules(relations=RELATIONS, phone_region="US")


@pytest.fixture
def read(tmp_path):
    """Gives each row, or the cause of its fault."""

    def reading(text, encoding="utf-8", columns=None, kind=None, **options):
        (tmp_path / "crm.csv").write_bytes(text.encode(encoding))
        choices = Choices(columns or {}, kind)
        rows = Reading(sheet_in(tmp_path / "crm.csv", choices), Options(choices, **options), RULES).rows()
        return [getattr(row, "cause", row) for _, row in rows if isinstance(row, Row | Unreadable)]

    return reading


def facts(row):
    return {field.aspect or field.relation: field.values for field in row.fields}


def matters(row):
    return [matter.model_dump(exclude_none=True) for matter in row.matters]


def test_customers_fields_become_relations_and_a_list_is_split(read):
    ada, jose, bo = read((HERE / "customers.csv").read_text(), columns={"loyalty tier": "detail"})
    assert ada.caller == "00417"
    assert facts(ada) == {
        "name": ["Ada Byron"],
        "home": ["Leeds"],
        "allergy": ["penicillin (rash, hives)", "latex"],
        "plan": ["Fibre 500"],
        "Loyalty tier": ["Gold"],
    }
    assert (facts(jose)["allergy"], "allergy" in facts(bo)) == ([], False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_spreadsheets_own_way_of_saving_reads_like_a_clean_file(read, encoding, delimiter):
    clean = "customer_id,name,city\n7,José Núñez,Málaga\n0417,Ada,Leeds\n"
    saved = 'sep=,\nCustomers,,\n,,\nCustomer ID ,NAME,City,\n7,José Núñez,Málaga,\n,,\n="0417",Ada,Leeds\nTotal,2,\n'
    assert read(saved.replace(",", delimiter).replace("\n", "\r\n"), encoding) == read(clean)


def test_a_name_is_not_taken_for_a_programs_word_for_a_blank(read):
    rows = read("customer_id,name,city\n1,Nat,NaN\n2,Nan,nan\n")
    assert [facts(row) for row in rows] == [{"name": ["Nat"]}, {"name": ["Nan"]}]


def test_an_accent_that_comes_only_after_the_first_megabyte_is_read(read):
    rows = read("customer_id,name,unread\n" + f"1,Ada,{'x' * 1000}\n" * (CHUNK // 1000) + "2,José Núñez,\n", "cp1252")
    assert facts(rows[-1]) == {"name": ["José Núñez"]}


@pytest.mark.parametrize(
    ("day", "time", "when"),
    [
        ("14/04/2027", "2:30 PM", "2027-04-14T14:30:00"),
        ("April 14 2027", "9am", "2027-04-14T09:00:00"),
        ("46491", "0.604166667", "2027-04-14T14:30:00"),
        ("2027-04-14 00:00:00", "14.30", "2027-04-14T14:30:00"),
        ("2027-04-14 00:00:00", "", "2027-04-14"),
        ("2027-04-14", "1-2 pm", "2027-04-14T13:00:00"),
        ("2027-04-14", "11:00 - 1:00 pm", "2027-04-14T11:00:00"),
        ("2027-04-14", "0930", "2027-04-14T09:30:00"),
        ("2027-04-14T09:00:00+02:00", "", "2027-04-14T09:00:00+02:00"),
    ],
)
def test_a_day_and_a_time_are_on_the_customers_clock(read, day, time, when):
    [row] = read(f"customer_id,appointment date,time\n1,{day},{time}\n")
    assert matters(row) == [{"kind": "appointment", "when": when}]


def test_an_unclear_date_is_never_guessed(read):
    text = "customer_id,appointment\n1,03/04/2027\n"
    assert "--date-order" in read(text)[0]
    assert read(text + "2,04/23/2027\n")[0].matters[0].when == "2027-03-04"
    assert read(text, date_order="dmy")[0].matters[0].when == "2027-04-03"
    in_utc = "customer_id,appointment\n1,2027-07-01T08:00:00Z\n"
    assert "--timezone" in read(in_utc)[0]
    assert read(in_utc, zone=ZoneInfo("Europe/Madrid"))[0].matters[0].when == "2027-07-01T10:00:00+02:00"


def test_the_kind_comes_from_the_headings_a_column_or_a_flag(read):
    ticket = {"kind": "ticket", "reference": "55", "about": "No signal", "status": "open"}
    [row] = read("Ticket #,Requester ID,Subject,Type,Status,Date\n55,1,No signal,Incident,On hold,2026-01-05\n")
    assert matters(row) == [ticket]
    assert read("id,customerId,type,subject,status\n55,1,Ticket,No signal,New\n") == [row]
    assert read(
        "id,customerId,subject,status\n55,1,No signal,Parked\n", kind="ticket", statuses={"parked": "open"}
    ) == [row]
    [both] = read(
        "Phone,Next,Ticket number,Ticket status\n(415) 555-2671,2027-04-14,55,Solved\n",
        columns={"Next": "appointment.when"},
    )
    assert both.caller == "+14155552671"
    assert [(each.kind, each.when, each.status) for each in both.matters] == [
        ("appointment", "2027-04-14", None),
        ("ticket", None, "resolved"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.23457E+11,latex,,", "Format that column as text"),
        (",latex,,", "'customer_id' is blank"),
        ("1,#REF!,,", "spreadsheet's error"),
        ("1,Yes,,", "names nothing"),
        ("1,no penicillin allergy,,", "names nothing"),
        (f"1,{'x' * 257},,", "over 256"),
        ("1,,55,Parked", "--status"),
        ("1,,,Open", "needs a reference"),
        ("1,latex,55,Open,nuts", "more cells"),
    ],
)
def test_a_bad_row_gets_its_cause_and_the_next_is_read(read, row, cause):
    bad, good = read(f"customer_id,allergies,ticket id,status\n{row}\n2,latex,,\n")
    assert cause in bad
    assert good.caller == "2"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,allergies\nAda,latex\n", "who each customer is"),
        ("id,phone,ticket status\n1,4155552671,open\n", "ID may be"),
        ("customer_id,city,City\n1,a,b\n", "Keep one"),
        ("customer_id,date,time\n1,2027-04-14,10:00\n", "--kind"),
        ('customer_id,name\n1,"Ada\n2,Bo\n', "quotes"),
        ("customer_id,appointment\n1,23/04/2027\n2,04/23/2027\n", "another order"),
        ("customer_id,name\n1,Ada\ncustomer_id;name\n2;Bo\n", "another delimiter"),
    ],
)
def test_a_fault_that_leaves_the_file_in_doubt_stops_it_whole(read, text, cause):
    with pytest.raises(Unreadable, match=cause):
        read(text)


def test_joined_files_may_order_their_columns_differently(read):
    rows = read("customer_id,city\n1,Leeds\ncity,customer_id\nYork,2\n")
    assert [(row.caller, facts(row)) for row in rows] == [("1", {"home": ["Leeds"]}), ("2", {"home": ["York"]})]


@pytest.mark.parametrize(
    "text", ["customer_id,name,date,text\n1,Ada,2026-01-05,Hello\n", "caller,speaker,date,sed\n1,agent,2026-01-05,Hi\n"]
)
def test_a_transcript_is_not_taken_for_a_table_of_customers(tmp_path, text):
    (tmp_path / "calls.csv").write_text(text)
    assert sheet_in(tmp_path / "calls.csv", Choices()) is None
