"""Waiting for a real sidecar to reach some state."""

import sqlite3
import time
from contextlib import closing

import httpx
import pytest


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def count(sidecar, query):
    with closing(sqlite3.connect(sidecar.data_dir / "ledger.db")) as ledger:
        return ledger.execute(f"SELECT count(*) FROM {query}").fetchone()[0]


def metric(sidecar, name):
    lines = httpx.get(f"{sidecar.url}/metrics", trust_env=False, timeout=60).text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"earmark_{name} "))
