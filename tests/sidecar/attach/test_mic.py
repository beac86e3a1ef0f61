"""`earmark mic`, through PortAudio on a virtual ALSA device and through an injected stream, with synthetic speech."""

import ctypes.util
import importlib.util
import io
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

from earmark import EarmarkError
from earmark.attach.mic import Device, choose_device, level_db
from earmark.cli.calls.call_view import CallView, StatusLine
from earmark.wire import live
from support.carriers import PATIENCE_S, spoken
from support.sidecar import EARMARK, clean_environment

EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "mic.sh"
# Stands in for the sounddevice package: a card that offers only 48 kHz stereo, and records a file.
INJECTED = """
import pathlib, types
class PortAudioError(Exception): pass
default = types.SimpleNamespace(device=[1, 0])
def query_devices():
    return [{"name": name, "max_input_channels": channels, "default_samplerate": 48000.0}
            for name, channels in [("Speakers", 0), ("Injected card", 2)]]
def check_input_settings(device, channels, dtype, samplerate):
    if (channels, samplerate) != (2, 48000): raise PortAudioError("Invalid format")
class RawInputStream:
    def __init__(self, callback, blocksize, **_): self.callback, self.size = callback, 4 * blocksize
    def start(self):
        sound = pathlib.Path(__file__).with_name("sound").read_bytes()
        for at in range(0, len(sound), self.size): self.callback(sound[at : at + self.size], 0, None, None)
    def close(self): pass
"""


@contextmanager
def running(command, output, **variables):
    environment = clean_environment(COLUMNS="200", **variables)
    with output.open("wb") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(text, output, process, times=1, meanwhile=lambda: None):
    deadline = time.monotonic() + PATIENCE_S
    while output.read_text().count(text) < times:
        assert process.poll() is None and time.monotonic() < deadline, output.read_text()
        meanwhile()
        time.sleep(0.05)


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


def last_primer(output):
    return output.read_text().rpartition("  primer ")[2].partition("  caller ")[0].lower()


def test_mic_injected_talk_quit_start_again_and_it_remembers(tmp_path):
    """With no sidecar running, so that each start loads its own from the data folder."""
    (tmp_path / "sounddevice.py").write_text(INJECTED)
    output, command = tmp_path / "output", [*EARMARK, "mic", "--data-dir", tmp_path / "data"]
    for words, then_s in (("pharmacy", 0), ("which-pharmacy", 1.3)):  # the first is cut off by Ctrl-C
        (tmp_path / "sound").write_bytes(np.repeat(spoken(words, 48000, then_s), 2).tobytes())
        with running(command, output, PYTHONPATH=str(tmp_path), EARMARK_SPEECH__THREADS="1") as process:
            wait_for("Turn 1", output, process)
            press_ctrl_c(process)
            assert process.wait(PATIENCE_S) == 0, output.read_text()
        assert all(shown in output.read_text() for shown in ("Injected card", "speech tail", "pitch", "Saved."))
        assert "Traceback" not in output.read_text()
    assert "my pharmacy" in last_primer(output)


@pytest.mark.skipif(
    sys.platform != "linux" or not ctypes.util.find_library("portaudio") or not importlib.util.find_spec("sounddevice"),
    reason="needs Linux, the mic extra and PortAudio (apt install libportaudio2)",
)
def test_mic_example_through_a_virtual_alsa_device(tmp_path, sidecar, caller):
    pipe, config, output = tmp_path / "air", tmp_path / "alsa.conf", tmp_path / "output"
    os.mkfifo(pipe)
    # This replaces ALSA's whole configuration, so no real microphone can be opened.
    device = f'type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{pipe}"'
    config.write_text(f'pcm.virtual {{ {device} }}\npcm.default "virtual"\n')  # PortAudio aborts without a default
    variables = {"ALSA_CONFIG_PATH": str(config), "EARMARK_URL": sidecar.url, "EARMARK_API_KEY": sidecar.key}
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = ["sh", EXAMPLE, "--device", "virtual", "--caller", caller]
    with pipe.open("r+b", buffering=0) as air, running(command, output, **variables) as process:
        os.set_blocking(air.fileno(), False)
        unsaid = bytearray()

        def make_sound():
            if air.write(bytes(unsaid[:3200]).ljust(3200, b"\0")):
                del unsaid[:3200]

        for call, words in enumerate(("pharmacy", "which-pharmacy"), 1):
            wait_for("Listening to virtual", output, process, call, make_sound)
            unsaid += spoken(words, 16000).tobytes()
            wait_for("  voice ", output, process, call, make_sound)
            press_ctrl_c(process)
            wait_for("Saved.", output, process, call, make_sound)
        assert process.wait(PATIENCE_S) == 0
    assert "my pharmacy" in last_primer(output)


@pytest.mark.parametrize(
    ("module", "code", "shown"),
    [
        (INJECTED, 0, "Injected card"),
        ("raise ImportError", 1, ".[mic]"),
        ("raise OSError('PortAudio library not found')", 1, "apt install libportaudio2"),
        ("def query_devices(): return []", 1, "No microphone was found"),
    ],
    ids=["listed", "no extra", "no PortAudio", "no device"],
)
def test_mic_lists_devices_or_says_what_to_install(tmp_path, module, code, shown):
    (tmp_path / "sounddevice.py").write_text(module)
    output = tmp_path / "output"
    with running([*EARMARK, "mic", "--list-devices"], output, PYTHONPATH=str(tmp_path)) as process:
        assert process.wait(PATIENCE_S) == code
    assert shown in output.read_text() and "Speakers" not in output.read_text()


def test_mic_is_chosen_by_number_or_name():
    devices = [Device(1, "USB 2 headset", 48000, False), Device(4, "USB camera", 48000, True)]
    assert [choose_device(devices, wanted).number for wanted in (None, "1", "HEADSET")] == [4, 1, 1]
    for wanted, complaint in (("usb", "Several"), ("2", "No microphone")):
        with pytest.raises(EarmarkError, match=complaint):
            choose_device(devices, wanted)


def test_mic_status_line_shows_level_stage_and_latest_words():
    status, screen = StatusLine(), io.StringIO()
    status.update(level_db(np.full(320, 1036, "<i2").tobytes()), connected=True)
    status.show(live.StageEvent(turn=1, stage="listening"))
    status.show(live.PartialEvent(turn=1, text="word " * 40 + "\x1b[2J last"))
    Console(file=screen, width=80).print(status)
    (line,) = screen.getvalue().splitlines()
    assert "-30 dB" in line and "listening" in line and line.endswith("last") and "\x1b" not in line


def test_mic_view_keeps_turns_apart_when_one_begins_before_the_last_is_stored(capsys):
    view = CallView()
    for turn, stage in ((1, "listening"), (1, "search"), (2, "listening"), (2, "speech_tail")):
        view.show(live.StageEvent(turn=turn, stage=stage))
    for turn in (1, 2):
        view.show(live.PrimerEvent(turn=turn, heard="", complete=True))
        view.show(live.TurnEvent(turn=turn, id=None, text=f"words {turn}", start_ms=0, end_ms=0, prosody=None))
    first, second = capsys.readouterr().out.split("Turn 2")
    assert "listening > search" in first and "words 1" in first
    assert "listening > speech tail" in second and "words 2" in second
