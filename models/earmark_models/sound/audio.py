"""Bytes off a line, in chunks of any size, to frames of 16 kHz float samples."""

from typing import Literal

import av
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Encoding = Literal["pcm_s16le", "mulaw", "alaw"]
RATE = 16000
FRAME_SAMPLES = 512  # what Silero takes
FRAME_MS = FRAME_SAMPLES * 1000 // RATE


class Framer:
    """The frames depend on the audio alone, never on how it was cut into chunks."""

    def __init__(self, encoding: Encoding, sample_rate: int) -> None:
        self._width = 2 if encoding == "pcm_s16le" else 1
        self.bytes_per_second = sample_rate * self._width
        decoder = av.CodecContext.create(encoding if self._width == 2 else f"pcm_{encoding}", "r")
        assert isinstance(decoder, av.AudioCodecContext)
        decoder.sample_rate, decoder.layout = sample_rate, "mono"
        self._decoder = decoder
        # FFmpeg's resampler holds back 2 ms of an 8 kHz stream. soxr holds up to 115, all of it out of the deadline.
        self._resampler = av.AudioResampler("flt", "mono", RATE)
        self._odd_byte = b""
        self._odd_samples = np.zeros(0, np.float32)

    def push(self, chunk: bytes) -> Samples:
        """One row a frame."""
        data = self._odd_byte + chunk
        whole = len(data) - len(data) % self._width
        self._odd_byte = data[whole:]
        decoded = self._decoder.decode(av.Packet(data[:whole])) if whole else []
        parts = (part.to_ndarray()[0] for each in decoded for part in self._resampler.resample(each))
        samples = np.concatenate([self._odd_samples, *parts], dtype=np.float32)
        framed = len(samples) - len(samples) % FRAME_SAMPLES
        self._odd_samples = samples[framed:]
        return samples[:framed].reshape(-1, FRAME_SAMPLES)
