from dataclasses import replace

import numpy as np
import pytest

from earmark_pipelines.recall.search.asking import in_first_person
from earmark_pipelines.recall.search.ranking import rank
from earmark_pipelines.recall.working_set import WorkingSet


def test_an_answer_is_found_by_the_question_before_it(history):
    history.call("Do you know where the spare key is kept?", "Under the blue flowerpot by the shed.")
    assert "Under the blue flowerpot by the shed." in [m.text for m in history.primer("spare key", limit=2).memories]


def channel_of(history, channel, text, **fields):
    return {hit.turn.text: hit.channels[channel] for hit in rank(history.memory, history.query(text, **fields), 16)}


def test_a_related_word_counts_for_less_than_the_word_and_more_than_none(history):
    said = ["The physician saw me.", "The doctor saw me.", "The plank broke."]
    for text in said:
        history.call(text)
    related, same, unrelated = map(channel_of(history, "words", "doctor").get, said)
    assert same > related > unrelated + 0.3
    related, _, unrelated = map(channel_of(history, "words", "doctor", lexicon=None).get, said)
    assert related == unrelated


def test_a_word_that_no_table_has_is_still_matched_and_a_query_may_have_none(history):
    history.call("My kiln is a Zorvathix.")
    words = channel_of(history, "words", "zorvathix")
    assert max(words, key=words.get) == "My kiln is a Zorvathix."
    assert set(channel_of(history, "words", "what is it?").values()) == {0}


def test_the_words_of_a_question_count_for_its_answer(history):
    asking, answer = "Which instrument do you teach?", "Mostly oboe, on Saturdays."
    history.call(asking, answer, names=("Ada", "Ben"))
    around = channel_of(history, "words_around", "instrument teach")
    assert around[answer] > around[asking] + 1
    assert history.best("Which instrument does Ben teach?") == answer


def test_a_question_about_one_speaker_brings_no_fact_of_another(history):
    history.call("I live in Leeds.", "I live in Porto.", names=("Ada", "Ben"))
    found = history.primer("Where does Ben live?").memories
    assert "Porto" in found[0].text
    assert not [each for each in found if "graph" in each.why and "Leeds" in each.text]


@pytest.mark.parametrize(
    ("asked", "own"),
    [
        ("Where is Zoë's car?", "Where is my car?"),
        ("What did Will Stone order?", "What did I order?"),
        ("I I will ask Tom.", "I I will ask Tom."),
    ],
)
def test_only_a_speakers_name_is_put_in_the_first_person(asked, own):
    assert in_first_person(asked, {"zoe", "will", "stone"}) == own


@pytest.mark.parametrize(("side", "wanted"), [("before", "gutters"), ("after", "piano")])
def test_the_turn_on_the_side_that_is_asked_for_comes_first(history, side, wanted):
    history.call("The gutters need clearing.", "The invoice was far too high.", "The piano arrives soon.")
    assert wanted in history.best(f"What did I say {side} I brought up the invoice?")


def test_a_named_date_picks_its_call(history):
    for day, place in ((0, "Leeds"), (20, "York"), (70, "Bath")):
        history.call(f"We took the train to {place}.", day=day)
    assert "Bath" in history.best("Where did we take the train in May?")
    assert "Leeds" in history.best("Where did we take the train on 1 March 2025?")
    assert "York" in history.best("Where did we take the train on March 20th?")
    assert "train" in history.best("Where did we take the train on 31 June?")


def test_nothing_said_after_at_is_recalled_even_when_the_index_proposes_only_that(history):
    history.call("My parcel went to the depot.")
    later = history.call("My parcel arrived.", day=9)
    assert "depot" in history.best("package", at=history.day(5), proposed=frozenset([later[0].record.id]))
    assert not history.primer("parcel", at=history.day(-300)).memories


def test_modes_change_the_order(history):
    history.call("The boiler is leaking water all over the kitchen floor.")
    history.call("The boiler is noisy.", day=90)
    assert "leaking" in history.best("boiler leak", mode="semantic")
    assert "noisy" in history.best("boiler", mode="temporal")
    history.call("I am allergic to penicillin.")
    history.call("I collect my tablets from the pharmacy.")
    assert "tablets" in history.best("medicine from the pharmacy", mode="hybrid")
    assert "penicillin" in history.best("medicine", mode="priority")


@pytest.mark.parametrize("fused", [True, False])
def test_a_long_history_is_searched_without_reading_most_of_its_vectors(history, monkeypatch, fused):
    wanted, filler = history.call("My bicycle was stolen.", "Filler words.")
    noise = np.random.default_rng(0).normal(size=(10_000, 1, len(wanted.vectors[0]))).astype(np.float32)
    noise /= np.linalg.norm(noise, axis=2, keepdims=True)
    memory, read, similarities = WorkingSet(), [], WorkingSet.similarities
    memory.update(
        replace(filler, record=replace(filler.record, id=str(n), call_id=str(n // 20)), vectors=vectors, fused=fused)
        for n, vectors in enumerate(noise)
    )
    memory.update([replace(wanted, fused=fused)])
    monkeypatch.setattr(WorkingSet, "similarities", lambda s, rows, *v: read.extend(rows) or similarities(s, rows, *v))
    query = history.query("bike theft", at=history.day(1), proposed=None if fused else frozenset())
    assert rank(memory, query, 5)[0].turn == wanted.record
    assert len(read) < 500


def test_of_two_tellings_of_one_thing_the_newer_comes_first(history):
    history.call("The spare key is kept under the blue flowerpot.", day=-90)
    history.call("The spare key is kept under the red flowerpot.", day=-2)
    assert "red" in history.best("Where is the spare key kept?")
