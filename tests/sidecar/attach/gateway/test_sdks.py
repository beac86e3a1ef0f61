"""The platforms' own SDKs: their types judge the payloads and the replies, and the examples run on them.

Each example talks to a stand-in for its platform's API. The test then plays the platform, with what the example set up.
"""

import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from support.gateway import SECRETS, send, signed
from support.livekit_server import is_listening
from support.sidecar import KEY, clean_environment, free_port
from support.socket_call import PATIENCE_S
from support.waiting import wait_until
from tests.sidecar.attach.gateway import payloads
from tests.sidecar.attach.gateway.calls import ANSWER, ASKED, chat, introduce, stored

EXAMPLES = Path(__file__).parents[4] / "docs/examples"
OWNER, RIGHT, WRONG = "customer-42", {"account": "4417", "code": "271828"}, {"account": "4417", "code": "0"}
TOOL_SECRET = "a-secret-for-the-tool"


@pytest.fixture(scope="module")
def tool_url(sidecar):
    with sidecar.client() as client:
        introduce(client, OWNER)
    port, variables = free_port(), {"EARMARK_URL": sidecar.url, "EARMARK_API_KEY": KEY, "TOOL_SECRET": TOOL_SECRET}
    tool = subprocess.Popen(
        [sys.executable, EXAMPLES / "verify_tool.py", str(port)], env=clean_environment(**variables)
    )
    try:
        wait_until(lambda: tool.poll() is not None or is_listening(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        tool.kill()
        tool.wait()


@pytest.fixture
def set_up(gateway, outside, tool_url):
    def run(platform):
        """The bodies of the example's requests."""
        variables = {f"{platform.upper()}_API_KEY": "unused", f"{platform.upper()}_BASE_URL": outside.url}
        variables |= {"EARMARK_GATEWAY__KEY": SECRETS["key"], "EARMARK_GATEWAY__VAPI_SECRET": SECRETS["vapi"]}
        command = [sys.executable, EXAMPLES / f"{platform}_agent.py", gateway.url, tool_url, "1"]
        assert (
            subprocess.check_output(command, env=clean_environment(**variables, TOOL_SECRET=TOOL_SECRET)) == b"made\n"
        )
        return [request.json for request in outside.requests]

    return run


def post(server, payload, headers="headers"):
    reply = httpx.post(server["url"], json=payload, headers=server[headers], trust_env=False, timeout=PATIENCE_S)
    return reply.raise_for_status().json()


def test_the_vapi_example_takes_a_call(set_up, client, call_id, number):
    import vapi
    from vapi.core.pydantic_utilities import parse_obj_as

    assistant, line = set_up("vapi")
    model, call = assistant["model"], payloads.vapi_call(call_id, number)
    assert line["assistantId"] is None
    opened = post(line["server"], payloads.vapi_opening(call_id, number))
    opened = parse_obj_as(vapi.ServerMessageResponseAssistantRequest, opened)
    assert (opened.assistant_id, opened.assistant_overrides.variable_values) == ("made", {"earmark_memory": ""})

    def verify(arguments):
        asked = {"id": "1", "type": "function", "function": {"name": "verify_caller", "arguments": arguments}}
        reply = post(model["tools"][0]["server"], {"message": {"call": call, "toolCallList": [asked]}})
        return parse_obj_as(vapi.ServerMessageResponseToolCalls, reply).results[0].result

    assert verify(json.dumps(WRONG)) == "Not verified."
    assert "penicillin" in verify(RIGHT)
    turn, report = payloads.vapi_turn(call_id, number, [("caller", ASKED)]), payloads.vapi_report(call_id, number)
    parse_obj_as(vapi.ServerMessageKnowledgeBaseRequest, turn["message"])
    parse_obj_as(vapi.ServerMessageEndOfCallReport, report["message"])
    found = parse_obj_as(vapi.ServerMessageResponseKnowledgeBaseRequest, post(model["knowledgeBase"]["server"], turn))
    assert ANSWER in found.documents[0].content
    post(assistant["server"], report)
    assert stored(client, OWNER, call_id) == payloads.TALK


def test_the_retell_example_takes_a_call(set_up, gateway, outside, client, call_id, number):
    from retell import Retell
    from retell.types import PhoneCallResponse

    llm, agent, line = set_up("retell")
    assert agent["webhook_url"] == line["inbound_webhook_url"] == f"{gateway.url}/retell"
    report = payloads.retell_report(call_id, number)
    PhoneCallResponse.model_validate(report["call"])
    assert "penicillin" in post(llm["general_tools"][0], {"call": report["call"], "args": RIGHT})["result"]
    send(gateway, "retell", payloads.retell_turn(call_id, number, [("caller", ASKED)]))
    ours = outside.requests[-1]
    assert ANSWER.encode() in ours.body
    Retell(api_key=SECRETS["retell"], base_url=outside.url).call.update_live(call_id, **ours.json)
    theirs = outside.requests[-1]
    assert (ours.method, ours.path, ours.json) == (theirs.method, theirs.path, theirs.json)
    send(gateway, "retell", report)
    assert stored(client, OWNER, call_id) == payloads.TALK


def test_the_elevenlabs_example_takes_a_call(set_up, gateway, outside, client, call_id, number):
    import elevenlabs

    secret, tool, agent = set_up("elevenlabs")
    webhook = agent["platform_settings"]["workspace_overrides"]["conversation_initiation_client_data_webhook"]
    opened = post(webhook, payloads.elevenlabs_opening(call_id, number), "request_headers")
    opened = elevenlabs.ConversationInitiationClientDataRequestInput.model_validate(opened)
    assert opened.dynamic_variables == {"earmark_memory": ""}
    verified = post(tool["tool_config"]["api_schema"], RIGHT | {"conversation_id": call_id}, "request_headers")
    assert "penicillin" in verified["result"]
    llm = elevenlabs.CustomLlm.model_validate(agent["conversation_config"]["agent"]["prompt"]["custom_llm"])
    headers = dict.fromkeys(llm.request_headers, call_id) | {"Authorization": f"Bearer {secret['value']}"}
    post({"url": f"{llm.url}/chat/completions", "headers": headers}, {"messages": chat([("caller", ASKED)])})
    assert ANSWER.encode() in outside.requests[-1].body
    body = json.dumps(payloads.elevenlabs_report(call_id, number))
    headers, sdk = signed("elevenlabs", body), elevenlabs.ElevenLabs(api_key="unused", base_url=outside.url)
    event = sdk.webhooks.construct_event(body, headers["ElevenLabs-Signature"], SECRETS["elevenlabs"])
    elevenlabs.GetConversationResponseModel.model_validate(event["data"])
    gateway.http.post("/elevenlabs", content=body, headers=headers)
    assert stored(client, OWNER, call_id) == payloads.TALK
