"""Pydantic, httpx and websockets are slow to import, so a process that imports the client pays for each only on use."""

from importlib import import_module


class OnFirstUse:
    """Stands for a module. Unlike importlib's `LazyLoader` in Python 3.11, it is safe between threads."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        return getattr(import_module(self._module), name)
