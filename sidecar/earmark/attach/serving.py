"""What the phone bridge and the gateway share as servers."""

import socket
from types import FrameType

import uvicorn

from earmark.errors import EarmarkError


class QuietlyStoppingServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this does not raise the signal again, so a clean stop exits with 0."""
        self.force_exit = self.should_exit
        self.should_exit = True


def listen(host: str, port: int, setting: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        message = f"Cannot listen on {host}:{port}: {error.strerror}. Check the host, or change {setting}."
        raise EarmarkError("cannot_listen", message) from None


def address_of(listening: socket.socket) -> str:
    host, port = listening.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
