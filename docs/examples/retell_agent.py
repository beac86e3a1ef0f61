"""Makes a Retell agent with memory, and has one of your numbers ring it. It needs `pip install retell-sdk`.

RETELL_API_KEY=... TOOL_SECRET=... python retell_agent.py GATEWAY_URL TOOL_URL PHONE_NUMBER
"""

import os
import sys

from retell import Retell

gateway_url, tool_url, number = sys.argv[1:]
retell = Retell(api_key=os.environ["RETELL_API_KEY"])

llm = retell.llm.create(
    general_prompt="Verify the caller, and then help them.\n{{earmark_memory}}",
    default_dynamic_variables={"earmark_memory": ""},
    general_tools=[
        {
            "type": "custom",
            "name": "verify_caller",
            "description": "Checks the caller's account number and security code.",
            "parameters": {"type": "object", "properties": {"account": {"type": "string"}, "code": {"type": "string"}}},
            "url": f"{tool_url}/retell",
            "headers": {"Authorization": f"Bearer {os.environ['TOOL_SECRET']}"},
            "speak_after_execution": True,
        }
    ],
)
agent = retell.agent.create(
    response_engine={"type": "retell-llm", "llm_id": llm.llm_id},
    voice_id="retell-Cimo",
    webhook_url=f"{gateway_url}/retell",
    webhook_events=["transcript_updated", "call_ended"],
)
retell.phone_number.update(
    number, inbound_agents=[{"agent_id": agent.agent_id, "weight": 1}], inbound_webhook_url=f"{gateway_url}/retell"
)
print(agent.agent_id)
