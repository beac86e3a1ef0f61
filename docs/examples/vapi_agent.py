"""Makes a Vapi assistant with memory, and has one of your numbers ring it. It needs `pip install vapi-server-sdk`.

VAPI_API_KEY=... EARMARK_GATEWAY__VAPI_SECRET=... TOOL_SECRET=... python vapi_agent.py GATEWAY_URL TOOL_URL NUMBER_ID
"""

import os
import sys

from vapi import Vapi

gateway_url, tool_url, number_id = sys.argv[1:]
vapi = Vapi(token=os.environ["VAPI_API_KEY"], base_url=os.environ.get("VAPI_BASE_URL"))
earmark = {"url": f"{gateway_url}/vapi", "headers": {"X-Vapi-Secret": os.environ["EARMARK_GATEWAY__VAPI_SECRET"]}}

verify_caller = {
    "type": "function",
    "function": {
        "name": "verify_caller",
        "description": "Checks the caller's account number and security code.",
        "parameters": {"type": "object", "properties": {"account": {"type": "string"}, "code": {"type": "string"}}},
    },
    "server": {"url": f"{tool_url}/vapi", "headers": {"Authorization": f"Bearer {os.environ['TOOL_SECRET']}"}},
}
assistant = vapi.assistants.create(
    name="Reception",
    model={
        "provider": "openai",
        "model": "gpt-4o",
        "messages": [{"role": "system", "content": "Verify the caller, and then help them.\n{{earmark_memory}}"}],
        "tools": [verify_caller],
        "knowledgeBase": {"provider": "custom-knowledge-base", "server": earmark},  # each turn's primer
    },
    server=earmark | {"backoffPlan": {"type": "exponential", "maxRetries": 5, "baseDelaySeconds": 2}},
    server_messages=["end-of-call-report"],
)
# With no assistant of its own, a number asks its server for one, and gets the opening primer with it.
asking = earmark | {"url": f"{gateway_url}/vapi?assistant_id={assistant.id}"}
vapi.phone_numbers.update(number_id, request={"provider": "vapi", "assistantId": None, "server": asking})
print(assistant.id)
