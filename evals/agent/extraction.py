"""Whether the optional LLM finds facts that the analyser misses, and how many it invents.

python -m evals agent.extraction DATA --cache answers.jsonl

Each sentence is a call of its own. PersonaExt's state a fact, which is found if a value has a word of its label.
CLINC150's are plain requests, so any fact is an invention.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from earmark_pipelines.claims import Claim
from earmark_pipelines.factual import Relations
from earmark_pipelines.factual.matching import stems
from earmark_pipelines.factual.reading.llm_facts import proposals_in, reviewed
from earmark_pipelines.factual.reading.llm_prompt import batches, messages
from earmark_pipelines.records import Turn
from evals.agent.parts.llm import Llm, parser_for
from evals.shared.reading import as_turns, extractor_for, read_last

MOST_TOKENS = 120  # two facts; a small model can go on for ever
FILES = {"stated": "personaext/stated.jsonl", "requests": "clinc/requests.jsonl"}


def drawn(file: Path, skip: int, count: int) -> Iterator[dict[str, str]]:
    lines = file.read_text().splitlines()
    random.Random(0).shuffle(lines)
    return map(json.loads, lines[skip : skip + count])


def read_by(llm: Llm, turn: Turn, relations: Relations) -> Turn | None:
    """None if the answer is malformed."""
    for batch in batches([turn]):
        reply = llm.ask(messages(batch, relations), MOST_TOKENS, response_format={"type": "json_object"})
        try:
            (turn,) = reviewed(batch, proposals_in(reply.text), relations)
        except ValueError:
            return None
    return turn


def facts_of(turn: Turn) -> list[Claim]:
    return [claim for claim in turn.claims if claim.kind == "fact"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sentences", type=int, default=20, help="from each corpus")
    parser.add_argument("--skip", type=int, default=10, help="those that the checks on the LLM's facts were tuned on")
    options = parser.parse_args()
    llm, extractor = Llm(options), extractor_for()
    for corpus, file in FILES.items():
        counts: Counter[str] = Counter()
        for row in drawn(options.data / file, options.skip, options.sentences):
            local = read_last(as_turns([(True, row["text"])]), extractor)
            read = read_by(llm, local, extractor.relations)
            counts["malformed answers"] += read is None
            for reader, turn in (("the analyser", local), ("with the LLM", read or local)):
                values = [stems(claim.value) for claim in facts_of(turn)]
                counts[reader] += any(each & stems(row["value"]) for each in values) if "value" in row else bool(values)
            for claim in (claim for claim in facts_of(read or local) if claim not in local.claims):
                counts["changed" if any(claim.id == old.id for old in local.claims) else "added"] += 1
                print(f"  {row['text']!r} gives {claim.subject}, {claim.relation}: {claim.value!r}, {claim.state}")
        print(f"{corpus}, of {options.sentences}:", "; ".join(f"{what} {count}" for what, count in counts.items()))


if __name__ == "__main__":
    main()
