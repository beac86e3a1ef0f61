"""Profiles, summaries, matters and promises."""

from fastapi import Request

from earmark.engine.operations.matters import Matters
from earmark.server.routes.routing import json_router
from earmark.wire import inspection, matters

router = json_router("/v1")


def _matters(request: Request) -> Matters:
    found: Matters = request.state.engine.matters
    return found


@router.post("/profile")
async def profile(body: matters.AskProfile, request: Request) -> matters.Profile:
    """The primer that a call would open with, and the same as fields. It needs no query and no socket."""
    return await _matters(request).profile(request.state.access.tenant, body)


@router.post("/summary")
async def summary(body: matters.AskSummary, request: Request) -> matters.Summary:
    """Why they called, what was done, what is open and what changed. Of a live call, it covers the turns so far."""
    return await _matters(request).summary(request.state.access.tenant, body)


@router.post("/matters/create")
async def create_matter(body: matters.CreateMatter, request: Request) -> inspection.Matter:
    """Record an appointment, an order, a ticket or the like. With a `reference`, it is safe to send twice."""
    return await _matters(request).rule(request.state.access.tenant, body)


@router.post("/matters/amend")
async def amend_matter(body: matters.AmendMatter, request: Request) -> inspection.Matter:
    """Change a matter, or close it with the status `resolved` or `cancelled`."""
    return await _matters(request).rule(request.state.access.tenant, body)


@router.post("/promises/close")
async def close_promise(body: matters.ClosePromise, request: Request) -> inspection.Promise:
    """Say that a promise was kept."""
    return await _matters(request).close_promise(request.state.access.tenant, body)
