"""A year of one invented caller's weekly calls through a real sidecar, beside a twin who never sleeps.

python -m evals memory.year docs/images/year.png  # needs matplotlib; run it on a quiet machine

It exits 1 if a critical fact is ever missing from a primer.
"""

import argparse
import random
import statistics
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark import Client
from earmark.server.run import running_here
from earmark.settings import load_settings

KEY, FIRST_CALL, WEEKS = "a-key-for-this-simulation", datetime(2025, 1, 6, 10, tzinfo=UTC), 52
CRITICAL = {
    0: ("I'm allergic to penicillin.", "penicillin"),
    9: ("I take warfarin.", "warfarin"),
    30: ("I have a severe peanut allergy.", "peanut"),
}
NEWS = {2: "I live in Dunmore.", 14: "I work at the library.", 22: "We got a dog.", 35: "I moved to Pelton."}
CHAT = ["Lovely weather today.", "The traffic was terrible.", "It's freezing outside.", "Busy week, isn't it?"]
ERRANDS = [
    "I need to {} the repeat prescription for {}.| order, renew, collect, change| the inhaler, the cream, eye drops",
    "Can I {} the appointment with the {}?| move, cancel, confirm, book| nurse, physio, dietitian, dentist",
    "Are the results of the {} {} back yet?| fasting, routine, second| blood test, scan, X-ray, swab",
    "The {} has been {} since the weekend.| knee, shoulder, lower back, wrist| stiff, swollen, aching, a bit better",
    "The last invoice {} the {}.| left out, overcharged for, listed twice| consultation, dressing, home visit",
    "The patient portal {} when I {}.| freezes, logs me out, shows an error| upload a form, open a letter, pay",
]
WHO = ["The neighbour", "A friend from choir", "The landlord", "A colleague", "The plumber", "An old teacher"]
DID = ["borrowed", "repaired", "recommended", "is selling", "lost", "painted", "brought round", "asked about"]
WHAT = "ladder canoe piano greenhouse telescope caravan quilt beehive printer tandem wardrobe trampoline kiln".split()  # noqa: SIM905


@dataclass(frozen=True)
class Week:
    active_words: int
    recall_ms: float
    critical_kept: bool


def errand(rng: random.Random) -> str:
    sentence, *slots = rng.choice(ERRANDS).split("| ")
    return sentence.format(*(rng.choice(slot.split(", ")) for slot in slots))


def call_of(week: int, rng: random.Random) -> list[dict[str, str]]:
    asides = [f"{rng.choice(WHO)} {rng.choice(DID)} the {rng.choice(WHAT)}." for _ in range(2)]
    said = [rng.choice(CHAT), *(errand(rng) for _ in range(4)), *asides, NEWS.get(week), CRITICAL.get(week, [None])[0]]
    return [{"speaker": "caller", "text": text} for text in said if text]


def observe(client: Client, caller: str, at: datetime, queries: list[str], critical: list[str]) -> Week:
    episodes = client.inspect(caller, at=at).episodes
    times, kept = [], True
    for query in queries:
        began = time.perf_counter()
        primer = client.recall(caller, query, at=at).primer
        times.append((time.perf_counter() - began) * 1000)
        kept &= all(value in primer for value in critical)
    words = sum(len(episode.text.split()) for episode in episodes if episode.status == "active")
    return Week(words, statistics.median(times), kept)


def simulate(client: Client, seed: int) -> dict[str, list[Week]]:
    rng = random.Random(seed)
    year: dict[str, list[Week]] = {"with sleep": [], "without": []}
    for week in range(WEEKS):
        started, turns = FIRST_CALL + timedelta(weeks=week), call_of(week, rng)
        at, queries = started + timedelta(days=1), [errand(rng) for _ in range(15)]
        for caller in year:
            client.remember(caller, turns, started_at=started, wait=True)
        client.sleep("with sleep", at=at)
        critical = [value for when, (_, value) in CRITICAL.items() if when <= week]
        for caller, weeks in year.items():
            weeks.append(observe(client, caller, at, queries, critical))
    return year


def plot(year: dict[str, list[Week]], target: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    titles = {"active_words": "Active memory, in words", "recall_ms": "Recall, median ms"}
    for axes, (measure, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for (caller, weeks), colour in zip(year.items(), ("#0b6e69", "#a8a8a8"), strict=True):
            axes.plot(range(1, WEEKS + 1), [getattr(week, measure) for week in weeks], label=caller, color=colour)
        axes.set(title=title, xlabel="week", ylim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(target, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with (
        TemporaryDirectory() as folder,
        running_here(
            load_settings(data_dir=folder, api_key=KEY, master_key="be" * 32, speech={"enabled": False})
        ) as url,
    ):
        year = simulate(Client(url, KEY), args.seed)
    plot(year, args.plot)
    for caller, weeks in year.items():
        quarters = [weeks[at : at + 13] for at in range(0, WEEKS, 13)]
        print(f"{caller}: active words by quarter {[quarter[-1].active_words for quarter in quarters]},", end=" ")
        print("recall ms", [round(statistics.median(week.recall_ms for week in quarter), 1) for quarter in quarters])
    kept = all(week.critical_kept for weeks in year.values() for week in weeks)
    print("Every critical fact was in every primer." if kept else "A critical fact was missing.")
    raise SystemExit(not kept)


if __name__ == "__main__":
    main()
