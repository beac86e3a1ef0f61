"""Remembered names reach a real `AgentSession`'s recogniser. Every caller is invented."""

import pytest

pytest.importorskip("livekit.agents")

from support.livekit_calls import call as call
from support.livekit_common import loopback_only as loopback_only
from support.livekit_common import until
from support.livekit_host import Host


def has_doctor(client, caller, name):
    client.remember(caller, [], facts=[{"record_id": "gp", "relation": "doctor", "value": name}], wait=True)


def host_with(terms, *, takes_terms=True):
    host = Host(stt_context_options={"keyterms": terms})
    host.stt.capabilities.keyterms = takes_terms
    return host


async def test_names_join_the_hosts_terms_only_while_that_caller_is_identified(call, client, caller):
    right = f"right-{caller}"
    has_doctor(client, caller, "Okafor")
    has_doctor(client, right, "Szymanski")
    host = await call(host=host_with(["Acme"]), phone="2025550143")
    assert host.session.keyterms == ["Acme"]
    await host.memory.identify(caller)
    await until(lambda: host.session.keyterms == ["Acme", "Okafor"])
    await host.memory.identify(right)
    assert "Okafor" not in host.session.keyterms
    await until(lambda: host.session.keyterms == ["Acme", "Szymanski"])
    await host.memory.end()
    assert host.session.keyterms == ["Acme"]


@pytest.mark.parametrize(
    ("options", "takes_terms", "terms"),
    [({}, True, ["Okafor"]), ({}, False, []), ({"keyterms": False}, True, []), ({"shadow": True}, True, [])],
)
async def test_a_verified_callers_names_are_there_from_the_start(call, client, caller, options, takes_terms, terms):
    has_doctor(client, caller, "Okafor")
    host = await call(host=host_with([], takes_terms=takes_terms), caller=caller, **options)
    await host.turn("Hello.")
    assert host.session.keyterms == terms
