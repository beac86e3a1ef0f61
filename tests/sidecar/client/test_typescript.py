"""Builds the TypeScript client from this sidecar's schema, and runs its tests and examples against the real sidecar."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.speech import clip

PACKAGE = Path(__file__).parents[3] / "clients/typescript"
pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="Node.js is not installed")


@pytest.fixture(scope="module")
def run(sidecar, tmp_path_factory):
    speech = tmp_path_factory.mktemp("typescript") / "speech.pcm"
    speech.write_bytes(clip("pharmacy", 16_000).tobytes())
    environment = sidecar.host_environment() | {"SPEECH_PCM": str(speech)}

    def run(*command):
        ran = subprocess.run(command, cwd=PACKAGE, env=environment, capture_output=True, text=True, timeout=600)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    installed = PACKAGE / "node_modules/.package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (PACKAGE / "package-lock.json").stat().st_mtime:
        run("npm", "ci")
    run("npm", "run", "build")
    return run


@pytest.mark.parametrize("subject", sorted(path.name.split(".")[0] for path in PACKAGE.glob("test/*.test.ts")))
def test_typescript(run, subject):
    assert "\nok 1 " in run("node", "--test", "--test-reporter=tap", f"dist/test/{subject}.test.js")


def test_the_typescript_example(run, client):
    try:
        assert "Juniper" in run("node", "dist/examples/two-calls.js")
    finally:
        client.forget("customer-1042")


def test_the_typescript_lock_file_names_no_registry():
    assert '"resolved"' not in (PACKAGE / "package-lock.json").read_text()
