"""Makes an ElevenLabs agent with memory, whose LLM is the gateway's. It needs `pip install elevenlabs`.

First add a post-call webhook for GATEWAY_URL/elevenlabs to your workspace. That gives you its id and its secret.

ELEVENLABS_API_KEY=... EARMARK_GATEWAY__KEY=... TOOL_SECRET=... \\
    python elevenlabs_agent.py GATEWAY_URL TOOL_URL WEBHOOK_ID
"""

import os
import sys

from elevenlabs import ElevenLabs

gateway_url, tool_url, webhook_id = sys.argv[1:]
client = ElevenLabs(api_key=os.environ["ELEVENLABS_API_KEY"], base_url=os.environ.get("ELEVENLABS_BASE_URL"))
url, key = f"{gateway_url}/elevenlabs", os.environ["EARMARK_GATEWAY__KEY"]

stored_key = client.conversational_ai.secrets.create(name="earmark", value=key)
verify_caller = client.conversational_ai.tools.create(
    request={
        "tool_config": {
            "type": "webhook",
            "name": "verify_caller",
            "description": "Checks the caller's account number and security code.",
            "api_schema": {
                "url": f"{tool_url}/elevenlabs",
                "method": "POST",
                "request_headers": {"Authorization": f"Bearer {os.environ['TOOL_SECRET']}"},
                "request_body_schema": {
                    "type": "object",
                    "properties": {
                        "account": {"type": "string", "description": "The account number."},
                        "code": {"type": "string", "description": "The security code."},
                        "conversation_id": {"type": "string", "dynamic_variable": "system__conversation_id"},
                    },
                },
            },
        }
    }
)
agent = client.conversational_ai.agents.create(
    name="Reception",
    conversation_config={
        "agent": {
            "dynamic_variables": {"dynamic_variable_placeholders": {"earmark_memory": ""}},
            "prompt": {
                "prompt": "Verify the caller, and then help them.\n{{earmark_memory}}",
                "tool_ids": [verify_caller.id],
                "llm": "custom-llm",  # each turn's primer
                "custom_llm": {
                    "url": url,
                    "model_id": "gpt-4o",
                    "api_key": {"secret_id": stored_key.secret_id},
                    "request_headers": {"X-Earmark-Call-Id": {"variable_name": "system__conversation_id"}},
                },
            },
        }
    },
    platform_settings={
        "overrides": {"enable_conversation_initiation_client_data_from_webhook": True},
        "workspace_overrides": {
            "conversation_initiation_client_data_webhook": {
                "url": url,
                "request_headers": {"Authorization": f"Bearer {key}"},
            },
            "webhooks": {"post_call_webhook_id": webhook_id, "events": ["transcript"]},
        },
    },
)
print(agent.agent_id)
