"""Callers and questions for each of recall's mechanisms. The sentences in this file are model-written."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from earmark_pipelines.notes import Cluster
from earmark_pipelines.recall.primer import primer_for
from earmark_pipelines.recall.working_set import WorkingSet
from earmark_pipelines.records import Entry
from earmark_pipelines.sleep.cycle import sleep
from evals.shared.locomo import ONE_TURN
from evals.shared.reading import SAID_AT, as_turns
from evals.shared.recalling import Question, memory_of, question, stored

ASKED_AT = SAID_AT + timedelta(days=60)
CALLERS = 12
ASKING = {
    "like_food": "What food do I like?",
    "employed_by_company": "Who do I work for?",
    "live_in_citystatecountry": "Where do I live?",
    "favorite_color": "Which colour do I like most?",
    "have_pet": "What pets do I have?",
    "have_vehicle": "What do I drive?",
    "like_drink": "What do I like to drink?",
    "have_sibling": "Do I have any siblings?",
    "marital_status": "What is my marital status?",
    "health_status": "What health problems do I have?",
}
NAMES = ["Nora", "Imogen", "Farah", "Beth", "Carla", "Mei"]
TOWNS = ["Leeds", "Bristol", "Denver", "Lyon", "Porto", "Dublin", "Austin"]
FIRMS = ["Tesco", "Siemens", "Barclays", "Boeing", "Ikea"]
CARS = ["Skoda", "Honda", "Volvo", "Fiat"]
HOBBIES = ["tennis", "chess", "golf", "cricket", "violin"]
THINGS = ["router", "boiler", "printer", "dishwasher", "card reader", "thermostat", "doorbell", "television"]
MENTIONS = [
    "I bought the {} from you last spring.",
    "The {} is in the back room, next to the window.",
    "Is the {} still under warranty?",
    "I think the {} is the older model.",
    "How do I register the {} on the website?",
]
FELT = [
    "I'm absolutely furious, the {} has ruined my whole week.",
    "Honestly I'm worried sick about what the {} will cost.",
    "I'm thrilled, the {} is better than I ever hoped.",
    "It's so frustrating, nobody will come and look at the {}.",
]
FIXES = [
    ("The {} keeps cutting out.", "First unplug it, then wait thirty seconds, then plug it back in."),
    ("The {} shows a red light.", "Hold the side button for ten seconds, then choose restart."),
    ("Nothing happens when I turn the {} on.", "Open the back panel, take out the fuse, then put in a new one."),
]
_call_numbers = count()


def call(day: int, *lines: str) -> list[Entry]:
    """A line that starts with "Agent: " is the agent's."""
    name, said_at = f"call-{next(_call_numbers)}", SAID_AT + timedelta(days=day)
    turns = as_turns((not line.startswith("Agent: "), line.removeprefix("Agent: ")) for line in lines)
    return stored([replace(turn, id=f"{name}/{turn.id}", call_id=name, said_at=said_at) for turn in turns])


def other_calls(data: Path) -> list[Entry]:
    """People's requests that state nothing, for every caller's facts to be lost among."""
    lines = [json.loads(line)["text"] for line in (data / "clinc" / "requests.jsonl").read_text().splitlines()]
    chosen = random.Random(0).sample(lines, 150)
    return [entry for day in range(30) for entry in call(day, *chosen[day::30])]


def stated_by_people(data: Path, others: list[Entry]) -> Iterator[Question]:
    """Each caller says one of PersonaExt's sentences on every topic, and is asked about each."""
    rows = defaultdict(list)
    for row in map(json.loads, (data / "personaext" / "stated.jsonl").read_text().splitlines()):
        rows[row["relation"]].append(row)
    for own in zip(*(rows[relation] for relation in ASKING), strict=False):
        calls = [call(3 * day, row["text"]) for day, row in enumerate(own)]
        memory = memory_of([*others, *(entry for entries in calls for entry in entries)])
        for row, entries in zip(own, calls, strict=True):
            if entries:
                asked = question(memory, ASKING[row["relation"]], [entries[0].record.id], ASKED_AT)
                yield replace(asked, wanted=(row["value"],))


def _asking(entries: Sequence[Entry], text: str, *wanted: str, at: datetime = ASKED_AT) -> Question:
    return replace(question(memory_of(entries), text, (), at), wanted=wanted)


def about_a_person(others: list[Entry]) -> Iterator[Question]:
    """One call says who she is, and later ones use only her name."""
    rng = random.Random(1)
    for _ in range(CALLERS):
        kin, name, town, firm = map(rng.choice, (["daughter", "sister", "mother"], NAMES, TOWNS, FIRMS))
        said = [f"My {kin} is called {name}.", f"{name} lives in {town}.", f"{name} works at {firm}."]
        entries = [*others, *(entry for day, line in enumerate(said) for entry in call(9 * day, line))]
        yield _asking(entries, f"What have I told you about my {kin}?", town, firm)
        yield _asking(entries, f"Where does my {kin} work?", firm)


