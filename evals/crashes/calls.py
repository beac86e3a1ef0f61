"""SIGKILLs a real sidecar at seeded random moments of live turns, fusion, sleep, forgets and index scrubs.

    python -m evals crashes.calls --rounds 100

After each kill it starts the sidecar on the same folder, and checks that every acknowledged turn is there once, that
nothing forgotten is, and that a request which was cut off happened whole or not at all. The seed fixes the work and the
delays; where in that work a kill lands also depends on the machine.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from websockets.exceptions import WebSocketException

from earmark import Client, EarmarkError
from earmark.cli.admin_client import AdminClient
from earmark.wire.admin import Reindexed, Verdict
from support.sidecar import SidecarProcess
from support.socket_call import live_call, said, stored_texts

LONGEST_ROUND_S = 1.5
THINGS = ("boiler", "bicycle", "garden gate", "kitchen tap", "piano", "roof")


@dataclass
class Expected:
    """Of one caller."""

    kept: set[str] = field(default_factory=set)
    gone: set[str] = field(default_factory=set)
    in_doubt: set[str] = field(default_factory=set)  # of the one request that was cut off


class Round:
    def __init__(self, sidecar: SidecarProcess, name: str) -> None:
        self.expected: dict[str, Expected] = {}
        self._doing: dict[str, str] = {}  # by caller
        self.fused = threading.Event()
        self._sidecar = sidecar
        self._name = name
        self._killed = False

    def run(self) -> set[str]:
        """Gives the kinds of request that the kill cut off."""
        dice = random.Random(self._name)
        with ThreadPoolExecutor(3) as pool:
            workers = [pool.submit(self._until_killed, work) for work in (self._talk, self._sleep, self._forget)]
            if dice.random() < 0.8:  # the after-call process takes a while to start, and a few kills land in that
                self.fused.wait(120)
            time.sleep(dice.uniform(0, LONGEST_ROUND_S))
            self._killed, cut_off = True, set(self._doing.values())
            self._sidecar.kill()
        for worker in workers:
            worker.result()
        return cut_off

    def _until_killed(self, work: Callable[[Client, str, random.Random], None]) -> None:
        name = self._name + work.__name__
        dice = random.Random(name)
        try:
            with self._sidecar.client() as client:
                for number in count():
                    self.expected[caller := f"{name}-{number}"] = Expected()
                    work(client, caller, dice)
        except (EarmarkError, OSError, WebSocketException):
            if not self._killed:
                raise

    def _talk(self, _: Client, caller: str, dice: random.Random) -> None:
        with live_call(self._sidecar, caller=caller) as call:
            for text in sentences(dice, 6):
                with self._request("live turn", caller, adds={text}):
                    call.say(text)
                time.sleep(dice.uniform(0, 0.05))

    def _sleep(self, client: Client, caller: str, dice: random.Random) -> None:
        texts = sentences(dice, 8)
        with self._request("remember and fusion", caller, adds=set(texts)):
            client.remember(caller, said(*texts), started_at="2024-01-01", wait=True)
        self.fused.set()
        with self._request("sleep", caller):
            client.sleep(caller)

    def _forget(self, client: Client, caller: str, dice: random.Random) -> None:
        texts = sentences(dice, 6)
        for call_id, half in (("a", texts[:3]), ("b", texts[3:])):
            with self._request("remember and fusion", caller, adds=set(half)):
                client.remember(caller, said(*half), call_id=caller + call_id, wait=dice.random() < 0.3)
        turn = dice.choice([turn for call in client.inspect(caller).calls for turn in call.turns])
        with self._request("forget", caller, removes={turn.text}):
            client.forget(caller, memory_id=turn.id)
        with self._request("forget", caller, removes=set(texts[:3]) - {turn.text}):
            client.forget(caller, call_id=caller + "a")
        if dice.random() < 0.5:
            with self._request("forget", caller, removes=set(self.expected[caller].kept)):
                client.forget(caller)

    @contextmanager
    def _request(
        self, kind: str, caller: str, adds: set[str] | None = None, removes: set[str] | None = None
    ) -> Iterator[None]:
        expected, adds, removes = self.expected[caller], adds or set(), removes or set()
        expected.kept, expected.in_doubt = expected.kept - removes, adds | removes
        self._doing[caller] = kind
        yield
        del self._doing[caller]
        expected.kept, expected.gone, expected.in_doubt = expected.kept | adds, expected.gone | removes, set()


def sentences(dice: random.Random, how_many: int) -> list[str]:
    weeks = dice.sample(range(2, 90), how_many)
    return [f"The {dice.choice(THINGS)} has been broken for {number} weeks now." for number in weeks]


def faults_in(client: Client, everyone: dict[str, Expected]) -> Iterator[str]:
    for caller, expected in everyone.items():
        stored = Counter(stored_texts(client, caller))
        shown = client.inspect(caller).model_dump_json() if expected.gone else ""
        yield from (f"{caller}: lost {text!r}" for text in expected.kept - stored.keys())
        yield from (f"{caller}: doubled {text!r}" for text, times in stored.items() if times > 1)
        yield from (f"{caller}: brought back {text!r}" for text in expected.gone if text in shown)
        happened = expected.in_doubt & stored.keys()
        if happened and happened != expected.in_doubt:
            yield f"{caller}: half of a request was done"
        expected.kept, expected.gone = expected.kept | happened, expected.gone | expected.in_doubt - happened
        expected.in_doubt = set()


def kill_rounds(folder: Path, rounds: int, seed: int) -> tuple[list[str], Counter[str]]:
    """The faults, and a tally of what was done."""
    faults: list[str] = []
    tally: Counter[str] = Counter()
    everyone: dict[str, Expected] = {}
    with SidecarProcess(folder, EARMARK_UPKEEP__SCRUB_S="1") as sidecar:
        for number in range(rounds):
            this = Round(sidecar, f"{seed}.{number}")
            tally.update(f"kills during {kind}" for kind in this.run())
            tally["kills during an index scrub"] += len(list((sidecar.data_dir / "index").iterdir())) > 1
            sidecar.start()
            with sidecar.client() as client:
                faults += faults_in(client, this.expected)
            everyone |= this.expected
        with AdminClient(sidecar.url, sidecar.key, timeout_s=600) as client:
            client.sleep()  # which finishes all the fusion that the kills left
            faults += faults_in(client, everyone)
            faults += [found for found in client.ask("verify", Verdict).findings if "next scrub" not in found]
            client.ask("reindex", Reindexed)
            faults += client.ask("verify", Verdict).findings
    tally["turns kept"] = sum(len(expected.kept) for expected in everyone.values())
    tally["turns forgotten or never stored"] = sum(len(expected.gone) for expected in everyone.values())
    return faults, tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        faults, tally = kill_rounds(Path(folder), arguments.rounds, arguments.seed)
    print(*faults, *(f"{what}: {number}" for what, number in sorted(tally.items())), sep="\n")
    print(f"{len(faults)} faults in {arguments.rounds} kills")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
