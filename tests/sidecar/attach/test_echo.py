"""The echo gate alone, on synthetic speech with a simulated echo. Both sides have one voice, the hard case."""

import numpy as np
import pytest

from earmark.attach.telephony.echo import LOOK_AHEAD, EchoGate
from earmark.attach.telephony.spectra import Framer
from support.speech import clip

SECONDS = 9


def placed(samples, at_s, rate=8000):
    return np.concatenate([np.zeros(int(at_s * rate)), samples, np.zeros(SECONDS * rate)])[: SECONDS * rate]


def echo_of(agent, delay_s, loss_db, room, rate=8000):
    path = np.ones(1)
    if room:
        ring = np.random.default_rng(0).normal(size=rate // 4) * np.exp(-np.arange(rate // 4) / (0.044 * rate))
        path = np.concatenate([path, 0.7 * ring / np.linalg.norm(ring)])
    return placed(np.convolve(agent, path / np.linalg.norm(path)), delay_s, rate) * 10 ** (-loss_db / 20)


def passed(line, agent, rate=8000):
    """Which of the line's samples came out unchanged."""
    noisy = np.clip(line + np.random.default_rng(1).normal(0, 15, len(line)), -32768, 32767).astype("<i2")
    gate, out = EchoGate(), []
    tracks = (Framer(rate).cut(track.astype("<i2").tobytes()) for track in (noisy, agent))
    for callers, agents in zip(*tracks, strict=True):
        out.append(gate.hear_caller(callers))
        gate.hear_agent(agents)
    return np.frombuffer(b"".join(out) + gate.flush(), "<i2") == noisy


def share(sound, samples):
    return (sound[samples] ** 2).sum() / (sound**2).sum()


@pytest.mark.parametrize(
    ("delay_s", "loss_db", "room", "rate"),
    [(0.03, 6, False, 8000), (0.25, 20, True, 8000), (0.61, 12, False, 8000), (0.13, 12, True, 16000)],
)
def test_echo_is_silenced_from_its_first_word(delay_s, loss_db, room, rate):
    agent = placed(clip("story", rate), 0.5, rate)
    echo = echo_of(agent, delay_s, loss_db, room, rate)
    assert share(echo, passed(echo, agent, rate)) < 0.03


@pytest.mark.parametrize("words", ["pharmacy", "no"])
@pytest.mark.parametrize("room", [False, True])
def test_a_caller_who_talks_over_the_echo_is_kept(words, room):
    agent, caller = placed(clip("story", 8000), 0.5), placed(clip(words, 8000), 4)
    assert share(caller, passed(caller + echo_of(agent, 0.2, 15, room), agent)) > 0.97


@pytest.mark.parametrize("at_s", [0.4, 1.1, 3])
def test_a_line_without_echo_is_not_changed(at_s):
    assert passed(placed(clip("pharmacy", 8000), at_s), placed(clip("story", 8000), 0.5)).all()


def test_a_quiet_caller_is_heard_once_the_echo_has_gone():
    agent, caller = placed(clip("story", 8000), 0.5), placed(clip("pharmacy", 8000), 5.5) / 10
    echo = echo_of(agent, 0.2, 6, room=False)
    echo[3 * 8000 :] = 0
    assert share(caller, passed(caller + echo, agent)) > 0.99


def test_audio_waits_only_while_it_could_be_an_echo():
    gate, frames = EchoGate(), Framer(8000).cut(clip("story", 8000).tobytes())[20:]
    assert all(gate.hear_caller(frame) == frame for frame in frames[:10])
    gate.hear_agent(frames[0])
    released = [len(gate.hear_caller(frame)) // len(frame) for frame in frames[100:200]]
    waiting = np.cumsum(1 - np.array(released))
    assert waiting.max() == LOOK_AHEAD and waiting[-1] == 0
