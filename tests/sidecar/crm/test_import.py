"""`earmark import` of a CRM's tables, into a real sidecar with SQLite and with PostgreSQL."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from earmark.wire.crm import MOST_ROWS
from support.socket_call import said
from tests.trust.commands import earmark

CUSTOMERS, APPOINTMENTS = (Path(__file__).with_name(f"{name}.csv") for name in ("customers", "appointments"))
SOON, LATER = (datetime.now(UTC).date() + timedelta(days=days) for days in (9, 16))


@pytest.fixture
def run(small, admin, tmp_path):
    """A string is a file's content."""

    def importing(*arguments, status=0, as_json=True):
        if isinstance(arguments[0], str):
            (tmp_path / "crm.csv").write_text(arguments[0])
            arguments = (tmp_path / "crm.csv", *arguments[1:])
        place = ["--url", small.url, *["--json"] * as_json]
        printed = earmark("import", *arguments, *place, status=status, EARMARK_API_KEY=admin.key)
        return json.loads(printed) if as_json else printed

    return importing


def believed(admin, caller):
    return {fact.text for fact in admin.inspect(caller).facts if fact.status == "active"}


def test_fields_become_facts_and_appointments_matters_and_a_second_run_adds_nothing(admin, run):
    files = (CUSTOMERS, APPOINTMENTS, "--column", "Loyalty tier=detail")
    assert "6 row(s) would change" in run(*files, "--dry-run", as_json=False)
    assert admin.inspect("00417").facts == []
    assert run(*files)["rows"] == {"changed": 6, "unchanged": 0, "refused": 0}
    assert believed(admin, "00417") == {
        "Name is Ada Byron",
        "Lives in Leeds",
        "Is allergic to penicillin (rash, hives)",
        "Is allergic to latex",
        "Plan is Fibre 500",
        "Loyalty tier is Gold",
    }
    profile = admin.profile("00417")
    assert "2099-04-14 10:00. Reference A-5521. Amount $42.50. Eye test" in profile.primer
    assert (profile.name, len(profile.critical)) == ("Ada Byron", 2)
    assert admin.inspect("C-1003").matters[0].status == "cancelled"
    stored = admin.export("00417").stored
    assert run(*files)["rows"] == {"changed": 0, "unchanged": 6, "refused": 0}
    assert admin.export("00417").stored == stored


def test_a_changed_cell_replaces_its_values_and_a_blank_one_changes_nothing(admin, run):
    header = "customer_id,city,medications\n"
    run(header + "1,Leeds,ramipril; aspirin\n")
    run(header + "1,York,aspirin; amlodipine\n")
    run(header + "1,,n/a\n")
    assert believed(admin, "1") == {"Lives in York", "Takes aspirin", "Takes amlodipine"}
    run(header + "1,,None\n")
    assert believed(admin, "1") == {"Lives in York"}


def test_a_row_joins_the_matter_from_a_call_and_does_not_undo_what_was_agreed_since(admin, run):
    def by_tool(name, text):
        admin.remember(
            "1",
            [*said("It is about the roof."), {"speaker": "agent", "text": text, "tool": {"name": name, "ok": True}}],
        )

    by_tool("book_visit", f"{SOON} 10:30")
    row = f"customer_id,appointment id,date,time,subject\n1,K41Z,{SOON},10:30,Roof\n"
    run(row)
    by_tool("reschedule_visit", f"{LATER} 11:00, ref K41Z")
    assert run(row)["rows"]["changed"] == 0
    run(row.replace("Roof", "Roof and gutter"))
    [matter] = admin.inspect("1").matters
    assert (matter.when, matter.references, matter.about) == (f"{LATER}T11:00", ["K41Z"], "Roof and gutter")
    run(row.replace("10:30", "15:00"))
    assert [each.when for each in admin.inspect("1").matters] == [f"{SOON}T15:00"]


def test_what_was_forgotten_or_refused_stays_out(admin, run):
    run(CUSTOMERS, APPOINTMENTS)
    seen = admin.inspect("00417")
    admin.forget("00417", memory_id=next(fact.id for fact in seen.facts if fact.value == "latex"))
    admin.forget("00417", memory_id=seen.matters[0].id)
    admin.forget("C-1002")
    admin.consent("C-1003", memory=False)
    again = run(CUSTOMERS, APPOINTMENTS)
    assert (again["rows"]["changed"], again["left_out"]) == (0, {"forgotten": 6, "no_consent": 4})
    assert [word for word in ("latex", "A-5521") if word in admin.export("00417").model_dump_json()] == []
    assert admin.forget("C-1002", dry_run=True).callers == admin.forget("C-1003", dry_run=True).callers == 0
    run(CUSTOMERS, "--even-if-forgotten")
    assert "Is allergic to latex" in believed(admin, "00417")
    assert run(CUSTOMERS)["left_out"] == {"no_consent": 3}


def test_secrets_are_not_stored_though_a_cell_has_no_words_around_it(admin, run):
    text = (
        "customer_id,name,DOB,PIN,ticket id,subject\n1,Ada,1980-03-04,4821,100234567,Charge card 4111 1111 1111 1111\n"
    )
    report = run(text + "2,Bo,,,4111111111111111,Refund\n", "--column", "PIN=detail", status=1)
    assert report["left_out"] == {"redacted": 2}
    assert [(each["line"], "secret" in each["error"]) for each in report["errors"]] == [(3, True)]
    kept = {claim["value"] for claim in admin.export("1").stored.imported}
    assert kept == {"Ada", "ticket", "100234567", "Charge card [CARD]"}
    assert admin.inspect("2").facts == []


def test_each_bad_row_is_named_across_batches_and_the_others_go_in(admin, run):
    rows = [f"{n},Leeds" for n in range(MOST_ROWS + 20)]
    rows[5], rows[-2] = "5,#N/A", "7,York"
    printed = run("customer_id,city\n" + "\n".join(rows), status=1, as_json=False)
    assert "line 7: '#N/A' is a spreadsheet's error" in printed
    assert f"line {MOST_ROWS + 20}: line 9 gives this customer another home" in printed
    assert believed(admin, "7") == believed(admin, str(MOST_ROWS + 19)) == {"Lives in Leeds"}


def test_nothing_is_stored_if_any_file_or_flag_is_at_fault(admin, run):
    assert "who each customer is" in run("name,city\nAda,Leeds\n", CUSTOMERS, status=1, as_json=False)
    assert "apart" in run("Caller: Hello.\n", CUSTOMERS, status=1, as_json=False)
    for flag, cause in (("Tier=detail", "No file has the column"), ("Plan=plna", "not one of"), ("Plan", "NAME=")):
        assert cause in run(CUSTOMERS, "--column", flag, status=1, as_json=False)
    assert admin.inspect("00417").facts == []
