"""Importing a host's plugin without its extra."""

import sys

import pytest


@pytest.mark.parametrize("extra", ["livekit", "pipecat"])
def test_a_missing_extra_says_what_to_install(extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    monkeypatch.delitem(sys.modules, f"earmark.{extra}", raising=False)
    with pytest.raises(ImportError, match=rf"pip install '\.\[{extra}\]'"):
        __import__(f"earmark.{extra}")
