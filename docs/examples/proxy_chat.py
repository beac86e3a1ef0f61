"""A chat with memory, through the official client. Each line of standard input is a turn.

EARMARK_GATEWAY__KEY=... python proxy_chat.py http://127.0.0.1:8573/v1 MODEL CALLER
"""

import os
import sys
from uuid import uuid4

from openai import OpenAI

base_url, model, verified_caller = sys.argv[1:]
llm = OpenAI(base_url=base_url, api_key=os.environ["EARMARK_GATEWAY__KEY"])
call = {"earmark": {"call_id": uuid4().hex, "caller": verified_caller}}
messages = [{"role": "system", "content": "You are a receptionist. Answer in one sentence."}]

for line in sys.stdin:
    messages.append({"role": "user", "content": line.strip()})
    reply = ""
    for chunk in llm.chat.completions.create(model=model, messages=messages, stream=True, extra_body=call):
        words = "".join(choice.delta.content or "" for choice in chunk.choices)
        print(words, end="", flush=True)
        reply += words
    print()
    messages.append({"role": "assistant", "content": reply})
