"""Do sounds become turns, and are lone words still heard? Through voice detection, the turn machine and Whisper.

    python -m evals hearing.not_speech DATA

Each of ESC-10's clips is also played slower and faster, and down a phone line.
"""

import argparse
from pathlib import Path

import numpy as np
from faster_whisper import decode_audio

from earmark.engine.live.audio.voice_detector import VoiceDetector
from earmark.wire.live import AudioFormat
from earmark_models.cache import default_cache_dir, whisper_onnx_folder
from earmark_models.sound.audio import RATE
from earmark_models.sound.speech import Attempt, Recogniser, Utterance
from earmark_models.sound.voice_activity import Silero
from earmark_models.sound.whisper.recogniser import WhisperRecogniser
from earmark_pipelines.turn import events
from earmark_pipelines.turn.machine import TurnMachine

SPEEDS = (0.55, 0.75, 0.95, 1.1)


def turns_in(audio: np.ndarray, silero: Silero, recogniser: Recogniser) -> list[str]:
    detector, machine = VoiceDetector(AudioFormat(encoding="pcm_s16le", sample_rate=RATE), silero, 0), TurnMachine(900)
    pcm = (np.pad(audio, (RATE // 2, RATE)).clip(-1, 1) * 32767).astype("<i2")
    outputs, turns = machine.feed(*detector.hear(pcm.tobytes(), paused=False), events.Flush()), []
    while outputs:
        match outputs.pop(0):
            case events.Transcribe(request, samples, urgency, doubtful) if events.Withdraw(request) not in outputs:
                utterance = Utterance(samples, "en", doubtful, interrupted=urgency == "piece")
                heard = recogniser.transcribe(utterance, Attempt())
                outputs += machine.transcribed(request, heard.text, heard.confidence)
            case events.Finished(text=text):
                turns.append(text)
    return turns


def down_a_phone_line(audio: np.ndarray) -> np.ndarray:
    hertz = np.fft.rfftfreq(len(audio), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(audio) * ((hertz > 300) & (hertz < 3400)), len(audio))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="openai/whisper-base.en")
    options = parser.parse_args()
    models = Silero(), WhisperRecogniser(whisper_onnx_folder(options.model, default_cache_dir()))
    sounds = []
    for path in sorted(options.data.glob("esc10/*/*.ogg")):
        clip = decode_audio(str(path))
        for speed in SPEEDS:
            played = np.interp(np.arange(0, len(clip) - 1, speed), np.arange(len(clip)), clip)
            sounds += [played, down_a_phone_line(played)]
    invented = [turns for sound in sounds if (turns := turns_in(sound, *models))]
    print(f"{len(invented)} of {len(sounds)} sounds gave a turn: {invented}")
    digits = [decode_audio(str(path)) for path in sorted(options.data.glob("fsdd/*.wav"))]
    print(f"{sum(bool(turns_in(digit, *models)) for digit in digits)} of {len(digits)} spoken digits gave a turn")


if __name__ == "__main__":
    main()
