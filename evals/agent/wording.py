"""Whether an LLM answers better from the same primer worded another way.

python -m evals agent.wording DATA --cache answers.jsonl

It takes those of LoCoMo's questions whose primer holds an answering turn, since no wording helps the others.
"""

import re
from collections.abc import Callable
from datetime import date

from earmark.inspector.contenders import PRIMER
from evals.agent.parts import exams
from evals.agent.parts.contexts import answer, gather
from evals.agent.parts.llm import Llm, parser_for
from evals.agent.parts.scoring import against


def best_last(primer: str) -> str:
    tag, warning, *memories, closing = primer.split("\n")
    return "\n".join([tag, warning, *reversed(memories), closing])


def in_prose(primer: str) -> str:
    def opening(line: re.Match[str]) -> str:
        day = date.fromisoformat(line[1])
        return f"On {day.day} {day:%B %Y}, {line[2] or 'the caller'} said:"

    return re.sub(r"(?m)^(\d{4}-\d\d-\d\d)(?:, '(.*?)')?:", opening, primer)


def dates_unresolved(primer: str) -> str:
    return re.sub(r" \((?:about )?(?:\d+ )?(?:[A-Z][a-z]{2} )?\d{4}\)", "", primer)


WORDINGS: dict[str, Callable[[str], str]] = {
    "the best memory last": best_last,
    "dates and speakers in prose": in_prose,
    'no date after "yesterday"': dates_unresolved,
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--held-out", action="store_true", help="to confirm a choice, on the other conversations")
    parser.add_argument("--every", type=int, default=3, metavar="N", help="take every Nth question")
    options = parser.parse_args()
    (contexts,) = gather({"": exams.locomo(options.data, None, tuning=not options.held_out)}).values()
    llm, primers = Llm(options), [each for each in contexts[PRIMER] if each.has_evidence][:: options.every]
    plain = [answer(llm, each.asked, each.text)[1] for each in primers]
    print(f"as it is: {plain.count('right')} of {len(primers)}")
    for name, reword in WORDINGS.items():
        verdicts = [answer(llm, each.asked, reword(each.text))[1] for each in primers]
        print(f"{name}: {verdicts.count('right')} ({against(verdicts, plain)})")


if __name__ == "__main__":
    main()
