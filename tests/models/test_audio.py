import av
import numpy as np
import pytest

from earmark_models.sound.audio import RATE, Framer
from earmark_models.sound.voice_activity import Silero, VoiceActivity
from support.speech import clip


def tone(rate, hz=440):
    return (10_000 * np.sin(2 * np.pi * hz * np.arange(rate) / rate)).astype("<i2")


def framed(data, encoding, rate, chunk):
    framer = Framer(encoding, rate)
    return np.concatenate([frame for at in range(0, len(data), chunk) for frame in framer.push(data[at : at + chunk])])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
def test_frames_do_not_depend_on_how_the_bytes_were_cut(rate):
    data = tone(rate).tobytes()
    whole = framed(data, "pcm_s16le", rate, len(data))
    assert len(whole) > RATE - 600
    for chunk in (1, 37, 592):
        np.testing.assert_array_equal(framed(data, "pcm_s16le", rate, chunk), whole)


@pytest.mark.parametrize("encoding", ["mulaw", "alaw"])
def test_a_phone_codec_decodes_to_the_tone_that_went_in(encoding):
    encoder = av.CodecContext.create(f"pcm_{encoding}", "w")
    encoder.sample_rate, encoder.layout, encoder.format = 8000, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(tone(8000)[None], "s16", "mono")
    frame.sample_rate = 8000
    data = b"".join(bytes(packet) for packet in encoder.encode(frame))
    expected = framed(tone(8000).tobytes(), "pcm_s16le", 8000, 320)
    np.testing.assert_allclose(framed(data, encoding, 8000, 160), expected, atol=0.02)


@pytest.mark.parametrize("at_once", [3, 10, 1000])
def test_voice_activity_does_not_depend_on_how_many_frames_are_judged_at_once(at_once):
    sound = np.concatenate([clip("story", RATE)[: 3 * RATE], np.zeros(RATE, "<i2"), tone(RATE), clip("yes", RATE)])
    frames = Framer("pcm_s16le", RATE).push(sound.tobytes())

    def judged(count):
        activity = VoiceActivity(Silero())
        return [each for at in range(0, len(frames), count) for each in activity.judge(frames[at : at + count])]

    singly = judged(1)
    assert {each.speech > 0.5 for each in singly} == {True, False}
    np.testing.assert_allclose(judged(at_once), singly, atol=1e-4)
