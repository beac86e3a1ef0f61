"""A real LLM answers questions about earlier calls: with no memory, the history, vector search, and Earmark's primer.

python -m evals agent.answers DATA --cache answers.jsonl --timed 3 --plot docs/images/answers.png  # needs matplotlib

LoCoMo's questions here chose no wording, but the ranking's weights were chosen with them in view.
The first run takes a while. With a cache, a later one asks only what has changed. Time it on a quiet machine.
"""

import secrets
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from earmark.inspector.contenders import PRIMER
from evals.agent.parts import exams
from evals.agent.parts.contexts import CONTENDERS, HISTORY, HISTORY_TOKENS, Context, answer, gather, prompt
from evals.agent.parts.llm import Llm, parser_for
from evals.agent.parts.scoring import Score, against, interval

BOOKINGS, CHATS, STORY = "Bookings that changed (SGD)", "Months of chats (LoCoMo)", "The model-written story"
WARM = "History, already in the prompt cache"


def scores_of(llm: Llm, contexts: dict[str, list[Context]], *, show: bool) -> dict[str, Score]:
    """A contender at a time, so that the LLM reads a history once for all its questions."""
    answered = {name: [answer(llm, each.asked, each.text) for each in contexts[name]] for name in CONTENDERS}
    for name in CONTENDERS if show else ():
        for context, (reply, verdict) in zip(contexts[name], answered[name], strict=True):
            print(f"{name} | {context.asked.text} | {context.asked.answer} | {reply.text!r} | {verdict}")
    tokens = {name: fmean(reply.prompt_tokens for reply, _ in each) for name, each in answered.items()}
    bare = tokens[CONTENDERS[0]]
    return {name: Score([verdict for _, verdict in each], tokens[name] - bare) for name, each in answered.items()}


def first_tokens(llm: Llm, contexts: dict[str, list[Context]], count: int) -> dict[str, float]:
    """Median seconds, with the search. The instruction is cached, and a random mark keeps the notes from being."""

    def timed(notes: str, question: str) -> float:
        began = time.perf_counter()
        llm.ask_afresh(prompt(notes, question), max_tokens=1)
        return time.perf_counter() - began

    timed("", "Are you there?")
    taken: defaultdict[str, list[float]] = defaultdict(list)
    for name in CONTENDERS:
        for at in range(count):
            context = contexts[name][at]
            notes = f"{secrets.randbelow(1000)}\n{context.text}"
            taken[name].append(context.took_s + timed(notes, context.asked.text))
            if name == HISTORY:
                taken[WARM].append(timed(notes, contexts[name][at - 1].asked.text))
    return {name: median(seconds) for name, seconds in taken.items()}


def print_scores(title: str, scores: dict[str, Score]) -> None:
    print(f"\n{title}, {len(scores[PRIMER].verdicts)} questions")
    print(f"{'':26}{'right':>10}{'95% interval':>15}{'stale':>7}{'tokens':>8}  the primer against it")
    for name, score in scores.items():
        right, stale = score.verdicts.count("right"), score.verdicts.count("stale")
        low, high = interval(right, len(score.verdicts))
        paired = against(scores[PRIMER].verdicts, score.verdicts) if name != PRIMER else ""
        shares = f"{score.share('right'):5.0%}{low:8.0%} to{high:4.0%}"
        print(f"{name:26}{right:5}{shares}{stale:7}{score.tokens:8.0f}  {paired}", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--questions", type=int, default=25, help="for each of LoCoMo's conversations")
    parser.add_argument("--history", type=int, default=HISTORY_TOKENS, help="its budget, in estimated tokens")
    parser.add_argument("--timed", type=int, default=0, metavar="N", help="time N of LoCoMo's questions each way")
    parser.add_argument("--plot", type=Path, help="a picture to draw")
    parser.add_argument("--show", action="store_true", help="print every answer")
    options = parser.parse_args()
    if options.plot:
        from evals.agent.parts.plot import plot  # first, so that a missing matplotlib costs no time

    sets = {BOOKINGS: exams.changed_bookings(options.data), CHATS: exams.locomo(options.data, options.questions)}
    contexts = gather(sets | {STORY: exams.invented()}, options.history)
    llm, scores = Llm(options, window=options.history * 3 // 2 + 512), {}
    for title, of_set in contexts.items():
        scores[title] = scores_of(llm, of_set, show=options.show)
        print_scores(title, scores[title])
    shares = (f"{name} {fmean(each.has_evidence for each in found):.0%}" for name, found in contexts[CHATS].items())
    print("\nLoCoMo's questions with an answering turn in the context:", "; ".join(shares))
    seconds = first_tokens(llm, contexts[CHATS], options.timed) if options.timed else {}
    for name, taken in seconds.items():
        print(f"First token, {name}: {taken:.2f} s")
    if options.plot:
        drawn = {title: scores[title] for title in (CHATS, BOOKINGS)}
        plot(drawn, seconds, seconds.get(WARM), options.model.rpartition("/")[2], options.plot)


if __name__ == "__main__":
    main()
