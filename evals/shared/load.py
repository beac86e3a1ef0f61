"""What the load benchmarks share: a real sidecar, invented callers, and calls that talk on a schedule."""

import asyncio
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from earmark import AsyncClient
from earmark.cli.calls.recording import CHUNK_MS, Recording
from earmark.wire import live
from evals.timing.recall import ACTS, KEY, PEOPLE, PLACES, THINGS

MASTER_KEY = "be" * 32


@dataclass
class Sidecar:
    url: str
    process: psutil.Process
    start_s: float

    def client(self) -> AsyncClient:
        return AsyncClient(self.url, KEY)

    def cpu_s(self) -> float:
        """The server's and its workers': the after-call process is apart."""
        return sum(sum(each.cpu_times()[:2]) for each in self._processes()) - self.after_call_cpu_s()

    def after_call_cpu_s(self) -> float:
        return sum(
            sum(child.cpu_times()[:2]) for child in self.process.children() if "spawn_main" in str(child.cmdline())
        )

    def resident_mb(self) -> float:
        """A page that several of its processes share counts once."""
        return sum(each.memory_full_info().pss for each in self._processes()) / 2**20

    def unmapped_mb(self) -> float:
        """Resident, less the pages of files, which the kernel can take back."""
        rollups = (Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in self._processes())
        return sum(int(rollup.partition("Pss_Anon:")[2].split()[0]) for rollup in rollups) / 1024

    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def metric(self, name: str, **labels: str) -> float:
        families = text_string_to_metric_families(httpx.get(f"{self.url}/metrics", trust_env=False).text)
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if s.name == f"earmark_{name}" and labels.items() <= s.labels.items())


@contextmanager
def serving(folder: Path | str, program: Sequence[str] = ("-m", "earmark"), **settings: str) -> Iterator[Sidecar]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"API_KEY": KEY, "MASTER_KEY": MASTER_KEY, "SPEECH__ENABLED": "false", "LOG_LEVEL": "warning"} | settings
    environment = {name: value for name, value in os.environ.items() if not name.startswith("EARMARK_")}
    environment |= {f"EARMARK_{name}": value for name, value in settings.items()}
    command = [sys.executable, *program, "serve", "--data-dir", str(folder), "--port", str(port)]
    url, began = f"http://127.0.0.1:{port}", time.perf_counter()
    with subprocess.Popen(command, env=environment) as server, httpx.Client(trust_env=False) as http:
        try:
            while not _is_ready(http, url):
                if server.poll() is not None:
                    sys.exit("The sidecar did not start.")
                time.sleep(0.1)
            yield Sidecar(url, psutil.Process(server.pid), time.perf_counter() - began)
        finally:
            server.terminate()


def _is_ready(http: httpx.Client, url: str) -> bool:
    with suppress(httpx.TransportError):
        return http.get(f"{url}/healthz").is_success
    return False


def statement(dice: random.Random) -> str:
    who, act, thing, place = map(dice.choice, (PEOPLE, ACTS, THINGS, PLACES))
    return f"My friend {who} {act} the {thing} in {place} last week."


def question(dice: random.Random) -> str:
    return f"Do you remember who {dice.choice(ACTS)} the {dice.choice(THINGS)}?"


def history(dice: random.Random, turns: int) -> list[dict[str, str]]:
    return [{"speaker": "caller", "text": statement(dice)} for _ in range(turns)]


def percentile(values: list[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1] if len(values) > 1 else values[0]


@dataclass
class Tally:
    primer_ms: list[float] = field(default_factory=list)
    opening_ms: list[float] = field(default_factory=list)
    with_memories: int = 0
    stored: int = 0
    with_prosody: int = 0

    def count(self, event: live.SidecarEvent) -> None:
        if isinstance(event, live.TurnEvent):
            self.stored += event.not_stored is None
            self.with_prosody += event.prosody is not None


async def talk(
    client: AsyncClient, caller: str, turns: int, every_s: float, tally: Tally, voice: Recording | None = None
) -> None:
    """One call. Each turn is a final transcript with no partial before it, `get_primer`, and the agent's reply."""
    dice, loop = random.Random(f"{caller} {len(tally.primer_ms)}"), asyncio.get_running_loop()
    await asyncio.sleep(dice.uniform(0, every_s))
    audio = {"encoding": "pcm_s16le", "sample_rate": voice.sample_rate} if voice else None
    chunks = cycle(voice.chunks()) if voice else None
    began = time.perf_counter()
    async with client.live(caller=caller, audio=audio, transcripts="host", deadline_s=60) as call:
        tally.opening_ms.append((time.perf_counter() - began) * 1000)
        call.on_event(tally.count)
        due = loop.time()
        for turn in range(turns):
            for _ in range(round(every_s * 1000 / CHUNK_MS) if chunks else 1):
                due += CHUNK_MS / 1000 if chunks else every_s
                await asyncio.sleep(due - loop.time())
                if chunks:
                    call.send_audio(next(chunks))
            if not call.connected:
                sys.exit(f"A call is not connected: {call.error}")
            text = (question if turn % 2 else statement)(dice)
            began = time.perf_counter()
            call.transcript("caller", text)
            primer = await call.get_primer(text)
            tally.with_memories += bool(primer)
            tally.primer_ms.append((time.perf_counter() - began) * 1000)
            call.transcript("agent", "Thank you, I have noted that. Is there anything else?")
        await call.end(timeout_s=120)
