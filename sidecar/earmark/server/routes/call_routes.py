"""Calls that have no live socket, as on a hosted platform."""

from fastapi import Request

from earmark.engine.operations.hosted_calls import HostedCalls
from earmark.server.routes.routing import json_router
from earmark.wire import calls

router = json_router("/v1/calls")


def _calls(request: Request) -> HostedCalls:
    found: HostedCalls = request.state.engine.hosted_calls
    return found


@router.post("/identify")
async def identify_call(body: calls.HostedCall, request: Request) -> calls.CallPrimer:
    """Say whose a call is, and get its opening primer. A second `caller` corrects the first, and `phone` never does."""
    return await _calls(request).identify(request.state.access.tenant, body)


@router.post("/primer")
async def call_primer(body: calls.AskPrimer, request: Request) -> calls.CallPrimer:
    """The primer for a turn, from the memory of whoever the call belongs to. It stores nothing."""
    return await _calls(request).primer(request.state.access.tenant, body)


@router.post("/owner")
async def call_owner(body: calls.HostedCall, request: Request) -> calls.CallOwner:
    """Whom to `remember` a call under, and how much of it has been sent already."""
    return await _calls(request).owner(request.state.access.tenant, body)
