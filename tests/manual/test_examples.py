"""A page's blocks that are marked `run` are run in order, and print what its `output` blocks show."""

import ast
import asyncio
import re
import subprocess
import sys
from uuid import uuid4

import pytest

from support.llm_server import LlmServer, saying
from support.manual import PAGES, PREVIOUS_RELEASE, ROOT, fences, named
from support.socket_call import PATIENCE_S

RUNNABLE = [page for page in (*PAGES, PREVIOUS_RELEASE) if any(each.info.endswith(" run") for each in fences(page))]


@pytest.fixture
def reader(sidecar, client, monkeypatch, tmp_path):
    """A reader's folder and variables. They have a tenant of their own, since every page speaks of Ada."""
    key = client.create_key(f"reader-{uuid4().hex[:8]}", "admin")
    for name in ("PATH", "EARMARK_URL"):
        monkeypatch.setenv(name, sidecar.host_environment()[name])
    monkeypatch.setenv("EARMARK_API_KEY", key.key)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    yield
    client.revoke_key(key.id)


def run_shell(script):
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, timeout=4 * PATIENCE_S)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def run_python(source, names):
    awaited = eval(compile(source, "<example>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if awaited:
        asyncio.run(awaited)


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d", "DATE", text.strip())


@pytest.mark.parametrize("page", RUNNABLE, ids=named)
def test_a_pages_examples_run_on_a_real_sidecar(page, reader, sidecar, capsys):
    names, printed = {}, ""
    for fence in fences(page):
        if fence.info == "sh run":
            printed = run_shell(fence.content.replace("localhost:8570", sidecar.url))
        elif fence.info == "python run":
            run_python(fence.content, names)
            printed = capsys.readouterr().out
        elif fence.info == "text output":
            assert undated(fence.content) in undated(printed)


def test_the_quick_starts_agent_remembers_its_caller_through_a_real_sidecar(reader, monkeypatch, tmp_path):
    blocks = [fence.content for fence in fences(ROOT / "docs/quick-start.md")]
    (tmp_path / "agent.py").write_text(next(block for block in blocks if "import earmark" in block))
    calls = [line for block in blocks for line in block.splitlines() if "python agent.py" in line]
    with LlmServer() as llm:
        llm.script("pharmacy", saying("Certainly."))
        monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
        monkeypatch.setenv("OPENAI_API_KEY", "any")
        assert [run_shell(call.replace("python", sys.executable)) for call in calls] == ["Certainly.\n"] * 2
        (second,) = llm.about("Which pharmacy")
    assert re.search(r"<memory>.*Juniper Street.*</memory>", second.body)
