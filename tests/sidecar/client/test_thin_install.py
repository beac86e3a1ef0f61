"""The thin distribution, installed by pip into an environment of its own."""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

from support.livekit_common import QUESTION, remember

ROOT = Path(__file__).parents[3]
THIN = ROOT / "clients/python"
WHERE = "import earmark; print(earmark.__file__)"
A_CALL = """
import sys
from earmark import Client

with Client() as memory, memory.live(caller=sys.argv[1], deadline_s=60) as call:
    print(memory.recall(sys.argv[1], sys.argv[2]).primer)
    while not call.connected:
        next(call.events())
    print(call.get_primer(sys.argv[2]))
"""


def test_pip_installs_the_thin_client_alone_or_beside_the_full_one(sidecar, client, caller, tmp_path):
    venv.create(tmp_path)
    python, environment = tmp_path / "bin/python", sidecar.host_environment() | {"PYTHONPATH": ""}

    def run(*command, **variables):
        return subprocess.check_output(command, cwd=tmp_path, env=environment | variables, text=True)

    def pip(*arguments):
        return run(sys.executable, "-m", "pip", "--python", python, *arguments)

    pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", THIN)
    assert not {"numpy", "onnxruntime", "fastapi", "earmark"} & set(pip("list").split())
    remember(client, caller)
    assert run(python, "-c", A_CALL, caller, QUESTION).count("</memory>") == 2

    thin_folder = Path(run(python, "-c", WHERE)).parents[1]
    plugins = "import earmark.livekit, earmark.pipecat; " + WHERE  # with the frameworks of this test's own Python
    assert str(thin_folder) in run(sys.executable, "-c", plugins, PYTHONPATH=str(thin_folder))

    for how in ([], ["--editable"]):
        pip("install", "--no-compile", "--no-deps", *how, ROOT)
        assert str(thin_folder) not in run(python, "-c", "import earmark.engine; " + WHERE)
        pip("uninstall", "--yes", "earmark")
        assert str(thin_folder) in run(python, "-c", WHERE)


def test_the_two_distributions_agree_on_versions():
    full, thin = (tomllib.loads((folder / "pyproject.toml").read_text())["project"] for folder in (ROOT, THIN))
    assert thin["version"] == full["version"]
    assert set(thin["dependencies"]) <= set(full["dependencies"])
    for extra, needs in thin["optional-dependencies"].items():
        assert set(needs) - set(full["dependencies"]) == set(full["optional-dependencies"][extra])


@pytest.mark.parametrize("name", ["AsyncClient", "Client"])
def test_importing_a_client_loads_no_slow_library(name):
    program = f"import sys; from earmark import {name}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"anyio", "httpx", "numpy", "opentelemetry", "pydantic", "websockets"} & set(loaded)
