import json
import subprocess

import pytest

from earmark import Client
from support.sidecar import EARMARK, SidecarProcess, clean_environment


@pytest.fixture
def earmark(sidecar):
    def run(*arguments, key=sidecar.key):
        command = [*EARMARK, *map(str, arguments), "--url", sidecar.url]
        environment = clean_environment(EARMARK_API_KEY=key)
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    return run


def texts(client, caller):
    return [turn.text for call in client.inspect(caller).calls for turn in call.turns]


def test_a_file_imported_twice_is_stored_once_redacted_and_believed(earmark, client, caller, tmp_path):
    (file := tmp_path / "call.txt").write_text("Sam: Your PIN?\nAda: 5918\nAda: I live in Leeds.", "utf-16")
    flags = ["--caller", caller, "--agent", "Sam", "--started-at", "03/04/2025 9:00", "--date-order", "dmy"]
    first = earmark("import", file, *flags, "--timezone", "Europe/London")
    assert "Stored 3 turn(s) from 1 call(s)" in first.stdout
    assert "1/1" in first.stderr
    again = earmark("import", file, *flags, "--timezone", "Europe/London", "--json")
    assert [(c["stored"], c["not_stored"]) for c in json.loads(again.stdout)["calls"]] == [(0, {"duplicate": 3})]
    assert texts(client, caller) == ["Your PIN?", "[PIN]", "I live in Leeds."]
    (fact,) = client.inspect(caller).facts
    assert (fact.subject, fact.value, fact.said_at.isoformat()) == ("caller", "Leeds", "2025-04-03T09:00:00+01:00")


def test_importing_a_file_again_brings_back_no_forgotten_caller_unless_asked(earmark, client, caller, tmp_path):
    (file := tmp_path / "march.txt").write_text(f"Caller ID: {caller}\nDate: 2026-03-01\n\nCaller: I keep bees.")
    earmark("import", file)
    client.forget(caller)
    assert "--even-if-forgotten" in earmark("import", file).stdout
    assert not texts(client, caller)
    earmark("import", file, "--even-if-forgotten")
    assert texts(client, caller) == ["I keep bees."]


def test_nor_a_call_that_was_given_to_another_caller_who_was_then_forgotten(earmark, client, caller, tmp_path):
    (file := tmp_path / "march.txt").write_text(f"Caller ID: {caller}\nDate: 2026-03-01\n\nCaller: I keep bees.")
    earmark("import", file)
    earmark("admin", "merge", "--caller", caller, "--into", f"{caller}-too")
    assert client.forget(f"{caller}-too").calls == 1
    assert json.loads(earmark("import", file, "--json").stdout)["calls"][0]["not_stored"] == {"forgotten": 1}
    assert not texts(client, caller)


def test_a_dry_run_lists_calls_and_skipped_lines_and_opens_no_store(tmp_path):
    calls = "=== Call 1 ===\nSubject: bees\nCaller ID: ada\nAgent: Hi.\nCaller: Hi.\nCaller ID: bo\nCaller: Hello."
    (tmp_path / "calls.txt").write_text(calls)

    def dry_run(*flags):
        command = [*EARMARK, "import", "calls.txt", "--dry-run", "--started-at", "2026-03-01", "--data-dir", "data"]
        return subprocess.check_output([*command, *flags], env=clean_environment(), cwd=tmp_path, text=True)

    rows = [" ".join(line.split()) for line in dry_run().splitlines()]
    assert {"calls.txt 4 ada 2026-03-01 00:00 2", "calls.txt 7 bo 2026-03-01 00:00 1"} < set(rows)
    assert "calls.txt 1-2 2 a title or a heading" in rows
    listed = json.loads(dry_run("--json"))
    assert [(call["caller"], call["turns"], call["stored"]) for call in listed["calls"]] == [
        ("ada", 2, 0),
        ("bo", 1, 0),
    ]
    assert [skipped["line"] for skipped in listed["skipped"]] == [1, 2]
    assert not (tmp_path / "data").exists()


def test_an_import_waits_for_the_rate_limit_and_goes_on(tmp_path):
    rows = "".join(f"{number},ada,2026-03-01,user,I keep {number} bees.\n" for number in range(6))
    (file := tmp_path / "calls.csv").write_text(f"call,caller,date,role,text\n{rows}")
    with SidecarProcess(tmp_path, EARMARK_LIMITS__REQUESTS_PER_SECOND="1") as strict:
        command = [*EARMARK, "import", file, "--url", strict.url, "--json"]
        environment = clean_environment(EARMARK_API_KEY=strict.key)
        first, again = (json.loads(subprocess.check_output(command, env=environment))["calls"] for _ in range(2))
    assert [call["stored"] for call in first] == [1] * 6
    assert [call["not_stored"] for call in again] == [{"duplicate": 1}] * 6


def test_one_bad_file_stops_them_all_before_anything_is_stored(earmark, client, caller, tmp_path):
    (tmp_path / "good.txt").write_text("Caller: I keep bees.")
    (tmp_path / "bad.csv").write_text("speaker,text\ncaller,Hello\ncaller,Yes, please")
    files = [tmp_path / name for name in ("good.txt", "bad.csv", "absent.csv")]
    done = earmark("import", *files, "--caller", caller, "--started-at", "2026-03-01")
    assert done.returncode == 1
    assert all(part in done.stderr for part in ("bad.csv, line 3", "absent.csv", "Nothing was stored"))
    assert not texts(client, caller)


def test_a_call_that_the_sidecar_refuses_is_reported_and_the_rest_go_in(earmark, client, caller, tmp_path):
    client.remember(caller, [{"speaker": "caller", "text": "I keep bees."}], call_id=f"{caller}-1")
    (file := tmp_path / "calls.csv").write_text(f"call,role,text\n{caller}-1,user,I sail.\n{caller}-2,user,I row.")
    done = earmark("import", file, "--caller", caller, "--started-at", "2026-03-01", "--json")
    assert done.returncode == 1
    assert [(bool(c["error"]), c["stored"]) for c in json.loads(done.stdout)["calls"]] == [(True, 0), (False, 1)]
    assert sorted(texts(client, caller)) == ["I keep bees.", "I row."]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_export_imports_back(earmark, sidecar, client, caller, tmp_path, form):
    def calls_in(store):
        calls = store.inspect(f"+{caller}").calls
        return [(c.call_id, c.started_at, [(t.turn_id, t.speaker, t.name, t.text) for t in c.turns]) for c in calls]

    turns = [
        {"speaker": "agent", "text": 'Say "hi";\n-or not'},
        {"speaker": "caller", "text": "=1+1;'@home", "id": "t2"},
        {"speaker": "caller", "text": "I live in Jaén.", "name": "Tom"},
    ]
    client.remember(f"+{caller}", turns, started_at="2026-03-01T21:30:00-07:00", wait=True)
    (file := tmp_path / "export").write_text(earmark("export", "--caller", f"+{caller}", "--format", form).stdout)
    key = client.create_key(caller, "admin").key
    assert "Stored 3 turn(s)" in earmark("import", file, key=key).stdout
    assert calls_in(Client(sidecar.url, key)) == calls_in(client)
