"""Teaches the tracker to find, down a bad line, the pitch that two other trackers agree on in the clean original.

pip install scipy praat-parselmouth pyworld && python -m training.pitch.train DATA
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal

from earmark_models.sound.audio import FRAME_SAMPLES, RATE
from earmark_models.sound.pitch_candidates import HIGHEST_HZ, LOWEST_HZ, STEP_MS, candidates
from earmark_models.sound.pitch_path import WEIGHTS
from training import speech
from training.adam import Adam
from training.pitch.references import EVERY_S, agreed_pitch

SEED = 0
LINES_A_CLIP = 4
WIDTH, EPOCHS, BATCH = 48, 12, 512
RIGHT_WITHIN = 0.06


def down_some_line(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.4:
        audio = speech.with_noise(audio, rng.uniform(5, 35), rng)
    kind = rng.random()
    if kind < 0.55:
        audio = speech.filtered(audio, [rng.uniform(220, 380), 3400], "bandpass", rng.integers(2, 11))
    elif kind < 0.75:
        hz = np.fft.rfftfreq(len(audio), 1 / RATE)
        audio = np.fft.irfft(np.fft.rfft(audio) * ((hz > 300) & (hz < 3400)), len(audio))
    if rng.random() < 0.15:
        audio = speech.with_rumble_and_hum(audio, rng, rng.choice([50, 60]))
    return speech.with_noise(audio, rng.uniform(25, 70), rng).astype(np.float32)


def examples(clean: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each step's evidence, and which of its candidates are right. The last column is for no voice."""
    truth = agreed_pitch(clean)
    for _ in range(LINES_A_CLIP):
        twentieths = rng.integers(14, 26)  # played slower or faster, it is another voice
        audio, speed = down_some_line(signal.resample_poly(clean, 20, twentieths), rng), twentieths / 20
        block = FRAME_SAMPLES * rng.integers(16, 37)
        for start in range(0, len(audio) - 4 * FRAME_SAMPLES, block):
            part = audio[start : start + block]
            hz, evidence = candidates(part[: len(part) // FRAME_SAMPLES * FRAME_SAMPLES])
            seconds = (start / RATE + (np.arange(len(hz)) + 0.5) * STEP_MS / 1000) * speed
            wanted = speed * truth[np.minimum(np.rint(seconds / EVERY_S).astype(int), len(truth) - 1), None]
            right = np.abs(hz - wanted) < RIGHT_WITHIN * wanted
            known = ((wanted == 0) | ((wanted > LOWEST_HZ) & (wanted < HIGHEST_HZ)))[:, 0]
            yield evidence[known], np.column_stack([right, ~right.any(axis=1)])[known]


def fit(evidence: np.ndarray, right: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A softmax over each step's candidates, in which no voice scores 0."""
    mean, spread = evidence[::16].mean(axis=(0, 1)), evidence[::16].std(axis=(0, 1))
    shapes = ((len(mean), WIDTH), (WIDTH,), (WIDTH,), (1,))
    hidden, hidden_bias, out, out_bias = layers = [rng.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    adam = Adam(layers, rate=0.01, steps=EPOCHS * (len(right) // BATCH))
    for _ in range(EPOCHS):
        for rows in rng.permutation(len(right))[: len(right) // BATCH * BATCH].reshape(-1, BATCH):
            inputs = ((evidence[rows] - mean) / spread).reshape(-1, len(mean))
            units = np.maximum(inputs @ hidden + hidden_bias, 0)
            logits = np.pad((units @ out + out_bias).reshape(BATCH, -1), ((0, 0), (0, 1)))
            odds = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-20
            wanted = odds * right[rows]
            error = (odds / odds.sum(axis=1)[:, None] - wanted / wanted.sum(axis=1)[:, None])[:, :-1].ravel()
            back = np.outer(error, out) * (units > 0)
            adam.step([inputs.T @ back, back.sum(axis=0), error @ units, error.sum(keepdims=True)])
    scaled = hidden / spread[:, None]
    return {"hidden": scaled, "hidden_bias": hidden_bias - mean @ scaled, "out": out, "out_bias": out_bias}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    args, rng = parser.parse_args(), np.random.default_rng(SEED)
    clips = [*speech.split(speech.emodb_clips(args.data))[0], *speech.split(speech.librispeech_clips(args.data))[0]]
    made = (example for clip in clips for example in examples(speech.audio_of(clip.path), rng))
    evidence, right = map(np.concatenate, zip(*made, strict=True))
    np.savez(args.out, **fit(evidence, right, rng))
    print(f"Trained on {len(right)} steps, from {len(clips)} clips of {len({c.speaker for c in clips})} speakers.")


if __name__ == "__main__":
    main()
