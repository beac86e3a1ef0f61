"""The tool by which a hosted agent verifies its caller. Put your own check in `customer_with`.

TOOL_SECRET=... python verify_tool.py PORT
"""

import hmac
import json
import os
import sys
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException

import earmark

ACCOUNTS = {"4417": ("271828", "customer-42")}  # account number: its code, and your id for its owner
AUTHORIZATION = f"Bearer {os.environ['TOOL_SECRET']}".encode()
memory = earmark.Client(timeout_s=3)


def customer_with(account: str, code: str) -> str | None:
    """A real one also limits how often an account may be tried."""
    right_code, customer = ACCOUNTS.get(account, ("", None))
    return customer if hmac.compare_digest(code.encode(), right_code.encode()) else None


def verify(call_id: str, arguments: dict) -> str:
    """`call_id` comes from the platform, and the caller from your records. The model chooses neither."""
    customer = customer_with(str(arguments.get("account")), str(arguments.get("code")))
    if customer is None:
        return "Not verified."
    try:
        return f"Verified.\n{memory.identify(call_id, customer).primer}"
    except earmark.EarmarkError:
        return "Verified."  # the call goes on without memory


def from_the_platform(authorization: Annotated[str, Header()] = "") -> None:
    if not hmac.compare_digest(authorization.encode(), AUTHORIZATION):
        raise HTTPException(401)


app = FastAPI(dependencies=[Depends(from_the_platform)])


@app.post("/vapi")
def vapi(body: dict) -> dict:
    results = []
    for asked in body["message"]["toolCallList"]:
        given = asked["function"]["arguments"]
        result = verify(body["message"]["call"]["id"], json.loads(given) if isinstance(given, str) else given)
        results.append({"name": asked["function"]["name"], "toolCallId": asked["id"], "result": result})
    return {"results": results}


@app.post("/retell")
def retell(body: dict) -> dict:
    return {"result": verify(body["call"]["call_id"], body["args"])}


@app.post("/elevenlabs")
def elevenlabs(body: dict) -> dict:
    return {"result": verify(body["conversation_id"], body)}


uvicorn.run(app, port=int(sys.argv[1]))
