#!/bin/sh
# Says in one line what is missing, before pip says it in two hundred.
# The Pythons and platforms are those with a wheel of onnxruntime==1.32.0, which has no source release.
python=$1

missing() {
    echo "$1" >&2
    exit 1
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
    missing "Earmark needs Python 3.11 or newer, and '$python' is not. Name one: make demo PYTHON=python3.12"
"$python" -c 'import sys; sys.exit(sys.version_info >= (3, 15))' ||
    missing "Earmark's pinned onnxruntime has no build for a Python after 3.14. Name one: make demo PYTHON=python3.12"

# Python is asked, and not uname, since an Intel Python on Apple silicon needs Intel wheels.
SYSTEM_VERSION_COMPAT=0 "$python" - <<'PYTHON' || exit 1
import platform, sys

def at_least(version, *wanted):
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) >= wanted

system, machine = platform.system(), platform.machine() if sys.maxsize > 2**32 else "32 bits"
if system == "Darwin":
    version = platform.mac_ver()[0]
    found, fits = f"macOS {version}", machine == "arm64" and at_least(version, 14)
elif system == "Linux":
    libc, version = platform.libc_ver()
    found = f"Linux with glibc {version}" if libc == "glibc" else "Linux without glibc"
    fits = machine in ("x86_64", "aarch64") and libc == "glibc" and at_least(version, 2, 28)
else:
    found, fits = system, False
if not fits:
    sys.exit(
        f"Earmark's pinned onnxruntime has no build for {found} on {machine}. It needs macOS 14 on Apple silicon, "
        "or x86_64 or aarch64 Linux with glibc 2.28, or newer. A Debian container will do: see configs/Dockerfile."
    )
PYTHON

"$python" -c 'import ensurepip' 2>/dev/null ||
    missing "This Python cannot make a virtual environment. On Debian or Ubuntu: apt install python3-venv"
