import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[1] / "scripts/check_prerequisites.sh"


def test_a_python_that_is_missing_or_too_old_gets_one_clear_line():
    done = subprocess.run(["/bin/sh", CHECK, "no-such-python"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "Python 3.11 or newer" in line) == (1, True)


@pytest.mark.parametrize(
    ("system", "machine", "version", "refused_as"),
    [
        ("Darwin", "arm64", "14.0", None),
        ("Darwin", "arm64", "13.6.1", "macOS 13.6.1 on arm64"),
        ("Darwin", "x86_64", "15.1", "macOS 15.1 on x86_64"),
        ("Linux", "aarch64", "2.28", None),
        ("Linux", "x86_64", "2.9", "Linux with glibc 2.9"),
        ("Linux", "x86_64", "", "Linux without glibc"),
        ("Linux", "ppc64le", "2.36", "on ppc64le"),
    ],
)
def test_a_platform_with_no_onnxruntime_wheel_is_named(tmp_path, system, machine, version, refused_as):
    answers = {"system": system, "machine": machine, "mac_ver": (version,), "libc_ver": (version and "glibc", version)}
    (tmp_path / "platform.py").write_text("".join(f"{name} = lambda: {value!r}\n" for name, value in answers.items()))
    environment = {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(["/bin/sh", CHECK, sys.executable], capture_output=True, text=True, env=environment)
    assert done.returncode == len(done.stderr.splitlines()) == bool(refused_as)
    assert (refused_as or "") in done.stderr


def test_the_platforms_are_those_of_the_pinned_onnxruntime():
    assert re.search(r"onnxruntime==\S+", (CHECK.parents[1] / "constraints.txt").read_text())[0] in CHECK.read_text()
