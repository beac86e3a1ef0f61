"""`POST /v1/VERB`, feedback and consent."""

from fastapi import Request

from earmark.engine.operations.remembering import Rememberer
from earmark.engine.operations.verbs import Verbs
from earmark.server.routes.routing import json_router, require_admin
from earmark.wire import inspection, verbs
from earmark.wire.consent import SWITCHES, ConsentState, SetConsent
from earmark.wire.feedback import Feedback, FeedbackReceipt

router = json_router("/v1")


def _verbs(request: Request) -> Verbs:
    found: Verbs = request.state.engine.verbs
    return found


@router.post("/remember")
async def remember(body: verbs.Remember, request: Request) -> verbs.Remembered:
    """Store one finished call. It answers once the call is durable. The same call sent twice is stored once."""
    rememberer: Rememberer = request.state.engine.rememberer
    return await rememberer.remember(request.state.access.tenant, body)


@router.post("/recall")
async def recall(body: verbs.Recall, request: Request) -> verbs.Recollection:
    """The primer for a query, and the memories that rank highest. The primer is empty when nothing helps."""
    return await _verbs(request).recall(request.state.access.tenant, body)


@router.post("/inspect")
async def inspect(body: verbs.Inspect, request: Request) -> inspection.Inspection:
    """Everything that is remembered of a caller, now or as it stood `at` some time."""
    return await _verbs(request).inspect(request.state.access.tenant, body)


@router.post("/forget")
async def forget(body: verbs.Forget, request: Request) -> verbs.Forgotten:
    """Erase one memory, one call, or with neither id the whole caller, which takes an admin key."""
    if body.memory_id is None and body.call_id is None:
        require_admin(request, "forget a whole caller")
    return await _verbs(request).forget(request.state.access.tenant, body, request.state.access.id)


@router.post("/sleep")
async def sleep(request: Request, body: verbs.Sleep | None = None) -> verbs.SleepReport:
    """Summarise, retire, cluster and apply retention now, for one caller or the whole tenant."""
    return await _verbs(request).sleep(request.state.access.tenant, body or verbs.Sleep())


@router.post("/feedback")
async def feedback(body: Feedback, request: Request) -> FeedbackReceipt:
    """Say that a primer or a memory helped, or was wrong."""
    return await _verbs(request).feedback(request.state.access.tenant, body)


@router.post("/consent")
async def consent(body: SetConsent, request: Request) -> ConsentState:
    """Read or set a caller's switches, or with an admin key the tenant's. Turning one off deletes what it covered."""
    if body.everyone and any(getattr(body, name) is not None for name in SWITCHES):
        require_admin(request, "set consent for everyone")
    if body.memory is False:
        require_admin(request, "turn memory off, which erases a whole caller")
    return await _verbs(request).consent(request.state.access.tenant, body, request.state.access.id)
