"""The low-priority process in which fusion and sleep run. It takes data, returns changes, and opens no store."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")


class Background:
    """Started on first use."""

    def __init__(self) -> None:
        self._process: ProcessPoolExecutor | None = None

    async def run(self, work: Callable[[], T]) -> T:
        """Tried once more, in a new process, if this one dies."""
        try:
            return await self._submit(work)
        except BrokenExecutor:
            log.exception("The after-call process died.")
            return await self._submit(work)

    def close(self) -> None:
        if self._process:
            self._process.shutdown(cancel_futures=True)

    async def _submit(self, work: Callable[[], T]) -> T:
        process = self._process = self._process or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin)
        try:
            return await asyncio.get_running_loop().run_in_executor(process, work)
        except BrokenExecutor:
            if self._process is process:
                self._process = None
            raise


def _begin() -> None:
    os.nice(10)
    # A signal for the whole process group is the server's to handle: it may still need this process to finish calls.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
