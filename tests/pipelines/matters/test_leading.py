import numpy as np
import pytest

from earmark_pipelines.recall.open_matters import asked_after
from earmark_pipelines.recall.primer import opening_primer
from earmark_pipelines.recall.search.query import Query


@pytest.fixture
def memory(script):
    script.call("C problem: The boiler makes a banging noise.", "A booking: I've raised ticket [reference:8812].")
    script.call("A booking: You're in with the dentist on May 5th at 11.")
    script.call("A offer: A new one would be [amount:$900].")
    return script.memory


@pytest.mark.parametrize(
    ("asked", "kinds"),
    [
        ("Hello. Any news?", ["appointment", "quote", "ticket"]),
        ("¿Hay alguna novedad?", ["appointment", "quote", "ticket"]),
        ("It still doesn't work.", ["ticket"]),
        ("Any update on the boiler?", ["ticket"]),
        ("It's about 88 12.", ["ticket"]),
        ("What day is my booking?", ["appointment"]),
        ("When do I see the dentist?", ["appointment"]),
        ("What time am I due?", ["appointment"]),
        ("What was the figure you gave me?", ["quote"]),
        ("Any news of the election?", []),
        ("My knee is still not better.", []),
        ("I need a new kitchen table.", []),
        ("Lovely weather.", []),
    ],
)
def test_a_query_finds_only_the_matters_that_it_asks_after(memory, asked, kinds):
    told = asked_after(memory.matters(), Query(text=asked, vector=np.zeros(1)), (), memory.now, 0)
    assert [each.item.kind for each in told] == kinds


def test_what_has_gone_quiet_or_is_over_leaves_the_opening_primer(script, memory):
    def kinds():
        return [line.split()[1] for line in opening_primer(memory, None).text.splitlines()[2:-1]]

    assert kinds() == ["appointment:", "quote:", "ticket:"]
    script.call(days_later=50)
    assert kinds() == ["appointment:"]
    script.call(days_later=10)
    assert kinds() == []
