"""Starting and stopping the bridge: its two ports, and a shutdown that hands the open turns to the sidecar."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import closing, suppress

import uvicorn
import uvloop

from earmark.attach.serving import QuietlyStoppingServer, address_of, listen
from earmark.attach.telephony.asterisk import Asterisk, Registry
from earmark.attach.telephony.bridge import Bridge
from earmark.attach.telephony.routes import create_app, websocket_carriers
from earmark.client.clients import AsyncClient
from earmark.errors import EarmarkError
from earmark.settings import Telephony

log = logging.getLogger("earmark.phone")
GRACE_S = 20


class AudioSocketServer:
    def __init__(self, bridge: Bridge, registry: Registry) -> None:
        self._bridge = bridge
        self._registry = registry
        self._lines: dict[asyncio.StreamWriter, asyncio.Task[None]] = {}
        self._server: asyncio.Server | None = None

    async def start(self, listening: socket.socket) -> None:
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # the protocol has no ping
        self._server = await asyncio.start_server(self._connected, sock=listening)

    async def stop(self) -> None:
        if self._server:
            self._server.close()
        for writer in self._lines:
            writer.close()
        await asyncio.gather(*self._lines.values())

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._lines[writer] = asyncio.create_task(self._serve(reader, writer))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with closing(writer):
                await self._bridge.carry(Asterisk(self._registry), _reads(reader))
        except EarmarkError as error:
            log.warning("Closed a stream from asterisk: %s", error)
        finally:
            del self._lines[writer]


async def _reads(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    with suppress(OSError):  # a dropped line
        while data := await reader.read(4096):
            yield data


class PhoneServer(QuietlyStoppingServer):
    def __init__(self, settings: Telephony, client: AsyncClient) -> None:
        self._settings = settings
        self._bridge = Bridge(client)
        self._carriers = websocket_carriers(settings)
        secret = settings.asterisk_secret
        self._registry = Registry(secret.get_secret_value()) if secret else None
        if not self._carriers and not self._registry:
            raise EarmarkError(
                "bad_settings",
                "No carrier is on. Set one of telephony.twilio_auth_token, telnyx_secret, vonage_signature_secret and "
                "asterisk_secret, in a --config file or as in EARMARK_TELEPHONY__TELNYX_SECRET.",
            )
        config = uvicorn.Config(
            create_app(self._bridge, self._carriers, self._registry),
            ws="websockets-sansio",
            ws_max_size=2**20,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            log_level="warning",  # below this it logs frames, and so tokens and key presses
            access_log=False,
            timeout_graceful_shutdown=GRACE_S,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        uvloop.run(self._run())

    async def _run(self) -> None:
        settings, audiosocket = self._settings, None
        listening = listen(settings.host, settings.port, "telephony.port")
        addresses = [f"ws://{address_of(listening)}/{carrier}" for carrier in self._carriers]
        if self._registry:
            tcp = listen(settings.audiosocket_host, settings.audiosocket_port, "telephony.audiosocket_port")
            addresses += [f"http://{address_of(listening)}/asterisk", f"AudioSocket {address_of(tcp)}"]
            audiosocket = AudioSocketServer(self._bridge, self._registry)
            await audiosocket.start(tcp)
        log.info("Ready on %s", ", ".join(addresses))
        await self.serve([listening])
        if audiosocket:
            await audiosocket.stop()
        await self._bridge.finish(0 if self.force_exit else GRACE_S)
