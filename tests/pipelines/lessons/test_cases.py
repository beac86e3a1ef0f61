"""The scripted calls, through the real mood heads."""

from collections import defaultdict
from pathlib import Path

import pytest

from tests.pipelines.lessons.talk import cases_in, fault_in

HERE = Path(__file__).parent


@pytest.mark.parametrize(("kind", "case"), list(cases_in(HERE / "cases.txt")))
def test_a_call_leaves_what_it_should(kind, case):
    assert fault_in(kind, case) is None


def test_most_held_out_calls_do_too():
    """With -s, this prints the figures in the docs."""
    right = defaultdict(list)
    for kind, case in cases_in(HERE / "held_out.txt"):
        right[kind].append(fault_in(kind, case) is None)
    print({kind: f"{sum(results)}/{len(results)}" for kind, results in right.items()})
    results = [result for results in right.values() for result in results]
    assert sum(results) >= 0.85 * len(results)
