"""Keeps a listener in every room that was named, or that LiveKit's signed webhooks announce.

It joins only rooms that exist. Joining would create one, and a caller's token dispatches its agent only if the caller
creates the room.
"""

import asyncio
import signal
from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack

from aiohttp import ClientError, ClientSession, ClientTimeout, web
from livekit import api, rtc

from earmark.attach.agent_call import log
from earmark.attach.livekit.room import IDENTITY, LiveKitServer, RoomListener
from earmark.attach.livekit.room_call import CallerRules
from earmark.client.clients import AsyncClient
from earmark.errors import EarmarkError

Reason = rtc.DisconnectReason
ANNOUNCEMENTS = ("room_started", "participant_joined", "track_published")  # any one of them may be dropped
ROOM_IS_OVER = (None, Reason.ROOM_DELETED, Reason.ROOM_CLOSED, Reason.PARTICIPANT_REMOVED)
MOST_FAILED_JOINS = 6
LONGEST_RETRY_S = 10
LOOK_S = 10


class Rooms:
    def __init__(self, server: LiveKitServer, client: AsyncClient, rules: CallerRules, named: Sequence[str]) -> None:
        self._server = server
        self._client = client
        self._rules = rules
        self._webhooks = api.WebhookReceiver(api.TokenVerifier(server.api_key, server.api_secret))
        self._watching: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._named = set(named)
        self._http = ClientSession(timeout=ClientTimeout(total=LOOK_S), trust_env=True)
        self._service = api.LiveKitAPI(server.url, server.api_key, server.api_secret, session=self._http).room
        self._looking = asyncio.create_task(self._look_for_named())

    def watch(self, name: str) -> None:
        if name not in self._watching:
            task = self._watching[name] = asyncio.create_task(self._watch(name))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def on_webhook(self, request: web.Request) -> web.Response:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        body = await request.read()
        try:
            event = self._webhooks.receive(body.decode(), token)
        except Exception:  # the library raises nothing narrower
            return web.Response(status=401, text="This is not signed with LIVEKIT_API_KEY and LIVEKIT_API_SECRET.")
        if event.event in ANNOUNCEMENTS and event.room.name and event.participant.identity != IDENTITY:
            self.watch(event.room.name)
        return web.Response()

    async def close(self) -> None:
        for task in (self._looking, *self._watching.values()):
            task.cancel()
        await asyncio.gather(self._looking, *self._tasks, return_exceptions=True)
        await self._http.close()

    async def _look_for_named(self) -> None:
        """In one request for them all, since LiveKit Cloud limits the rate."""
        failures = 0
        while self._named:
            try:
                for name in await self._existing(self._named - self._watching.keys()):
                    self.watch(name)
                failures = 0
            except Exception as error:  # whatever it is, nothing else would look again
                failures += 1
                log.warning("Could not ask LiveKit for its rooms: %s", str(error) or type(error).__name__)
            await asyncio.sleep(_pause_s(failures))

    async def _existing(self, names: Collection[str]) -> list[str]:
        if not names:  # LiveKit would list every room
            return []
        return [room.name for room in (await self._service.list_rooms(api.ListRoomsRequest(names=names))).rooms]

    async def _watch(self, name: str) -> None:
        listener = RoomListener(name, self._server, self._client, self._rules)
        try:
            await self._keep_joining(listener)
        except Exception:
            log.exception("The listener in room %s failed.", name)
        finally:
            del self._watching[name]  # first, so that a webhook that comes while it leaves is not taken for a repeat
            await listener.close()

    async def _keep_joining(self, listener: RoomListener) -> None:
        failures, is_named = 0, listener.name in self._named
        while is_named or failures < MOST_FAILED_JOINS:
            try:
                if not await self._existing([listener.name]):
                    return
                await listener.join()
            except (rtc.ConnectError, api.TwirpError, ClientError, TimeoutError) as error:
                failures += 1
                log.warning("Could not join room %s: %s", listener.name, str(error) or type(error).__name__)
            else:
                failures = 0
                reason = await listener.stay(leave_when_idle=not is_named)
                if reason == Reason.DUPLICATE_IDENTITY:
                    log.warning("Another listener has taken over room %s.", listener.name)
                    self._named.discard(listener.name)
                    return
                if reason in ROOM_IS_OVER and not is_named:
                    return
            await listener.leave()
            listener.end_absent_calls()
            await asyncio.sleep(_pause_s(failures))


def _pause_s(failures: int) -> float:
    return min(0.5 * 2.0 ** min(failures, 8), LONGEST_RETRY_S)


async def listen_until_stopped(
    server: LiveKitServer,
    client: AsyncClient,
    rules: CallerRules,
    named: Sequence[str],
    webhook_address: tuple[str, int] | None,
) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    rooms = Rooms(server, client, rules, named)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(rooms.close)
        for name in named:
            log.info("Watching for room %s.", name)
        if webhook_address:
            app = web.Application()
            app.router.add_post("/", rooms.on_webhook)
            runner = web.AppRunner(app, access_log=None)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            try:
                await web.TCPSite(runner, *webhook_address).start()
            except OSError as error:
                raise EarmarkError("bad_address", f"Webhooks can't be served: {error}. Try another port.") from None
            log.info("Taking webhooks at http://%s:%d/", *runner.addresses[0][:2])
        await stopped.wait()
