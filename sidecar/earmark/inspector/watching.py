"""The engine's own events, narrowed to one caller. They hold ids and no words."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

from earmark.engine.engine import Engine
from earmark.engine.resources.activity import Happening
from earmark.store.keys.api_keys import Access

MOST_WAITING = 1000
OF_THE_TENANT = ("call_started", "identified", "call_ended")
CHECK_KEY_EVERY_S = 1


async def watch(engine: Engine, access: Access, name: str | None) -> AsyncGenerator[dict[str, object]]:
    """It ends when the key is revoked or rotated."""
    waiting: asyncio.Queue[Happening] = asyncio.Queue(MOST_WAITING)

    def keep(happening: Happening) -> None:
        if happening.tenant == access.tenant:
            with suppress(asyncio.QueueFull):  # any one event makes the page read everything afresh
                waiting.put_nowait(happening)

    async def look_up() -> str | None:
        caller = await engine.threads.read(engine.store.caller_named, access.tenant, name) if name else None
        return caller.id if caller else None

    async def next_while_key_holds() -> Happening | None:
        while True:
            happening = None
            with suppress(TimeoutError):
                happening = await asyncio.wait_for(waiting.get(), CHECK_KEY_EVERY_S)
            if access not in engine.store.api_keys.every():
                return None
            if happening:
                return happening

    with engine.activity.watched_by(keep):
        caller_id = await look_up()
        yield {"kind": "watching"}
        while happening := await next_while_key_holds():
            if happening.kind in OF_THE_TENANT:
                yield {"kind": happening.kind}
                continue
            before = caller_id
            # A name's id comes and goes with its memory.
            if happening.kind in ("remembered", "forgot", "consent") or (happening.kind == "primed" and not before):
                caller_id = await look_up()
            if name and happening.caller_id in (None, before, caller_id):
                yield {"kind": happening.kind, "memory_ids": happening.memory_ids}
