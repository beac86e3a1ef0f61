"""Method calls between two of a sidecar's own processes, over a private socket. They arrive in the order made."""

import asyncio
import inspect
import logging
import pickle
import socket
import struct
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any, TypeVar, cast

from earmark.engine.resources.threads import spawn
from earmark.errors import EarmarkError

log = logging.getLogger(__name__)
T = TypeVar("T")
_SIZE = struct.Struct("<I")


def worker_lost() -> EarmarkError:
    return EarmarkError("worker_lost", "The process that had this call has stopped. Reopen the call.", 503)


class Link:
    def __init__(self, writer: asyncio.StreamWriter, reader: asyncio.StreamReader) -> None:
        self.objects: dict[str, Any] = {}  # those that the other side may call, by address
        self._writer, self._reader = writer, reader
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._numbers = count(1)
        self._open = True

    @classmethod
    async def over(cls, connected: socket.socket) -> "Link":
        reader, writer = await asyncio.open_unix_connection(sock=connected, limit=2**22)
        return cls(writer, reader)

    def to(self, address: str, shape: Callable[..., T]) -> T:
        """Stands for the other side's object. A method that is `async` in its `shape` is asked, and any other told."""
        return cast(T, _Proxy(self, address, shape))

    def tell(self, address: str, method: str, *arguments: object) -> None:
        self._send(0, address, method, arguments)

    def ask(self, address: str, method: str, *arguments: object) -> Awaitable[Any]:
        answer = asyncio.get_running_loop().create_future()
        if self._open:
            self._asked[number := next(self._numbers)] = answer
            self._send(number, address, method, arguments)
        else:
            answer.set_exception(worker_lost())
        return answer

    def close(self) -> None:
        self._writer.close()

    async def serve(self) -> None:
        """Until either side closes."""
        try:
            while True:
                (size,) = _SIZE.unpack(await self._reader.readexactly(_SIZE.size))
                self._receive(*pickle.loads(await self._reader.readexactly(size)))
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            self._open = False
            self.close()
            for number in list(self._asked):
                self._settle(number, worker_lost())

    def _send(self, *message: object) -> None:
        if not self._writer.is_closing():
            data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
            self._writer.write(_SIZE.pack(len(data)) + data)

    def _receive(self, number: int, address: str | None, method: str, arguments: Any) -> None:
        if address is None:
            self._settle(number, arguments)
        elif (target := self.objects.get(address)) is None:
            if number:
                self._send(number, None, "", EarmarkError("call_ended", "The call has ended.", 409))
        elif number:
            spawn(self._answer(number, getattr(target, method)(*arguments)))
        else:
            try:
                getattr(target, method)(*arguments)
            except Exception:
                log.exception("A message between processes could not be acted on.")

    def _settle(self, number: int, result: object) -> None:
        if not (answer := self._asked.pop(number)).done():
            answer.set_exception(result) if isinstance(result, EarmarkError) else answer.set_result(result)

    async def _answer(self, number: int, work: Awaitable[object]) -> None:
        try:
            result = await work
        except EarmarkError as error:
            result = EarmarkError(*error.args)  # a subclass may take other arguments, and then can't be unpickled
        except Exception:
            log.exception("A request between processes failed.")
            result = EarmarkError("internal", "Something failed. The server's log says why.", 500)
        self._send(number, None, "", result)


class _Proxy:
    def __init__(self, link: Link, address: str, shape: object) -> None:
        self._link, self._address, self._shape = link, address, shape

    def __getattr__(self, method: str) -> Callable[..., Any]:
        send = self._link.ask if inspect.iscoroutinefunction(getattr(self._shape, method)) else self._link.tell
        setattr(self, method, call := lambda *arguments: send(self._address, method, *arguments))
        return call
