import subprocess
import sys
from fnmatch import filter as matching
from zipfile import ZipFile

import pytest

from support.manual import ROOT
from support.sidecar import EARMARK, clean_environment

PACKAGES = ("sidecar/earmark", "pipelines/earmark_pipelines", "models/earmark_models")
READ_AT_RUN_TIME = (
    "earmark_models/weights/analyser.onnx",
    "earmark_models/weights/analyser.json",
    "earmark_models/weights/tokenizer.json",
    "earmark_models/weights/engram.npz",
    "earmark_models/weights/pitch.npz",
    "earmark_models/weights/mood.npz",
    "earmark_models/weights/word_vectors.npz",
    "earmark_pipelines/language/packs/*.toml",
    "earmark_pipelines/redaction/words/*.toml",
    "earmark_pipelines/directive_words/*.toml",
    "earmark_pipelines/factual/relations.toml",
    "earmark/inspector/page/index.html",
    "earmark/demo/*.ogg",
    "earmark/store/ledger/migrations/versions/format_*.py",
)


def pip(command, *arguments):
    subprocess.run([sys.executable, "-m", "pip", command, "-q", "--no-deps", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "-w", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_a_wheel_built_by_pip_holds_every_file_of_the_packages(wheel):
    with ZipFile(wheel) as archive:
        packed = {each.filename: each.file_size for each in archive.infolist() if ".dist-info/" not in each.filename}
    in_tree = {
        path.relative_to((ROOT / package).parent).as_posix(): path.stat().st_size
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert in_tree.items() - packed.items() == set()
    assert [pattern for pattern in READ_AT_RUN_TIME if not matching(packed, pattern)] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_copy(source, wheel, tmp_path):
    """The git URL gives the last commit. The libraries are this environment's."""
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("This copy is not a git checkout.")
    installed = tmp_path / "installed"
    pip("install", "--target", installed, wheel if source == "wheel" else f"git+{ROOT.as_uri()}")

    def output_of(*command):
        environment = clean_environment(PYTHONPATH=str(installed))
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert str(installed) in output_of(sys.executable, "-c", "import earmark_models; print(earmark_models.__file__)")
    assert "penicillin" in output_of(*EARMARK, "demo", "--fast").split("Second call")[1]
