"""`POST /v1/admin/...`, for admin keys."""

from fastapi import Request

from earmark.engine.operations.admin import Admin
from earmark.errors import EarmarkError
from earmark.server.routes.routing import json_router, require_admin
from earmark.store.keys.api_keys import DEFAULT_TENANT
from earmark.wire import admin, verbs

router = json_router("/v1/admin")


@router.post("/export")
async def export(body: admin.ChosenCaller, request: Request) -> admin.Export:
    """What `inspect` shows of a caller, their switches, and every record that forgetting them would remove."""
    access = require_admin(request, "export a caller")
    return await _admin(request).export(access.tenant, body.caller)


@router.post("/move")
async def move(body: admin.MoveCall, request: Request) -> admin.Moved:
    """Give a call, live or finished, to the caller whose it really is."""
    return await _admin(request).move(require_admin(request, "move a call"), body)


@router.post("/merge")
async def merge(body: admin.MergeCallers, request: Request) -> admin.Moved:
    """Give all that one caller has to another. A switch that either had turned off is then off, and deletes."""
    return await _admin(request).merge(require_admin(request, "merge callers"), body)


@router.post("/erase_tenant")
async def erase_tenant(body: admin.ChosenTenant, request: Request) -> verbs.Receipt:
    """Erase a tenant's callers, switches and API keys, and end its calls."""
    access = require_admin(request, "erase a tenant")
    if not access.manages(body.tenant):
        raise EarmarkError("forbidden", "Only the default tenant's admin keys can act for another tenant.", 403)
    if body.tenant == DEFAULT_TENANT:
        message = "The default tenant holds the operator's key. To erase its callers, turn memory off for everyone."
        raise EarmarkError("bad_request", message)
    return await _admin(request).erase_tenant(access, body.tenant)


@router.post("/audit")
async def read_audit(request: Request, body: admin.ReadAudit | None = None) -> admin.AuditPage:
    """A page of the audit log, oldest first. Only the default tenant's admins see other tenants' entries."""
    return await _admin(request).audit_page(require_admin(request, "read the audit log"), body.after if body else 0)


@router.post("/verify")
async def verify(request: Request, body: admin.Verify | None = None) -> admin.Verdict:
    """Check the audit log's chain, and look for remains of what was erased. For the default tenant's admins."""
    _require_operator(request, "verify the store")
    return await _admin(request).verify(body.saved if body else None)


@router.post("/reindex")
async def reindex(request: Request) -> admin.Reindexed:
    """Make the index again from the ledger, which scrubs its files. For the default tenant's admins."""
    _require_operator(request, "rebuild the index")
    return await _admin(request).reindex()


def _admin(request: Request) -> Admin:
    found: Admin = request.state.engine.admin
    return found


def _require_operator(request: Request, action: str) -> None:
    if not require_admin(request, action).manages(DEFAULT_TENANT):
        raise EarmarkError(
            "forbidden", f"Only the default tenant's admin keys can {action}: all tenants share it.", 403
        )
