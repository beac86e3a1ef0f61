"""The share of clips whose median pitch is within 5% of the truth, on speakers that the tracker never heard.

pip install scipy praat-parselmouth pyworld && python -m evals voice.pitch DATA

There is no laryngograph, so there are two stand-ins. Recorded: the median on which Praat and DIO agree in the clean
original, which flatters WORLD. Resynthesised: WORLD's vocoder speaks the clip again on a contour that is known.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from earmark_models.sound.audio import FRAME_MS, FRAME_SAMPLES, RATE
from earmark_models.sound.pitch import PitchTracker
from earmark_models.sound.pitch_world import pyworld
from earmark_pipelines.persona.prosody import describe
from evals.shared.arguments import data_folder
from training import speech
from training.pitch.references import AGREE_WITHIN, EVERY_S, praat_and_dio

LONGEST_S = 3
SPEECH_WITHIN_DB = 35  # of the loudest frame
_NOISE = np.random.default_rng(0)
LINES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "wideband": lambda audio: audio,
    "300 to 3,400 Hz": speech.phone_band,
    "that, and noise 15 dB down": lambda audio: speech.with_noise(speech.phone_band(audio), 15, _NOISE),
    "wideband, noise 10 dB down": lambda audio: speech.with_noise(audio, 10, _NOISE),
    "wideband, rumble and hum": lambda audio: speech.with_rumble_and_hum(audio, _NOISE),
}
Known = list[tuple[np.ndarray, float]]  # clips, each with its median pitch


def truths(paths: list[Path]) -> dict[str, Known]:
    recorded, resynthesised = [], []
    for number, path in enumerate(paths):
        audio = speech.audio_of(path)[: LONGEST_S * RATE]
        praat, dio = praat_and_dio(audio)
        if praat.any() and dio.any() and abs(_median(praat) / _median(dio) - 1) < AGREE_WITHIN:
            recorded.append((audio, _median(praat)))
        if praat.any() and number % 2:
            resynthesised.append((_spoken_on(praat, audio), _median(praat)))
    return {"recorded": recorded, "resynthesised": resynthesised}


def _median(hz: np.ndarray) -> float:
    return float(np.median(hz[hz > 0]))


def _spoken_on(hz: np.ndarray, audio: np.ndarray) -> np.ndarray:
    world, analysed = pyworld(), (audio, hz, np.arange(len(hz)) * EVERY_S, RATE)
    return world.synthesize(hz, world.cheaptrick(*analysed), world.d4c(*analysed, 0.0), RATE, EVERY_S * 1000)


def tracked(audio: np.ndarray, tracker: PitchTracker) -> np.ndarray:
    frames = np.pad(audio, (0, -len(audio) % FRAME_SAMPLES)).astype(np.float32).reshape(-1, FRAME_SAMPLES)
    levels = 10 * np.log10((frames**2).mean(axis=1) + 1e-10)
    for number, (frame, level) in enumerate(zip(frames, levels, strict=True), 1):
        tracker.add(frame, number * FRAME_MS, level > levels.max() - SPEECH_WITHIN_DB, level)
    return tracker.contour(0, len(frames) * FRAME_MS)


def is_right(contour: np.ndarray, truth: float) -> bool:
    return abs((describe(contour, FRAME_MS, "", [])["pitch_median_hz"] or 0) / truth - 1) < 0.05


def held_out_paths(data: Path) -> list[Path]:
    clips = [*speech.split(speech.emodb_clips(data))[1], *speech.split(speech.librispeech_clips(data))[1]]
    return [*(clip.path for clip in clips), *sorted(data.glob("fsdd/*_0.wav"))]


def main() -> None:
    print("truth | line | own tracker alone | with pyworld | clips in which WORLD tracked")
    for kind, known in truths(held_out_paths(data_folder(__doc__))).items():
        for name, line in LINES.items():
            scores = []
            for audio, truth in ((line(clean), truth) for clean, truth in known):
                own, both = (tracked(audio, PitchTracker(with_world=world)) for world in (False, True))
                scores.append((is_right(own, truth), is_right(both, truth), np.isfinite(both["aperiodicity_db"]).any()))
            print(f"{len(known)} {kind}", name, *(f"{share:.2f}" for share in np.mean(scores, axis=0)), sep=" | ")


if __name__ == "__main__":
    main()
