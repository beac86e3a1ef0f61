"""The serializers, with no sockets: what they make of good messages, and that bad ones raise only clear errors."""

import asyncio
import json
import time
from contextlib import nullcontext, suppress

import jwt
import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from earmark import EarmarkError
from earmark.attach.telephony import bridge
from earmark.attach.telephony.asterisk import Asterisk, Registry
from earmark.attach.telephony.codecs import L16, from_g711
from earmark.attach.telephony.serializer import Audio, Started, Stopped
from earmark.attach.telephony.telnyx import Telnyx
from earmark.attach.telephony.ticket import read_token
from earmark.attach.telephony.twilio import Twilio
from earmark.attach.telephony.vonage import Vonage
from support import carriers as c
from support.speech import clip

SECRET = c.SECRETS["twilio"]
patient = settings(deadline=None, database=None, max_examples=60, suppress_health_check=["too_slow"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


def twilio():
    return Twilio(c.twilio_headers(), SECRET, c.TWILIO_URL)


def telnyx():
    return Telnyx(c.telnyx_headers(call_id="a"), c.SECRETS["telnyx"])


def vonage():
    return Vonage(c.vonage_headers(), c.SECRETS["vonage"])


def asterisk():
    registry = Registry(SECRET)
    return Asterisk(registry), c.audiosocket_frame(0x01, registry.register(b"call_id=a").bytes)


def read_all(serializer, messages):
    return [event for message in messages for event in serializer.read(message)] + serializer.rest()


def audio_in(events, speaker="caller"):
    return b"".join(event.pcm for event in events if isinstance(event, Audio) and event.speaker == speaker)


JSON_CARRIERS = {
    "twilio": lambda: (twilio(), c.twilio_start(c.token(SECRET, call_id="a")), json.dumps(c.media(b"ab", 1))),
    "telnyx": lambda: (telnyx(), c.telnyx_start("L16"), c.telnyx_media(b"ab", 1)),
    "vonage": lambda: (vonage(), c.vonage_connected(call_id="a"), '{"event": "websocket:dtmf", "digit": "5"}'),
}


@pytest.mark.parametrize("carrier", JSON_CARRIERS)
@seed(3)
@patient
@given(data=st.data(), value=values)
def test_any_one_wrong_field_gives_orderly_events_or_a_clear_error(carrier, data, value):
    serializer, *texts = JSON_CARRIERS[carrier]()
    messages = [json.loads(text) for text in texts]
    holder = data.draw(st.sampled_from(messages))
    while isinstance(holder[key := data.draw(st.sampled_from(sorted(holder)))], dict) and data.draw(st.booleans()):
        holder = holder[key]
    holder[key] = value
    with suppress(EarmarkError):
        kinds = [type(event) for event in read_all(serializer, map(json.dumps, messages))]
        assert kinds in ([], [Started], [Started, Audio])


@seed(3)
@patient
@given(payloads=st.lists(st.binary(max_size=400), min_size=1, max_size=6), size=st.integers(1, 700))
def test_asterisk_frames_are_the_same_however_reads_cut_them(payloads, size):
    serializer, opening = asterisk()
    frames = b"".join(c.audiosocket_frame(0x10, payload) + c.audiosocket_frame(0x03, b"7") for payload in payloads)
    events = read_all(serializer, c.pieces(opening + frames + c.audiosocket_frame(0x00), size))
    assert events[0].sample_rate == 8000
    assert events[1:] == [*(Audio("caller", payload) for payload in payloads), Stopped()]


@seed(3)
@patient
@given(frames=st.lists(st.tuples(st.integers(0, 0x19) | st.just(0xFF), st.binary(max_size=20)), max_size=6))
def test_asterisk_any_frames_give_one_start_before_any_audio_or_a_clear_error(frames):
    serializer, opening = asterisk()
    with suppress(EarmarkError):
        events = read_all(serializer, [opening, *(c.audiosocket_frame(*frame) for frame in frames)])
        kinds = [type(event) for event in events if event != Stopped()]
        assert kinds in ([], [Started, *[Audio] * (len(kinds) - 1)])


def test_asterisk_uuid_works_once_and_expires():
    now = [0]
    registry = Registry(SECRET, lambda: now[0])
    first, second = registry.register(b"call_id=a&phone=%2B1202&outbound=true"), registry.register(b"call_id=b")
    ticket = registry.claim(first.bytes)
    assert (ticket.phone, ticket.outbound) == ("+1202", True)
    with pytest.raises(EarmarkError, match="UUID"):
        registry.claim(first.bytes)
    now[0] = 61
    with pytest.raises(EarmarkError, match="UUID"):
        registry.claim(second.bytes)


@seed(3)
@patient
@given(lateness=st.lists(st.integers(0, 4), min_size=1, max_size=30), step=st.sampled_from([1, 2]))
def test_telnyx_puts_late_and_repeated_chunks_in_order(lateness, step):
    """`step` is 2 where both tracks share one count."""
    order = sorted(range(len(lateness)), key=lambda n: n + lateness[n])
    messages = [c.telnyx_media(bytes([n]), 1 + n * step) for n in order for _ in range(2)]
    events = read_all(telnyx(), [c.telnyx_start(), *messages])
    assert audio_in(events) == from_g711("pcm_mulaw", bytes(range(len(lateness))))


@pytest.mark.parametrize("order", ["<i2", ">i2"])
def test_telnyx_l16_in_either_byte_order(order):
    speech, decode = clip("pharmacy", 16000), L16()
    assert b"".join(map(decode, c.pieces(speech.astype(order).tobytes(), 640))) == speech.tobytes()


def test_telnyx_error_frames_are_logged_and_the_stream_goes_on(caplog):
    error = {"event": "error", "payload": {"code": 100003, "title": "malformed_frame", "detail": "digit 7"}}
    frames = [c.telnyx_start(), json.dumps(error), '{"event": "error", "payload": 1}', c.telnyx_media(b"ab", 1)]
    assert len(audio_in(read_all(telnyx(), frames))) == 4
    assert "100003 ('malformed_frame') on call 'a'" in caplog.text and "digit" not in caplog.text


@pytest.mark.parametrize(
    ("ours", "signed", "accepted"),
    [
        ("phone.example.com", "phone.example.com:443", True),
        ("phone.example.com:8443", "phone.example.com", True),
        ("phone.example.com:8443", "phone.example.com:8443", True),
        ("[::1]", "[::1]:443", True),
        ("phone.example.com", "phone.example.com:8443", False),
        ("phone.example.com", "other.example.com", False),
    ],
)
def test_twilio_may_sign_its_url_with_the_port_or_without(ours, signed, accepted):
    with nullcontext() if accepted else pytest.raises(EarmarkError, match="Signature is wrong"):
        serializer = Twilio(c.twilio_headers(f"wss://{signed}/twilio"), SECRET, f"wss://{ours}/twilio")
        assert serializer.read(c.twilio_start(c.token(SECRET, call_id="a")))[0].ticket.call_id == "a"


@pytest.mark.parametrize("registered", [True, False])
async def test_asterisk_stream_may_ring_past_the_start_limit_only_once_it_has_given_its_uuid(monkeypatch, registered):
    monkeypatch.setattr(bridge, "START_S", 0.01)
    registry, answered = Registry(SECRET), []

    async def line():
        if registered:
            yield c.audiosocket_frame(0x01, registry.register(b"call_id=a&track=agent").bytes)
        await asyncio.sleep(0.05)
        for _ in range(2):
            yield c.audiosocket_frame(0x10, bytes(320))
        answered.append(True)

    with nullcontext() if registered else pytest.raises(EarmarkError, match="did not start"):
        await bridge.Bridge(client=None).carry(Asterisk(registry), line())
    assert bool(answered) == registered


def test_g711_gives_the_standards_values():
    assert np.frombuffer(from_g711("pcm_mulaw", b"\xff\x00\x80"), "<i2").tolist() == [0, -32124, 32124]
    assert np.frombuffer(from_g711("pcm_alaw", b"\xd5\x2a\xaa"), "<i2").tolist() == [8, -32256, 32256]


def test_twilio_may_sign_its_url_with_a_slash_and_keeps_the_tracks_apart():
    serializer = Twilio(c.twilio_headers(c.TWILIO_URL + "/"), SECRET, c.TWILIO_URL)
    start = c.twilio_start(c.token(SECRET, call_id="a"))
    events = read_all(serializer, [start, json.dumps(c.media(b"\x80", 1, "outbound"))])
    assert (audio_in(events), len(audio_in(events, "agent"))) == (b"", 2)
    with pytest.raises(EarmarkError, match="both_tracks"):
        twilio().read(c.twilio_start(c.token(SECRET, call_id="a"), tracks=["outbound"]))


@pytest.mark.parametrize(
    ("claims", "complaint"),
    [
        ({"call_id": "a", "exp": 1}, "expired"),
        ({"call_id": "a", "exp": int(time.time() * 1000)}, "in seconds"),
        ({}, "call_id"),
        ({"call_id": "a", "caler": "b"}, "not a known field"),
        ({"call_id": "a", "caller": "b", "outbound": True}, "voicemail"),
    ],
)
def test_a_bad_call_token_says_what_is_wrong(claims, complaint):
    with pytest.raises(EarmarkError, match=complaint):
        read_token(c.token(SECRET, **claims), SECRET)


def test_a_call_token_must_be_signed_and_must_expire():
    for token in (jwt.encode({"call_id": "a", "exp": 2**31}, None, "none"), jwt.encode({"call_id": "a"}, SECRET)):
        with pytest.raises(EarmarkError, match="The call token"):
            read_token(token, SECRET)
