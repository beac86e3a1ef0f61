"""What prosody costs during a call, and how long a real sidecar takes to fuse the call afterwards.

python -m evals timing.persona [--seconds 300]

The call has a caller's turn and an agent's every five seconds. The audio is one synthetic clip, under invented words.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `earmark` command sets it
os.environ.setdefault("EARMARK_SPEECH__ENABLED", "false")

import argparse
import statistics
import time
from itertools import cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from faster_whisper import decode_audio

from earmark import Client
from earmark_models.sound.audio import FRAME_MS, FRAME_SAMPLES, RATE, Samples
from earmark_models.sound.pitch import PitchTracker
from earmark_models.sound.voice_activity import Silero, VoiceActivity
from earmark_pipelines.persona.prosody import Prosody, against_usual, describe
from earmark_pipelines.persona.stance import read_stance
from earmark_pipelines.turn.machine import SPEECH_STARTS
from evals.capacity.footprint import serving

RUNS = 3
TURN_S = 5
CLIP = Path(__file__).parents[2] / "tests/clips/approval-hesitant.ogg"
OPENINGS = ("Yes, go ahead with", "I am worried about", "I don't understand", "Please cancel", "I prefer", "Where is")
THINGS = ("transfer", "new card", "refund", "loan", "delivery", "appointment", "bill", "pension", "deposit", "renewal")


def prosody_share(audio: Samples, texts: list[str]) -> float:
    """Of one core. Voice activity is left out, since turn-taking needs it anyway."""
    activity = VoiceActivity(Silero())
    frames = audio[: len(audio) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    judged = [(frame, *judgement) for frame, judgement in zip(frames, activity.judge(frames), strict=True)]
    tracker, now_ms = PitchTracker(), 0
    earlier: list[Prosody] = []
    closing_ms = []
    began = time.process_time()
    for text in texts:
        after_ms = now_ms
        for frame, speech, loud, level_db in judged:
            now_ms += FRAME_MS
            tracker.add(frame, now_ms, speech >= SPEECH_STARTS or loud, level_db)
        ended = time.process_time()
        prosody = describe(tracker.contour(after_ms, now_ms), FRAME_MS, text, earlier)
        read_stance(text, against_usual(prosody, earlier), None, None)
        closing_ms.append((time.process_time() - ended) * 1000)
        earlier.append(prosody)
    print(f"closing a turn, on the reply's path: {statistics.median(closing_ms):.1f} ms (most {max(closing_ms):.1f})")
    return (time.process_time() - began) * 1000 / now_ms


def lines(audio: Samples) -> dict[str, Samples]:
    """Both have a faint hiss, as any real line has."""
    hz, hiss = np.fft.rfftfreq(len(audio), 1 / RATE), np.random.default_rng(0).normal(0, 0.001, len(audio))
    phone = np.fft.irfft(np.fft.rfft(audio) * ((hz > 300) & (hz < 3400)))
    return {"wideband": (audio + hiss).astype(np.float32), "300 to 3,400 Hz": (phone + hiss).astype(np.float32)}


def seconds_to_fuse(client: Client, caller: str, audio: Samples, texts: list[str]) -> float:
    pcm = (audio * 32767).astype("<i2").tobytes()
    with client.live(caller=caller, transcripts="host", audio={"encoding": "pcm_s16le", "sample_rate": RATE}) as call:
        call.screen("Bank", "viewing")
        events = call.events()
        for text in texts:
            call.transcript("agent", "Shall I go ahead?")
            call.send_audio(pcm)
            call.transcript("caller", text)
            next(event for event in events if event.type == "turn")
        began = time.perf_counter()
        call.end(wait=True)
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    sentences = cycle(f"{opening} the {thing}." for thing, opening in product(THINGS, OPENINGS))
    texts = list(islice(sentences, parser.parse_args().seconds // TURN_S))
    audio = np.pad(decode_audio(str(CLIP)), (0, TURN_S * RATE))[: TURN_S * RATE]
    for line, heard in lines(audio).items():
        print(f"prosody, {line}: {prosody_share(heard, texts):.2%} of a core")
    with TemporaryDirectory() as folder, serving(folder), Client(data_dir=f"{folder}/data") as client:
        first, *later = (seconds_to_fuse(client, f"caller-{run}", audio, texts) for run in range(1 + RUNS))
    print(f"fusing {len(texts)} exchanges: {statistics.median(later):.2f} s (slowest of {RUNS}: {max(later):.2f})")
    print(f"the first call, which also starts the after-call process: {first:.2f} s")


if __name__ == "__main__":
    main()
