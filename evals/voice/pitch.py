"""The share of clips whose median pitch, through an 8 kHz line, is within 5% of two other trackers' on the original.

pip install praat-parselmouth pyworld scipy "setuptools<81" && python -m evals voice.pitch DATA

Neither is a laryngograph. Praat uses the same method as Earmark, and Harvest another.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import parselmouth
import pyworld
from faster_whisper import decode_audio
from scipy import signal

from earmark_models.sound.audio import FRAME_MS, RATE
from earmark_models.sound.pitch_path import HIGHEST_HZ, LOWEST_HZ
from earmark_pipelines.persona.prosody import describe
from training.engram.recordings import LINE_RATE, contour_of

# Every so many files, from the second. The tracker was tuned on those counted from the first.
CLIPS = {"emodb/wav/*.wav": 6, "librispeech/audio/*.flac": 2, "fsdd/**/*.wav": 3}
LONGEST_S = 3
_NOISE = np.random.default_rng(0)


def filtered(audio: np.ndarray, hz: float | list[float], kind: str, order: int) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, hz, kind, fs=RATE, output="sos"), audio)


def quiet(audio: np.ndarray) -> np.ndarray:
    rumble = filtered(_NOISE.normal(size=len(audio)), 40, "lowpass", 2)
    hum = np.sin(2 * np.pi * 60 * np.arange(len(audio)) / RATE)
    return 0.003 * (audio / audio.std() + rumble / rumble.std()) + 0.001 * hum


LINES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "clean": lambda audio: audio,
    "300 to 3400 Hz only": lambda audio: filtered(audio, [300, 3400], "bandpass", 6),
    "white noise, 10 dB down": lambda audio: audio + _NOISE.normal(size=len(audio)) * audio.std() / 10**0.5,
    "-50 dBFS, with rumble and hum": quiet,
}


def references(audio: np.ndarray) -> list[float]:
    praat = parselmouth.Sound(audio, RATE).to_pitch_ac(0.01, LOWEST_HZ, pitch_ceiling=HIGHEST_HZ)
    harvest, _ = pyworld.harvest(audio, RATE, LOWEST_HZ, HIGHEST_HZ, 10)
    return [np.median(hz[hz > 0]) for hz in (praat.selected_array["frequency"], harvest)]


def earmarks(audio: np.ndarray) -> float:
    contour = contour_of(signal.resample_poly(audio, LINE_RATE, RATE))
    return describe(contour, FRAME_MS, "", [])["pitch_median_hz"] or np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    paths = [path for pattern, every in CLIPS.items() for path in sorted(data.glob(pattern))[1::every]]
    clips = [decode_audio(str(path))[: LONGEST_S * RATE].astype(float) for path in paths]
    praat, harvest = np.array([references(clip) for clip in clips]).T
    agreed = np.abs(praat / harvest - 1) < 0.05
    print(f"{len(clips)} clips; the two agree with each other on {agreed.sum()}")
    for name, line in LINES.items():
        found = np.array([earmarks(line(clip)) for clip in clips])
        like_praat, like_harvest = (np.abs(found / reference - 1) < 0.05 for reference in (praat, harvest))
        print(
            f"{name}: Praat {like_praat.mean():.2f}, Harvest {like_harvest.mean():.2f},",
            f"Praat where they agree {like_praat[agreed].mean():.2f}",
        )


if __name__ == "__main__":
    main()
