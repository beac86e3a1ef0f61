"""Delivers each webhook's events in order, at least once. Each has a task of its own, so a dead one delays no other."""

import asyncio
import logging
import random
import time

import httpx

from earmark.engine.feed.receiver import NotDelivered, deliver
from earmark.engine.resources import metrics
from earmark.engine.resources.peers import Peers
from earmark.engine.resources.speech_scheduler import YieldToCalls
from earmark.engine.resources.threads import Pool
from earmark.settings import Feed
from earmark.store.feed.webhooks import Webhook, Webhooks
from earmark.tls import trusting

log = logging.getLogger(__name__)
CONNECT_S = 5
FIRST_WAIT_S, LONGEST_WAIT_S = 1, 600
NOTE_EVERY_S = 1  # so a crash repeats about this much, and a backlog does not cost a write for each event


class Sender:
    def __init__(
        self, settings: Feed, webhooks: Webhooks, thread: Pool, write: Pool, peers: Peers, yield_to_calls: YieldToCalls
    ) -> None:
        self._settings = settings
        self._webhooks = webhooks
        self._thread = thread
        self._write = write
        self._peers = peers
        self._yield_to_calls = yield_to_calls
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._tls = trusting(self._settings.ca_file)

    def start(self, webhook: Webhook) -> None:
        if webhook.id not in self._tasks:
            self._tasks[webhook.id] = asyncio.create_task(self._send_unless_taken(webhook))

    async def close(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _send_unless_taken(self, webhook: Webhook) -> None:
        timeout = httpx.Timeout(None, connect=CONNECT_S)
        try:
            async with self._peers.attempt(f"webhook:{webhook.id}") as ours:
                if ours:
                    async with httpx.AsyncClient(verify=self._tls, timeout=timeout, trust_env=False) as http:
                        await self._send(http, webhook.tenant, webhook.id)
        except Exception:
            log.exception("Sending to webhook %s failed here, and will be tried again.", webhook.id)
        finally:
            del self._tasks[webhook.id]

    async def _send(self, http: httpx.AsyncClient, tenant: str, webhook_id: str) -> None:
        done, noted_at = 0, time.monotonic()
        while self._peers.in_touch:
            await self._yield_to_calls()
            if (found := await self._thread(self._webhooks.next_for, tenant, webhook_id, done)) is None:
                return
            webhook, page = found
            if page.changes:
                try:
                    await deliver(http, tenant, webhook.endpoint, page.changes[0], self._settings)
                except NotDelivered as failure:
                    return await self._back_off(webhook, page.end - 1, failure)
                metrics.DELIVERIES.labels("delivered").inc()
                if webhook.failures:
                    log.info("Webhook %s is taking events again.", webhook_id)
            done = page.end
            is_time = not page.changes or webhook.failures or time.monotonic() > noted_at + NOTE_EVERY_S
            if is_time and done > webhook.delivered:
                await self._write(self._webhooks.delivered, webhook_id, done)
                noted_at = time.monotonic()
            if not page.changes:
                return

    async def _back_off(self, webhook: Webhook, delivered: int, failure: NotDelivered) -> None:
        metrics.DELIVERIES.labels("failed").inc()
        if failure.gone or not webhook.failures:
            outcome = "is stopped until an admin resumes it" if failure.gone else "will be tried again"
            log.warning("Webhook %s failed, and %s. %s", webhook.id, outcome, failure.trouble)
        wait_s = None if failure.gone else wait_after(webhook.failures, failure.wait_s)
        await self._write(self._webhooks.failed, webhook.id, delivered, failure.trouble, wait_s)


def wait_after(earlier_failures: int, asked_s: float) -> float:
    doubled = min(FIRST_WAIT_S << min(earlier_failures, 20), LONGEST_WAIT_S)
    return max(doubled * random.uniform(0.8, 1), asked_s)
