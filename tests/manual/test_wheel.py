import subprocess
import sys
from fnmatch import filter as matching
from zipfile import ZipFile

from support.manual import ROOT

PACKAGES = ("sidecar/earmark", "pipelines/earmark_pipelines", "models/earmark_models")
READ_AT_RUN_TIME = (
    "earmark_models/weights/analyser.onnx",
    "earmark_models/weights/analyser.json",
    "earmark_models/weights/tokenizer.json",
    "earmark_models/weights/engram_encoder.onnx",
    "earmark_models/weights/engram_decoder.onnx",
    "earmark_models/weights/mood.npz",
    "earmark_pipelines/language/packs/*.toml",
    "earmark_pipelines/redaction/words/*.toml",
    "earmark_pipelines/directive_words/*.toml",
    "earmark_pipelines/factual/relations.toml",
    "earmark/inspector/page/index.html",
    "earmark/demo/*.ogg",
    "earmark/store/ledger/migrations/versions/format_*.py",
)


def test_a_wheel_built_by_pip_holds_every_file_of_the_packages(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {each.filename: each.file_size for each in wheel.infolist() if ".dist-info/" not in each.filename}
    in_tree = {
        path.relative_to((ROOT / package).parent).as_posix(): path.stat().st_size
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert in_tree.items() - packed.items() == set()
    assert [pattern for pattern in READ_AT_RUN_TIME if not matching(packed, pattern)] == []
