import json
import re
import subprocess

import pytest

from support.sidecar import EARMARK, clean_environment
from support.socket_call import stored_texts
from support.speech import CLIPS
from tests.sidecar.store.ledgers import master_key_file

BOILER = "My boiler is a Thornycroft."


def earmark(*arguments, check=True, **variables):
    command = [*EARMARK, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment(COLUMNS="160", **variables))
    assert (done.returncode == 0) == check, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout if check else done.stderr


def test_the_verbs_work_with_no_server_and_no_key_given(tmp_path):
    place = ("--caller", "ada", "--data-dir", tmp_path)
    assert "stored 1 of 1" in earmark("remember", f"{BOILER} [bold]\x1b[2J", *place)
    assert "Thornycroft" in json.loads(earmark("recall", "Which boiler?", "--json", *place))["primer"]
    table = earmark("inspect", *place)
    assert "[bold]" in table
    assert "\x1b" not in table
    assert "Would erase" in earmark("forget", "--dry-run", *place)
    assert json.loads(earmark("forget", "--json", *place))["callers"] == 1
    private = (master_key_file(tmp_path), master_key_file(tmp_path).with_name("api.key"), tmp_path / "ledger.db")
    assert {file.stat().st_mode & 0o777 for file in private} == {0o600}
    assert not list(tmp_path.rglob("*.key"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_command_goes_through_the_server_that_holds_the_folder(sidecar, client, caller, tmp_path, encoding):
    (tmp_path / "call.json").write_text('[{"speaker": "caller", "text": "I run a café."}]\r\n', encoding)
    place = ("--caller", caller, "--data-dir", sidecar.data_dir)
    earmark("remember", "--file", tmp_path / "call.json", *place, EARMARK_API_KEY=sidecar.key)
    assert stored_texts(client, caller) == ["I run a café."]


def test_listen_hears_a_recording_and_remembers_it(sidecar, client, caller):
    arguments = ("listen", CLIPS / "pharmacy.ogg", "--caller", caller, "--fast", "--json", "--url", sidecar.url)
    events = [json.loads(line) for line in earmark(*arguments, EARMARK_API_KEY=sidecar.key).splitlines()]
    assert [event["text"] for event in events if event["type"] == "turn"] == stored_texts(client, caller)
    assert "library" in stored_texts(client, caller)[0]


def test_the_demos_second_call_remembers_the_first(tmp_path):
    first, second = earmark(
        "demo", "--fast", EARMARK_DATA_DIR=str(tmp_path), EARMARK_KEY_DIR=str(tmp_path / "keys")
    ).split("Second call")
    assert "synthetic (Piper)" in first
    assert "listening > speech tail > anticipation > search" in second
    # The multilingual model misspells "morning" and mishears the "Mill" of Mill Road.
    for remembered in ("I prefer mou?rning", "penicillin", r"pharmacy is the one on \w+ Road", "pitch"):
        assert re.search(remembered, second)
    assert re.search(r"appointment: .*booked for", second.split("listening")[0])
    assert not list(tmp_path.iterdir())


def test_errors_are_one_line_that_names_the_cause(tmp_path):
    (tmp_path / "notes.wav").write_text("no audio here")
    (tmp_path / "call.json").write_text('[{"speaker": "caller",}]')
    place = ("--caller", "ada", "--data-dir", tmp_path / "data")
    for arguments, variables, cause in [
        (("listen", tmp_path / "notes.wav", *place), {}, "notes.wav: Format not recognised"),
        (("remember", "--file", tmp_path / "call.json", *place), {}, "line 1 column"),
        (("serve",), {"EARMARK_SPEECH__THREADS": "many"}, "speech.threads"),
    ]:
        (line,) = earmark(*arguments, check=False, **variables).splitlines()
        assert cause in line
