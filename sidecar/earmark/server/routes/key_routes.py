"""`POST /v1/keys/...`, for admin keys."""

from dataclasses import asdict

from fastapi import Request

from earmark.engine.engine import Engine
from earmark.errors import EarmarkError
from earmark.server.routes.routing import json_router, require_admin
from earmark.store.keys.api_keys import DEFAULT_KEY_ID, Access
from earmark.wire import keys

router = json_router("/v1/keys")


@router.post("/create")
async def create_key(body: keys.CreateKey, request: Request) -> keys.NewKey:
    """Make a key. Only the default tenant's admins may make one for another tenant."""
    access = require_admin(request, "make keys")
    if not access.manages(body.tenant or access.tenant):
        raise EarmarkError("forbidden", "Only the default tenant's admin keys can act for another tenant.", 403)
    return await _issue(request, body.tenant or access.tenant, body.scope)


@router.post("/list")
async def list_keys(request: Request) -> keys.Keys:
    """The keys that this one manages, without their secrets."""
    return keys.Keys(keys=[keys.Key(**asdict(key)) for key in _managed(request)])


@router.post("/rotate")
async def rotate_key(body: keys.ChosenKey, request: Request) -> keys.NewKey:
    """Give a key a new secret. The old one stops working at once."""
    old = _chosen(request, body.id)
    return await _issue(request, old.tenant, old.scope, old.id)


@router.post("/revoke")
async def revoke_key(body: keys.ChosenKey, request: Request) -> keys.Key:
    """Refuse a key from now on. Calls in progress go on to their end."""
    old, engine = _chosen(request, body.id), _engine(request)
    await engine.threads.write(engine.store.api_keys.revoke, old.id, by=request.state.access.id)
    await engine.peers.tell(old.tenant)
    return keys.Key(**asdict(old))


def _engine(request: Request) -> Engine:
    found: Engine = request.state.engine
    return found


async def _issue(request: Request, tenant: str, scope: str, replacing: str | None = None) -> keys.NewKey:
    engine = _engine(request)
    issue, by = engine.store.api_keys.issue, request.state.access.id
    access, key = await engine.threads.write(issue, tenant, scope, replacing, by=by)
    await engine.peers.tell(tenant)
    return keys.NewKey(**asdict(access), key=key)


def _managed(request: Request) -> list[Access]:
    access, engine = require_admin(request, "manage keys"), _engine(request)
    return [key for key in engine.store.api_keys.every() if access.manages(key.tenant)]


def _chosen(request: Request, key_id: str) -> Access:
    found = next((key for key in _managed(request) if key.id == key_id), None)
    if found is None:
        raise EarmarkError("not_found", "No key has that id. `earmark keys list` shows them.", 404)
    if found.id == DEFAULT_KEY_ID:
        message = "The default key is set at start-up. Change EARMARK_API_KEY, or delete api.key, and restart."
        raise EarmarkError("bad_request", message)
    return found
