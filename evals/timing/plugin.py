"""Time from the end of a caller's turn to the LLM request, in a real AgentSession with and without the plugin.

The models are scripted and the sidecar is real. Preemptive generation is off, since it would hide the wait.
"""

import argparse
import asyncio
import signal
import tempfile
import time
from pathlib import Path

import numpy as np
from livekit.agents import Agent

from earmark.attach.livekit.exiting import exit_after_livekit
from earmark.client.clients import DEADLINE_S
from earmark.livekit import attach
from support.livekit_common import primers
from support.livekit_host import LOCAL_TURNS, RATE, Host
from support.sidecar import SidecarProcess
from support.speech import clip

CALLER = "invented-caller"
TOPICS = ["pharmacy", "dentist", "bank", "garage", "gym", "school", "vet", "library", "bakery", "optician"]
STREETS = ["Juniper Street", "Alder Road", "Mill Lane", "Harbour Way", "Castle Hill"]
WARM_UP_TURNS = 2
CHUNK_S = 0.05


async def start(sidecar: SidecarProcess | None) -> Host:
    host = Host(turn_handling={**LOCAL_TURNS, "preemptive_generation": {"enabled": False}})
    if sidecar:
        host.memory = await attach(host.session, caller=CALLER, client=sidecar.async_client())
    await host.session.start(Agent(instructions="Help the caller."), record=False)
    return host


async def timed_turn(host: Host, number: int, speech: np.ndarray, interim: bool) -> float:
    """The interim transcript is only the first half, so the final one is never found ready."""
    text = f"Where did I say that my {TOPICS[number % len(TOPICS)]} is, on call {number}?"
    replies, requests = len(host.replies), len(host.llm.asked_at)
    host.stt.send("START_OF_SPEECH")
    if interim:
        host.stt.send("INTERIM_TRANSCRIPT", text[: len(text) // 2])
    for chunk in np.array_split(speech, round(len(speech) / RATE / CHUNK_S)):
        host.microphone.play(chunk)
        await asyncio.sleep(CHUNK_S)
    ended_at = time.perf_counter()
    host.stt.send("FINAL_TRANSCRIPT", text)
    host.stt.send("END_OF_SPEECH")
    await host.replied(replies + 1)
    return 1000 * (host.llm.asked_at[requests] - ended_at)


def report(name: str, times_ms: list[float], baseline_ms: list[float], host: Host) -> None:
    p50, p95 = np.percentile(times_ms, [50, 95])
    added_p50, added_p95 = np.array([p50, p95]) - np.percentile(baseline_ms, [50, 95])
    primed = sum(bool(primers(request)) for request in host.llm.requests[-len(times_ms) :])
    print(f"{name:14}{len(times_ms):6}{primed:8}{p50:9.1f}{p95:9.1f}{added_p50:11.1f}{added_p95:11.1f}")


async def measure(sidecar: SidecarProcess, turns: int, hung_turns: int, interim: bool) -> None:
    for street in STREETS:
        said = [{"speaker": "caller", "text": f"My {topic} is the one on {street}."} for topic in TOPICS]
        sidecar.client().remember(CALLER, said, wait=True)
    speech = clip("pharmacy", RATE)[RATE // 2 :][: RATE // 5]
    plain, attached = await start(None), await start(sidecar)
    without, with_plugin = [], []
    for number in range(WARM_UP_TURNS + turns):  # by turns, so that both meet the same load
        without.append(await timed_turn(plain, number, speech, interim))
        with_plugin.append(await timed_turn(attached, number, speech, interim))
    del without[:WARM_UP_TURNS], with_plugin[:WARM_UP_TURNS]
    print(f"Milliseconds before the LLM request. The plugin's deadline is {1000 * DEADLINE_S:.0f}.")
    print(f"{'':14}{'turns':>6}{'primed':>8}{'p50':>9}{'p95':>9}{'added p50':>11}{'added p95':>11}")
    report("no plugin", without, without, plain)
    report("plugin", with_plugin, without, attached)
    sidecar.send_signal(signal.SIGSTOP)
    hung = [await timed_turn(attached, number, speech, interim) for number in range(hung_turns)]
    sidecar.send_signal(signal.SIGCONT)
    report("hung sidecar", hung, without, attached)
    for host in (plain, attached):
        await host.session.aclose()
    await attached.memory.end()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=40)
    parser.add_argument("--hung-turns", type=int, default=10)
    parser.add_argument("--no-interim", action="store_true", help="as with a recogniser that gives only finals")
    options = parser.parse_args()
    exit_after_livekit()
    with tempfile.TemporaryDirectory() as folder, SidecarProcess(Path(folder)) as sidecar:
        asyncio.run(measure(sidecar, options.turns, options.hung_turns, not options.no_interim))


if __name__ == "__main__":
    main()