def about_a_change(others: list[Entry]) -> Iterator[Question]:
    rng = random.Random(2)
    for _ in range(CALLERS):
        (town, new_town), (firm, new_firm) = rng.sample(TOWNS, 2), rng.sample(FIRMS, 2)
        before = call(2, f"I live in {town}.", f"I work at {firm}.")
        after = [*call(20, f"We've just moved to {new_town}."), *call(25, f"I started a new job at {new_firm}.")]
        entries = [*others, *before, *after]
        yield _asking(entries, "Which town was I in before?", town)
        yield _asking(entries, "Who was my previous employer?", firm)
        yield _asking(entries, "What's my home town these days?", new_town)
        yield _asking(entries, "Who is my employer?", firm, at=SAID_AT + timedelta(days=10))


def usual_errands(others: list[Entry]) -> Iterator[Question]:
    """Three calls ask for an errand in full, the caller sleeps, and the next call names only part of it."""
    rng = random.Random(3)
    for _ in range(CALLERS):
        town, firm, car, hobby = map(rng.choice, (TOWNS, FIRMS, CARS, HOBBIES))
        told = f"I live in {town}.", f"I drive a {car}.", f"I work at {firm}.", f"I play {hobby}."
        memory = memory_of(entries := [*others, *call(0, *told)])
        place = rng.choice([town, firm])
        for day, errand in enumerate(["Can the {} be picked up from {}?", "Collect the {} at {}, please."] * 2, 31):
            (entry,) = call(day, errand.format(car, place))
            asked = question(memory, entry.record.text, (), entry.record.said_at)
            considered = tuple(primer_for(memory, asked.query, now=entry.record.said_at).considered)
            entries.append(replace(entry, record=replace(entry.record, considered=considered)))
            memory.update(entries[-1:])
        notes = sleep(memory_of(entries), ASKED_AT).notes
        memory.update([], notes=[note for note in notes if isinstance(note, Cluster)])
        for text in ("My car is due for its service again.", "Same as usual for the car, please."):
            yield replace(question(memory, text, (), ASKED_AT), wanted=(car, place))


def about_things(others: list[Entry]) -> tuple[list[Question], list[Question]]:
    """How a thing was fixed, and how the caller felt about it, when other calls also mention it."""
    rng, fixed, felt = random.Random(4), [], []
    for _ in range(CALLERS // 3):
        entries, wanted = list(others), []
        for thing in rng.sample(THINGS, 6):
            (problem, steps), feeling = rng.choice(FIXES), rng.choice(FELT)
            fix = call(rng.randrange(30), problem.format(thing), f"Agent: {steps}", "Okay, I'll try that later.")
            outburst = call(rng.randrange(30), feeling.format(thing))
            entries += [*fix, *outburst]
            entries += [e for line in rng.sample(MENTIONS, 4) for e in call(rng.randrange(30), line.format(thing))]
            wanted.append((thing, fix[0].record.id, outburst[0].record.id))
        memory = memory_of(entries)
        for thing, fix_id, outburst_id in wanted:
            for text in ("How did we fix the {}?", "What were the steps for the {}?"):
                fixed.append(question(memory, text.format(thing), [fix_id], ASKED_AT))
            for text in ("How did I feel about the {}?", "What was my mood when I rang about the {}?"):
                felt.append(question(memory, text.format(thing), [outburst_id], ASKED_AT))
    return fixed, felt


def what_came_before(questions: Sequence[Question], *, by_the_agent: bool) -> Iterator[Question]:
    """A LoCoMo question points at a turn in other words, and the turn before that one is wanted.

    With `by_the_agent`, whoever said the turn pointed at is made the agent, whose turns are no episodes.
    """
    memories: dict[tuple[WorkingSet, str | None], WorkingSet] = {}
    for each in [each for each in questions if each.category == ONE_TURN and len(each.evidence) == 1][::2]:
        (turn_id,), memory = each.evidence, each.memory
        agent = memory.turns[turn_id].name if by_the_agent else None
        if (memory, agent) not in memories:
            own = (episode for episode in memory.episodes if episode.turn.name != agent)
            memories[memory, agent] = memory_of(Entry(e.turn, e.vectors, fused=True, views=e.views) for e in own)
        if (before := memory.columns["before"][memory.rows[turn_id]]) >= 0 and each.query.at:
            text = f"What did we talk about before we got to this: {each.query.text}"
            yield question(memories[memory, agent], text, [memory.episodes[before].turn.id], each.query.at)
