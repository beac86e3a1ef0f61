"""Render the demo's two calls and the tests' clips with Piper. The caller is invented.

    pip install piper-tts pyworld "setuptools<81" && ORT_DISABLE_TELEMETRY=1 python scripts/render_speech.py

Piper is GPL, so only its output is shipped.
"""

import json
from pathlib import Path

import numpy as np
import pyworld
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

DEMO = Path(__file__).parents[1] / "sidecar/earmark/demo"
CLIP_FOLDER = Path(__file__).parents[1] / "tests/clips"
VOICE = "en/en_US/john/medium/en_US-john-medium.onnx"
GAP_S, AGENT_AFTER_S = 2.0, 1.5

# Each turn is the caller's words and the agent's reply.
CALLS = {
    ("First call, a week ago", 7): [
        ("I would like to see a doctor about the pain in my shoulder.", "Of course. When suits you?"),
        ("I prefer morning appointments, because I work in the evening.", "Noted. Anything else we should know?"),
        ("I am allergic to penicillin.", "Thank you. Where should we send prescriptions?"),
        ("My pharmacy is the one on Mill Road.", "I have booked you in with the doctor in ten days, at 9:30 am."),
    ],
    ("Second call, today", 0): [
        ("Can I make another appointment?", "Certainly. Would a morning suit you again?"),
        ("Will the doctor give me antibiotics?", "I will tell the doctor about your allergy."),
        ("Could you send them to my usual pharmacy?", "The one on Mill Road, yes."),
        ("Thank you, goodbye.", "Goodbye."),
    ],
}
CLIPS = {
    "yes": "Yes.",
    "no": "No.",
    "pharmacy": "My pharmacy is the one next to the library.",
    "which-pharmacy": "Which pharmacy do I use?",
    "name": "I am calling about my daughter Shivon.",
    "story": (CLIP_FOLDER / "story.txt").read_text(),
}
APPROVAL = "Yes, go ahead with the transfer."
WORLD_STEP_MS = 5
RISE_MS = 700


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0.4, noise_w_scale=0.4))
    return 0.6 * np.concatenate([chunk.audio_float_array for chunk in chunks])


def reshaped(audio: np.ndarray, rate: int, length: float, melody: float, rise_semitones: float = 0) -> np.ndarray:
    """`length` and `melody` scale the duration and the pitch's movement. The ending is replaced by any rise."""
    pitch, envelope, noise = pyworld.wav2world(audio.astype(float), rate, frame_period=WORLD_STEP_MS)
    steps = np.arange(0, len(pitch), 1 / length).astype(int)
    pitch, voiced = pitch[steps], pitch[steps] > 0
    usual = np.median(pitch[voiced])
    semitones = melody * 12 * np.log2(pitch[voiced] / usual)
    if rise_semitones:
        semitones[-RISE_MS // WORLD_STEP_MS :] = np.linspace(-1, rise_semitones, RISE_MS // WORLD_STEP_MS)
    pitch[voiced] = usual * 2 ** (semitones / 12)
    return pyworld.synthesize(pitch, envelope[steps], noise[steps], rate, WORLD_STEP_MS)


def render_approvals(voice: PiperVoice) -> None:
    rate = voice.config.sample_rate
    firm = speak(voice, APPROVAL)
    filler = np.pad(reshaped(speak(voice, "Uh."), rate, length=2.5, melody=0.2), (0, rate // 4))
    ways = {
        "firm": firm,
        "hesitant": np.concatenate([filler, reshaped(firm, rate, length=1.5, melody=1, rise_semitones=6)]),
        "rushed": reshaped(firm, rate, length=0.7, melody=0.1),
    }
    for way, audio in ways.items():
        soundfile.write(CLIP_FOLDER / f"approval-{way}.ogg", audio, rate)


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    rate = voice.config.sample_rate
    for name, text in CLIPS.items():
        soundfile.write(CLIP_FOLDER / f"{name}.ogg", speak(voice, text), rate)
    render_approvals(voice)
    manifest = []
    for number, ((title, days_ago), turns) in enumerate(CALLS.items(), 1):
        audio, agent_lines = np.zeros(rate // 2, np.float32), []
        for said, reply in turns:
            audio = np.concatenate([audio, speak(voice, said)])
            agent_lines.append([round((len(audio) / rate + AGENT_AFTER_S) * 1000), reply])
            audio = np.pad(audio, (0, int(GAP_S * rate)))
        name = f"synthetic-call-{number}.ogg"
        soundfile.write(DEMO / name, audio, rate)
        manifest.append({"title": title, "days_ago": days_ago, "audio": name, "agent_lines": agent_lines})
    (DEMO / "calls.json").write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    main()
