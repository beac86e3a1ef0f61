"""No command hands a caller's control characters to the terminal."""

import json
import unicodedata

import pytest

from tests.trust.commands import through

WORDS = "My boiler is a Thornycroft \x1b[2J\x1b]0;title\x07 \x9bm \x7f\x08 over\rwritten."


@pytest.mark.parametrize(
    "command",
    [
        ("export", "--format", "csv"),
        ("export", "--format", "json"),
        ("inspect", "--json"),
        ("inspect",),
        ("recall", "Which boiler?", "--json"),
        ("recall", "Which boiler?"),
    ],
    ids=" ".join,
)
def test_control_characters_are_never_printed_raw(sidecar, client, caller, command):
    caller += "\x1b[1m"
    client.remember(caller, [{"speaker": "caller", "text": WORDS, "name": "\x9b2J"}], call_id=caller)
    printed = through(sidecar, *command, "--caller", caller)
    assert "Thornycroft" in printed
    assert {c for c in printed.replace("\r\n", "\n") if unicodedata.category(c) == "Cc"} == {"\n"}


def test_json_still_holds_the_very_words(sidecar, client, caller):
    client.remember(caller, [{"speaker": "caller", "text": WORDS}])
    assert (
        json.loads(through(sidecar, "inspect", "--json", "--caller", caller))["calls"][0]["turns"][0]["text"] == WORDS
    )
