"""Connections that would hold up a shutdown for as long as their clients like."""

import asyncio
from collections.abc import Collection
from typing import Any

PATIENCE_S = 1


async def cut_off_stragglers(connections: Collection[Any]) -> None:
    """`connections` are uvicorn's. One that is waiting for its answer, or still reading it, is left to finish."""
    while True:
        unsent = {connection: connection.transport.get_write_buffer_size() for connection in connections}
        await asyncio.sleep(PATIENCE_S)
        for connection in [connection for connection in connections if connection in unsent]:
            not_reading = 0 < unsent[connection] <= connection.transport.get_write_buffer_size()
            request = getattr(connection, "cycle", None)  # a WebSocket has none
            if not_reading or (request and request.more_body):
                connection.transport.abort()  # `close` waits until all is sent
