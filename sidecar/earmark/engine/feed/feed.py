"""What an admin asks of the change feed, and the work that keeps it up."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import httpx

from earmark.engine.feed import news
from earmark.engine.feed.receiver import allowed_addresses
from earmark.engine.feed.sending import Sender
from earmark.engine.resources import metrics
from earmark.engine.resources.background import Background
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.policies import Policies
from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.threads import Pool
from earmark.settings import Feed
from earmark.store.feed.log import MISSED, EventLog, FeedState, running, state_of
from earmark.store.feed.telling import Telling
from earmark.store.feed.webhooks import Webhook, Webhooks
from earmark.store.keys.api_keys import Access
from earmark.store.store import Store
from earmark.wire import feed as wire

log = logging.getLogger(__name__)
LOOK_EVERY_S = 0.5  # it asks the ledger, so that no write has to tell it, on this sidecar or another
IDLE_S, RETRY_S = 5, 10
NOTE_READER_S = 60


class ChangeFeed:
    def __init__(
        self,
        settings: Feed,
        store: Store,
        write: Pool,
        policies: Policies,
        peers: Peers,
        background: Background,
        live_calls: Callable[[], list[str]],
        yield_to_calls: YieldToCalls,
    ) -> None:
        self._settings = settings
        self._write = write
        self._policies = policies
        self._peers = peers
        self._background = background
        self._live_calls = live_calls
        self._yield_to_calls = yield_to_calls
        self._database = store.database
        self._thread = Pool("feed", 1, gives_way=True)
        self._log = EventLog(store.database, store.vault, store.callers, self._settings)
        self._telling = Telling(store, self._settings.most_events)
        self._webhooks = Webhooks(store.database, store.vault, self._log)
        self._sender = Sender(settings, self._webhooks, self._thread, write, peers, yield_to_calls)
        self._full: set[str] = set()
        self._woken = asyncio.Event()
        self._task = asyncio.create_task(self._keep_up())

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        await self._sender.close()
        await asyncio.to_thread(self._thread.close)

    async def changes(self, tenant: str, request: wire.ReadChanges) -> wire.Changes:
        feed, after, page = await self._thread(self._log.after_cursor, tenant, request.after, request.limit)
        if after != feed.read_to or feed.read_at < time.time() - NOTE_READER_S:
            await self._write(self._log.note_reader, tenant, after)
        return wire.Changes(changes=page.changes, cursor=feed.cursor(page.end), more=page.end < feed.last)

    async def status(self, tenant: str) -> wire.FeedStatus:
        self._woken.set()  # whatever an admin changes ends here
        return await self._thread(self._status, tenant)

    async def start(self, by: Access) -> wire.FeedStatus:
        await self._write(self._log.start, by.tenant, by=by.id)
        return await self.status(by.tenant)

    async def stop(self, by: Access) -> wire.FeedStatus:
        await self._write(self._log.stop, by.tenant, by=by.id)
        return await self.status(by.tenant)

    async def retell(self, tenant: str) -> wire.FeedStatus:
        await self._write(self._log.retell, tenant)
        return await self.status(tenant)

    async def add_webhook(self, by: Access, request: wire.AddWebhook) -> wire.NewWebhook:
        url, types = str(request.url), tuple(dict.fromkeys(request.types))
        await allowed_addresses(httpx.URL(url), by.tenant, self._settings)
        webhook_id = await self._write(self._webhooks.add, by.tenant, url, types, by=by.id)
        self._woken.set()
        return await self._thread(self._with_secret, by.tenant, webhook_id)

    async def rotate_webhook(self, by: Access, webhook_id: str) -> wire.NewWebhook:
        await self._write(self._webhooks.rotate, by.tenant, webhook_id, by=by.id)
        return await self._thread(self._with_secret, by.tenant, webhook_id)

    async def remove_webhook(self, by: Access, webhook_id: str) -> wire.FeedStatus:
        await self._write(self._webhooks.remove, by.tenant, webhook_id, by=by.id)
        return await self.status(by.tenant)

    async def resume_webhook(self, tenant: str, request: wire.ResumeWebhook) -> wire.FeedStatus:
        await self._write(self._webhooks.resume, tenant, request.id, skip=request.skip)
        return await self.status(tenant)

    def _status(self, tenant: str) -> wire.FeedStatus:
        with self._database.read() as sql:
            if (feed := state_of(sql, tenant)) is None:
                return wire.FeedStatus(on=False)
            return wire.FeedStatus(
                on=True,
                cursor=feed.cursor(feed.last),
                events=feed.held,
                full=self._log.is_full(sql, feed),
                waiting=self._telling.waiting(sql, tenant),
                webhooks=[_shown(webhook, feed) for webhook in self._webhooks.of(sql, tenant)],
            )

    def _with_secret(self, tenant: str, webhook_id: str) -> wire.NewWebhook:
        with self._database.read() as sql:
            webhook = self._webhooks.named(sql, tenant, webhook_id)
            return wire.NewWebhook(**dict(_shown(webhook, running(sql, tenant))), secret=webhook.endpoint.secret)

    async def _keep_up(self) -> None:
        while True:
            self._woken.clear()
            try:
                wait_s = await self._go_round() if self._peers.in_touch else LOOK_EVERY_S
            except Exception:
                log.exception("The change feed's work failed, and will be tried again.")
                wait_s = RETRY_S
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), wait_s)

    async def _go_round(self) -> float:
        """One batch for each tenant, so that none waits for another's import. Gives how long to rest."""
        feeds, webhooks, full = await self._thread(self._survey)
        self._report(feeds, webhooks, full)
        for webhook in webhooks:
            if (
                not webhook.stopped
                and webhook.delivered < feeds[webhook.tenant].last
                and webhook.retry_at <= time.time()
            ):
                self._sender.start(webhook)
        worked = [await self._advance(tenant) for tenant in feeds]
        return 0 if any(worked) else LOOK_EVERY_S if feeds else IDLE_S

    def _survey(self) -> tuple[dict[str, FeedState], list[Webhook], set[str]]:
        with self._database.read() as sql:
            feeds = {feed.tenant: feed for feed in self._log.feeds(sql)}
            webhooks = [webhook for tenant in feeds for webhook in self._webhooks.of(sql, tenant)]
            return feeds, webhooks, {tenant for tenant, feed in feeds.items() if self._log.is_full(sql, feed)}

    def _report(self, feeds: dict[str, FeedState], webhooks: list[Webhook], full: set[str]) -> None:
        for tenant in full - self._full:
            log.warning(
                "The change feed of %s is full, so new changes wait. `earmark feed status` says for whom.", tenant
            )
        # One that is being caught up with fills again at once, and is worth only one warning.
        self._full = full | {t for t in self._full & feeds.keys() if _backlog(feeds, webhooks, t) > feeds[t].held // 2}
        metrics.FEEDS_FULL.set(len(full))
        metrics.DEPTH.labels("undelivered_events").set(sum(_backlog(feeds, webhooks, tenant) for tenant in feeds))
        states = Counter(map(_state, webhooks))
        for state in ("ok", "failing", "stopped"):
            metrics.WEBHOOKS.labels(state).set(states[state])

    async def _advance(self, tenant: str) -> bool:
        """False if there was nothing to do, or another sidecar is doing it."""
        drops = await self._thread(self._log.droppable, tenant)
        if not (drops or await self._thread(self._telling.is_due, tenant, self._live_calls())):
            return False
        await self._yield_to_calls()
        async with self._peers.attempt(f"feed:{tenant}") as ours:
            if ours and drops:
                for webhook_id in await self._write(self._log.drop_oldest, tenant):
                    log.error("Webhook %s is stopped until an admin resumes it. %s", webhook_id, MISSED)
            if ours:
                await self._tell(tenant)
            return ours

    async def _tell(self, tenant: str) -> None:
        feed, jobs = await self._thread(self._telling.take, tenant, self._live_calls())
        relations = self._policies.of(tenant).relations
        folding = partial(news.of_each, [job.look for job in jobs], relations, datetime.now(UTC))
        found = await self._background.run(folding) if jobs else []
        for job, each in zip(jobs, found, strict=True):
            if each.failure:
                log.error(
                    "The changes of caller %s could not be worked out (%s), and wait.", job.caller.id, each.failure
                )
        if feed:
            await self._write(self._telling.finish, feed, list(zip(jobs, found, strict=True)), self._live_calls())


def _backlog(feeds: dict[str, FeedState], webhooks: list[Webhook], tenant: str) -> int:
    """Of the tenant's slowest webhook."""
    return max((feeds[tenant].last - w.delivered for w in webhooks if w.tenant == tenant and not w.stopped), default=0)


def _state(webhook: Webhook) -> str:
    return "stopped" if webhook.stopped else "failing" if webhook.failures else "ok"


def _shown(webhook: Webhook, feed: FeedState) -> wire.Webhook:
    return wire.Webhook(
        id=webhook.id,
        url=str(httpx.URL(webhook.endpoint.url).copy_with(userinfo=b"")),
        types=list(webhook.endpoint.types or wire.CONTENT_FIELDS),
        state=_state(webhook),
        behind=feed.last - webhook.delivered,
        failures=webhook.failures,
        retry_at=datetime.fromtimestamp(webhook.retry_at, UTC) if _state(webhook) == "failing" else None,
        trouble=webhook.trouble,
    )
