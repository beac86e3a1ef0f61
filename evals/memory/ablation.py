"""What does each part of recall add? Each is switched off in turn, on the questions that it is meant for.

python -m evals memory.ablation DATA

DATA holds the folders `locomo`, `personaext` and `clinc`. The recipe's weights were chosen on LoCoMo, and none on
PersonaExt. "No `meaning`" and "No `words`" leave what they lend to `neighbours`. It takes about three minutes, and
`--thorough` adds two.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from earmark_models.cache import default_cache_dir
from earmark_models.reranker import DEFAULT_RERANKER, CrossEncoder
from earmark_pipelines.recall.primer import Primer, hits_for, primer_for
from earmark_pipelines.recall.search.query import Query
from earmark_pipelines.recall.search.ranking import SIGNALS_OF, Hit
from earmark_pipelines.recall.search.reranking import rerank
from earmark_pipelines.recall.search.routing import Routing
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry
from evals.shared import recall_cases as cases
from evals.shared.locomo import A_TIME, SEVERAL_CALLS
from evals.shared.recalling import Question, add_cache_option, locomo

Measure = Callable[[Question], float]
NO_VIEWS = patch.object(WorkingSet, "view_similarities", lambda _, rows, *__: np.zeros(len(rows), np.float32))
NO_ROUTING = patch.object(Routing, "beliefs", lambda *_, **__: [])
NO_CLUSTERS = patch.object(Routing, "clustered_with", lambda *_: [])


def primer(question: Question, hits: Sequence[Hit] | None = None) -> Primer:
    return primer_for(question.memory, question.query, now=question.query.at or cases.ASKED_AT, hits=hits)


def among_five(question: Question, hits: Sequence[Hit] | None = None) -> float:
    return question.share_among(each.item for each in primer(question, hits).memories)


def ranked_first(question: Question) -> float:
    return question.share_among(hit.turn for hit in hits_for(question.memory, question.query)[:1])


def in_primer(question: Question) -> float:
    text = primer(question).text.lower()
    return mean(float(wanted.lower() in text) for wanted in question.wanted)


def without(channel: str) -> Callable[[Query], Query]:
    return lambda query: replace(query, weights={**query.weights, channel: 0})


def ranking_parts(conversations: list[Question], facts: list[Question], thorough: bool) -> None:
    def row(name: str, measure: Measure, change: Callable[[Query], Query] = lambda query: query) -> None:
        found = [(each.category, measure(replace(each, query=change(each.query)))) for each in conversations]
        shares = [mean(share for of, share in found if kind in (None, of)) for kind in (None, SEVERAL_CALLS, A_TIME)]
        shares.append(mean(measure(replace(each, query=change(each.query))) for each in facts))
        print(f"| {name}", *(f"{share:.3f}" for share in shares), sep=" | ", end=" |\n", flush=True)

    print(f"| Recall@5 | LoCoMo, {len(conversations)} | several calls | a time | PersonaExt, {len(facts)} |")
    row("Everything", among_five)
    row("No related words", among_five, lambda query: replace(query, lexicon=None))
    row("Speakers' names left in the question", among_five, lambda query: replace(query, reworded=None))
    for channel in [name for name in SIGNALS_OF if name not in ("recency", "feedback")]:
        row(f"No `{channel}`", among_five, without(channel))
    if thorough:
        reranker = CrossEncoder(DEFAULT_RERANKER, default_cache_dir())
        row("`thorough`", lambda q: among_five(q, rerank(hits_for(q.memory, q.query), q.query.text, reranker)))


def mechanisms(conversations: list[Question], facts: list[Question], others: list[Entry]) -> None:
    fixed, felt = cases.about_things(others)
    before_agent, before_caller = (list(cases.what_came_before(conversations, by_the_agent=by)) for by in (True, False))
    rows = [
        ("Routing", NO_ROUTING, "a fact that a person stated", facts, in_primer),
        ("Routing", NO_ROUTING, "a person, over several calls", list(cases.about_a_person(others)), in_primer),
        ("Routing", NO_ROUTING, "before or after a change", list(cases.about_a_change(others)), in_primer),
        ("Routing", NO_ROUTING, "all of LoCoMo", conversations, among_five),
        ("Clusters", NO_CLUSTERS, "part of a usual errand", list(cases.usual_errands(others)), in_primer),
        ("Context view", NO_VIEWS, "what came before the agent's words", before_agent, among_five),
        ("Context view", NO_VIEWS, "what came before a caller's words", before_caller, among_five),
        ("Process view", NO_VIEWS, "how it was fixed", fixed, ranked_first),
        ("Emotion view", NO_VIEWS, "how it felt", felt, ranked_first),
    ]
    print("| Mechanism | Questions | Measure | Without | With |")
    for name, switched_off, about, questions, measure in rows:
        with switched_off:
            before = mean(map(measure, questions))
        cells = f"{len(questions)} on {about}", measure.__name__.replace("_", " "), f"{before:.3f}"
        print(f"| {name}", *cells, f"{mean(map(measure, questions)):.3f} |", sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["ranking", "mechanisms"])
    parser.add_argument("--thorough", action="store_true", help="add a row for the reranker")
    add_cache_option(parser)
    args = parser.parse_args()
    conversations = [each for _, asked in locomo(args.data / "locomo" / "locomo.json", args.cache) for each in asked]
    others = cases.other_calls(args.data)
    facts = list(cases.stated_by_people(args.data, others))
    if args.only != "mechanisms":
        ranking_parts(conversations, facts, args.thorough)
    if args.only != "ranking":
        mechanisms(conversations, facts, others)


if __name__ == "__main__":
    main()
