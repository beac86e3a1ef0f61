import struct

import numpy as np
import pytest
import soundfile

from earmark import EarmarkError
from earmark.cli.calls.recording import Recording


def write_tones(path, rate=8000, **options):
    """A second of 300 Hz on the left and 1000 Hz on the right."""
    soundfile.write(path, 0.4 * np.sin(2 * np.pi * np.outer(np.arange(rate) / rate, [300, 1000])), rate, **options)
    return path


def tones_in(recording):
    samples = np.frombuffer(b"".join(recording.chunks()), "<i2")[: recording.sample_rate]
    spectrum = np.abs(np.fft.rfft(samples))
    return np.flatnonzero(spectrum > spectrum.max() / 4).tolist()


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("call.wav", 8000, {"subtype": "ULAW"}),
        ("call.wav", 11025, {"subtype": "PCM_U8"}),
        ("call.wav", 96000, {"subtype": "FLOAT", "endian": "BIG"}),
        ("call.flac", 48000, {"subtype": "PCM_24"}),
        ("call.mp3", 44100, {}),
        ("call.ogg", 22050, {}),
        ("call.ogg", 16000, {"subtype": "OPUS"}),
    ],
)
def test_each_format_gives_the_chosen_channel_or_a_mix(tmp_path, name, rate, options):
    path = write_tones(tmp_path / name, rate, **options)
    assert [tones_in(Recording(path, channel)) for channel in (1, 2, None)] == [[300], [1000], [300, 1000]]


def test_a_wav_from_a_recorder_that_streams_is_read_whole(tmp_path):
    data = bytearray(write_tones(tmp_path / "call.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    (tmp_path / "call.wav").write_bytes(data)
    assert tones_in(Recording(tmp_path / "call.wav", 1)) == [300]


def test_what_cannot_be_read_is_refused_by_name_and_cause(tmp_path):
    good = write_tones(tmp_path / "good.wav")
    (tmp_path / "short.wav").write_bytes(good.read_bytes()[:1000])
    (tmp_path / "empty.wav").write_bytes(b"")
    (tmp_path / "bare.raw").write_bytes(bytes(100))
    causes = {"short.wav": "cut short", "empty.wav": "WAV, FLAC", "bare.raw": "no header", "absent.wav": "no such file"}
    for name, cause in causes.items():
        with pytest.raises(EarmarkError, match=f"{name}.*{cause}"):
            Recording(tmp_path / name)
    with pytest.raises(EarmarkError, match="no channel 3"):
        Recording(good, 3)


def write_pcm(path, bits, frames, rate=8000, bytes_a_second=None):
    """`frames` are 16-bit values, which a WAV of any width holds in the top of each sample."""
    width, channels = (bits + 7) // 8, len(frames[0])
    audio = b"".join(bytes(width - 2) + struct.pack("<h", sample) for frame in frames for sample in frame)
    shape = struct.pack("<HHIIHH", 1, channels, rate, bytes_a_second or rate * width * channels, width * channels, bits)
    body = b"WAVEfmt \x10\0\0\0" + shape + b"data" + struct.pack("<I", len(audio)) + audio + bytes(len(audio) % 2)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


FRAMES = [(-32768, 1, 0), (-16384, -1, 7), (0, 2, -7), (16384, -2, 300), (32767, 3, -300)]


@pytest.mark.parametrize("bits", [16, 20, 24, 32, 36, 45, 53, 64])
def test_samples_of_any_width_keep_their_values(tmp_path, bits):
    path = write_pcm(tmp_path / "call.wav", bits, FRAMES, rate=1234)
    channels = [np.frombuffer(b"".join(Recording(path, channel).chunks()), "<i2") for channel in (1, 2, 3)]
    assert list(zip(*channels, strict=True)) == FRAMES
    assert Recording(path).sample_rate == 1234


@pytest.mark.parametrize("bits", [24, 45])
def test_a_wav_cut_anywhere_is_refused_by_name(tmp_path, bits):
    whole = write_pcm(tmp_path / "cut.wav", bits, FRAMES).read_bytes()
    for length in range(len(whole) - 2):
        (tmp_path / "cut.wav").write_bytes(whole[:length])
        with pytest.raises(EarmarkError, match=r"cut\.wav"):
            Recording(tmp_path / "cut.wav")


def test_a_header_that_contradicts_itself_is_refused(tmp_path):
    with pytest.raises(EarmarkError, match=r"odd\.wav.*inconsistent"):
        Recording(write_pcm(tmp_path / "odd.wav", 24, FRAMES, bytes_a_second=96000))
