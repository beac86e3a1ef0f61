"""A recording on disk, as the mono 16-bit chunks that a line would carry."""

import io
import re
import wave
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from earmark.errors import EarmarkError

CHUNK_MS = 20
# libsndfile reads what it can of such files, and owns up only in its log. A recorder that streams can't know the
# length, and writes a huge one.
_CUT_SHORT = re.compile(r"^data : (\d{1,9}) \(should be (\d+)\)", re.MULTILINE)
_INCONSISTENT = re.compile(r"Bytes/sec +: \d+ \(should be")


class Recording:
    def __init__(self, path: Path, channel: int | None = None) -> None:
        """`channel` counts from 1. With none, all are mixed."""
        self._path = path
        self._channel = channel
        if not path.is_file():
            raise self._refusal("there is no such file")
        self._narrowed = self._as_16_bits()
        try:
            info = soundfile.info(self._source())
        except (soundfile.LibsndfileError, TypeError) as error:
            reason = getattr(error, "error_string", "It has no header.")
            raise self._refusal(f"{reason} Give a WAV, FLAC, MP3 or OGG file") from None
        self.sample_rate: int = info.samplerate
        self.channels: int = info.channels
        if (sizes := _CUT_SHORT.search(info.extra_info)) and int(sizes[1]) > int(sizes[2]) + 1:
            raise self._refusal(f"it is cut short, with {sizes[2]} of its {sizes[1]} bytes of audio")
        if info.subtype.startswith("PCM") and _INCONSISTENT.search(info.extra_info):
            raise self._refusal("its header is inconsistent about the size of a sample. Export it again")
        if not info.frames:
            raise self._refusal("it holds no audio")
        if channel is not None and not 1 <= channel <= self.channels:
            raise self._refusal(f"it has {self.channels} channel(s), counted from 1, so there is no channel {channel}")

    def chunks(self) -> Iterator[bytes]:
        size = max(1, self.sample_rate * CHUNK_MS // 1000)
        try:
            with soundfile.SoundFile(self._source()) as file:
                while len(block := file.read(size * 50, "float32", always_2d=True)):
                    mono = block.mean(axis=1) if self._channel is None else block[:, self._channel - 1]
                    pcm = np.clip(np.nan_to_num(mono) * 32768, -32768, 32767).astype("<i2")
                    yield from (pcm[at : at + size].tobytes() for at in range(0, len(pcm), size))
        except soundfile.LibsndfileError as error:
            raise self._refusal(f"it is damaged part of the way through ({error.error_string})") from None

    def _source(self) -> Path | io.BytesIO:
        return io.BytesIO(self._narrowed) if self._narrowed else self._path

    def _as_16_bits(self) -> bytes | None:
        """libsndfile reads no integers over 32 bits, so a WAV of those is cut to each sample's top two bytes."""
        # `wave` raises RuntimeError for a chunk that runs past the file's end. libsndfile explains all such faults.
        with suppress(wave.Error, EOFError, RuntimeError, OSError), wave.open(str(self._path)) as wide:
            width, channels, frames = wide.getsampwidth(), wide.getnchannels(), wide.getnframes()
            if 4 < width <= 8:
                audio, size = wide.readframes(frames), frames * channels * width
                if len(audio) < size:
                    raise self._refusal(f"it is cut short, with {len(audio)} of its {size} bytes of audio")
                tops = np.frombuffer(audio, np.uint8).reshape(-1, width)[:, -2:].copy().view("<i2")
                narrowed = io.BytesIO()
                soundfile.write(narrowed, tops.reshape(-1, channels), wide.getframerate(), format="WAV")
                return narrowed.getvalue()
        return None

    def _refusal(self, reason: str) -> EarmarkError:
        return EarmarkError("bad_audio", f"Cannot read {self._path}: {reason}.")
