from dataclasses import replace

import pytest

from earmark_models.cache import ModelUnavailableError, default_cache_dir
from earmark_models.reranker import ALWAYS_READ, DEFAULT_RERANKER, CrossEncoder
from earmark_pipelines.recall.primer import hits_for, primer_for
from earmark_pipelines.recall.search.ranking import Hit
from earmark_pipelines.recall.search.reranking import rerank
from earmark_pipelines.recall.working_set import WorkingSet
from support.sidecar import SidecarProcess


def test_the_passage_that_answers_moves_up(history):
    entries = history.call("Berlin is known for its museums.", "About 3.5 million people live in Berlin.")
    hits = [Hit(entry.record, score, {}, 0.5, 1) for entry, score in zip(entries, (2, 1), strict=True)]
    first, second = rerank(hits, "How many people live in Berlin?", CrossEncoder(DEFAULT_RERANKER, default_cache_dir()))
    assert first.turn == entries[1].record
    assert first.relevance > 0 > second.relevance


def test_a_reply_is_read_with_what_it_replies_to(history):
    history.call("What is your cat called?", "Biscuit, after my gran.", names=("Ada", "Ben"))
    (hit,) = [each for each in hits_for(history.memory, history.query("cat")) if each.turn.name == "Ben"]
    reranker, asked = CrossEncoder(DEFAULT_RERANKER, default_cache_dir()), "What is the cat called?"
    with_it, alone = (rerank([each], asked, reranker)[0].relevance for each in (hit, replace(hit, follows=None)))
    assert with_it > alone + 3


def test_hits_that_there_was_no_time_for_keep_their_order_behind_the_others(history):
    (entry,) = history.call("Berlin is known for its museums.")
    hits = [Hit(entry.record, -place, {}, 0.5, 1) for place in range(ALWAYS_READ + 3)]
    reranked = rerank(hits, "Berlin", CrossEncoder(DEFAULT_RERANKER, default_cache_dir(), budget_s=0))
    assert all(hit.relevance is not None for hit in reranked[:ALWAYS_READ])
    assert reranked[ALWAYS_READ:] == hits[ALWAYS_READ:]


def test_what_was_erased_during_reranking_is_not_told(history):
    query = history.query("Do I play the cello?")
    hits = hits_for(history.memory, query)
    assert "cello" in primer_for(history.memory, query, now=history.day(0), hits=hits).text
    assert not primer_for(WorkingSet(), query, now=history.day(0), hits=hits).memories


def test_a_damaged_model_is_a_clear_error_on_first_use(tmp_path):
    (tmp_path / DEFAULT_RERANKER.replace("/", "--")).mkdir()
    reranker = CrossEncoder(DEFAULT_RERANKER, tmp_path)
    with pytest.raises(ModelUnavailableError, match="to have it fetched again"):
        reranker.relevance("a query", ["a passage"])


def test_only_a_thorough_recall_is_reranked(tmp_path):
    with SidecarProcess(tmp_path) as sidecar, sidecar.client() as client:
        client.remember("ada", [{"speaker": "caller", "text": "My dog is called Biscuit."}], wait=True)
        assert "reranker" not in client.recall("ada", "What is my dog called?").memories[0].why
        thorough = client.recall("ada", "What is my dog called?", thorough=True)
    assert thorough.memories[0].why["reranker"] > 0
    assert "Biscuit" in thorough.primer
