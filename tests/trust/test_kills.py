import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_three_kills_lose_no_acknowledged_turn_and_bring_nothing_back():
    command = [sys.executable, "-m", "evals", "crashes.calls", "--rounds", "3"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.endswith("0 faults in 3 kills\n"), done.stdout + done.stderr
    assert done.returncode == 0
    assert "turns kept: 0\n" not in done.stdout
