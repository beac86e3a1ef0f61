"""A TCP relay in front of a sidecar, for losing its answers and cutting the line."""

import asyncio
from contextlib import asynccontextmanager, suppress


class Relay:
    def __init__(self, port):
        self._port = port
        self._writers = []
        self.losing_answers = False

    async def serve(self, from_client, to_client):
        from_sidecar, to_sidecar = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers += [to_client, to_sidecar]
        await asyncio.gather(self._copy(from_client, to_sidecar, False), self._copy(from_sidecar, to_client, True))

    def cut(self):
        self.losing_answers = False
        for writer in self._writers:
            writer.transport.abort()

    async def _copy(self, reader, writer, answers):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if not (answers and self.losing_answers):
                    writer.write(data)
        writer.close()


@asynccontextmanager
async def relay_to(sidecar, tls=None):
    relay = Relay(sidecar.port)
    async with await asyncio.start_server(relay.serve, "127.0.0.1", 0, ssl=tls) as server:
        relay.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield relay
        relay.cut()
