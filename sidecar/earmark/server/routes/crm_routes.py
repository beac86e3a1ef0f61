"""The change feed, its webhooks, and bringing in a CRM's rows."""

from fastapi import Request

from earmark.engine.feed.feed import ChangeFeed
from earmark.engine.operations.crm_import import CrmImport
from earmark.server.routes.routing import json_router, require_admin
from earmark.store.keys.api_keys import Access
from earmark.wire import crm, feed

router = json_router("/v1")


def _feed(request: Request) -> ChangeFeed:
    found: ChangeFeed = request.state.engine.feed
    return found


def _import(request: Request) -> CrmImport:
    found: CrmImport = request.state.engine.crm_import
    return found


def _admin(request: Request) -> Access:
    return require_admin(request, "use the change feed or its webhooks")


@router.post("/changes")
async def changes(request: Request, body: feed.ReadChanges | None = None) -> feed.Changes:
    """The events after a cursor, oldest first. For admin keys."""
    return await _feed(request).changes(_admin(request).tenant, body or feed.ReadChanges())


@router.post("/admin/feed/status")
async def feed_status(request: Request) -> feed.FeedStatus:
    """Whether the change feed is on or full, and how each webhook is doing."""
    return await _feed(request).status(_admin(request).tenant)


@router.post("/admin/feed/start")
async def start_feed(request: Request) -> feed.FeedStatus:
    """Turn the change feed on. It begins with all that is remembered."""
    return await _feed(request).start(_admin(request))


@router.post("/admin/feed/stop")
async def stop_feed(request: Request) -> feed.FeedStatus:
    """Turn the change feed off, and delete its events and webhooks."""
    return await _feed(request).stop(_admin(request))


@router.post("/admin/feed/retell")
async def retell(request: Request) -> feed.FeedStatus:
    """Make new events for all that is remembered."""
    return await _feed(request).retell(_admin(request).tenant)


@router.post("/admin/webhooks/add")
async def add_webhook(body: feed.AddWebhook, request: Request) -> feed.NewWebhook:
    """Send events to an address from now on, signed as Standard Webhooks. It starts the feed."""
    return await _feed(request).add_webhook(_admin(request), body)


@router.post("/admin/webhooks/rotate")
async def rotate_webhook(body: feed.ChosenWebhook, request: Request) -> feed.NewWebhook:
    """Give a webhook a new secret. For a day, events are signed with the old one too."""
    return await _feed(request).rotate_webhook(_admin(request), body.id)


@router.post("/admin/webhooks/resume")
async def resume_webhook(body: feed.ResumeWebhook, request: Request) -> feed.FeedStatus:
    """Try a failing or stopped webhook again now."""
    return await _feed(request).resume_webhook(_admin(request).tenant, body)


@router.post("/admin/webhooks/remove")
async def remove_webhook(body: feed.ChosenWebhook, request: Request) -> feed.FeedStatus:
    """Send nothing more to an address."""
    return await _feed(request).remove_webhook(_admin(request), body.id)


@router.post("/import/rows")
async def import_rows(body: crm.ImportRows, request: Request) -> crm.RowsImported:
    """Store customers' fields as facts, and their appointments and tickets as matters. It is safe to send twice."""
    return await _import(request).take(request.state.access.tenant, body)


@router.post("/import/rules")
async def import_rules(request: Request) -> crm.ImportRules:
    """The relations that a row's fields may have, and the region of phone numbers with no country code."""
    return _import(request).rules(request.state.access.tenant)
