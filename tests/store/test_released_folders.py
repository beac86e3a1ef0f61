"""Each released format's folder opens whole. They come from scripts/write_format_fixture.py, and never change."""

import json
import shutil
from pathlib import Path

import pytest

from earmark import Client
from earmark.store.disk.folder import FORMAT
from support.sidecar import SidecarProcess


def within(then, now):
    """Everything that was there still is. There may be more fields."""
    if isinstance(then, dict):
        if then.get("status") == "historical":  # it used to be dated by its end, and is now by when it was said
            then = then | {"said_at": then["valid_from"] or then["said_at"]}
        return all(within(value, now[key]) for key, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(within, then, now))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_folder_of_each_format_opens_whole(tmp_path, number):
    folder = shutil.copytree(Path(__file__).with_name(f"format-{number}"), tmp_path / "data")
    seen = json.loads((folder / "inspected.json").read_text())
    with SidecarProcess(tmp_path, EARMARK_MASTER_KEY="0f" * 32) as sidecar:
        for key, then in seen["by_key"].items():
            assert then["episodes"]
            assert within(then, Client(sidecar.url, key).inspect("ada", at=seen["at"]).model_dump(mode="json"))
        client = sidecar.client()
        assert "Thornycroft" in client.recall("ada", "Something is wrong with my boiler.", at=seen["at"]).primer
        assert not client.consent("bo").prosody
        assert not client.inspect("cy").calls
