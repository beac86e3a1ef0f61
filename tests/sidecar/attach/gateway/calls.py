"""What the gateway's tests do to a call, and look for afterwards."""

from support.gateway import BEARER, send
from support.socket_call import said
from tests.sidecar.attach.gateway.payloads import OPENING

ALLERGY = {"record_id": "1", "relation": "allergy", "value": "penicillin"}
ASKED, ANSWER = "Which boiler do I have?", "Thornycroft"


def introduce(client, caller):
    """The allergy is in every primer, and the boiler only in one that is asked for it."""
    client.remember(caller, said(f"My boiler is a {ANSWER}."), started_at="2026-01-05", wait=True)
    client.remember(caller, said("What time do you close?"), facts=[ALLERGY], started_at="2026-01-06", wait=True)


def opening_primer(gateway, platform, call_id, number):
    payload = OPENING[platform](call_id, number)
    if platform == "elevenlabs":
        reply = gateway.http.post("/elevenlabs", json=payload, headers=BEARER).json()
        assert reply["type"] == "conversation_initiation_client_data"
        return reply["dynamic_variables"]["earmark_memory"]
    reply = send(gateway, platform, payload, "?assistant_id=sam").json()
    if platform == "retell":
        return reply["call_inbound"]["dynamic_variables"]["earmark_memory"]
    assert reply["assistantId"] == "sam"
    return reply["assistantOverrides"]["variableValues"]["earmark_memory"]


def stored(client, caller, call_id):
    calls = [call for call in client.inspect(caller).calls if call.call_id == call_id]
    return [(turn.speaker, turn.text) for call in calls for turn in call.turns]


def chat(talk):
    return [{"role": "user" if who == "caller" else "assistant", "content": text} for who, text in talk]
