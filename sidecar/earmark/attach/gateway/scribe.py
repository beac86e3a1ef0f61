"""Stores the calls that pass through the proxy, off the reply's path.

Each request holds the call so far. A reply is written far faster than it is spoken, and may be cut off, so it is
stored as the next request gives it. Only the last one, which no request follows, is stored as the model wrote it.
"""

import asyncio
import hmac
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cachetools import TTLCache

from earmark.attach.gateway.memory import FINAL, SidecarLink, Transcript, log
from earmark.attach.gateway.payloads import turn_of
from earmark.errors import EarmarkError
from earmark.settings import Gateway, Limits
from earmark.wire.base import LONGEST_TEXT
from earmark.wire.verbs import Turn

ATTEMPTS, FIRST_RETRY_S = 7, 1


@dataclass(slots=True)
class _Call:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    stored: set[str | None] = field(default_factory=set)  # the ids of turns
    latest: dict[str, str] = field(default_factory=dict)  # the caller's last id, by the one it would have as the first
    requests: int = 0


class Scribe:
    def __init__(self, settings: Gateway, limits: Limits, memory: SidecarLink) -> None:
        assert settings.key
        self._key = settings.key.get_secret_value().encode()
        self._settle_s = settings.settle_s
        self._memory = memory
        self._calls: TTLCache[str, _Call] = TTLCache(10 * limits.calls, limits.call_hours * 3600)
        self._writing: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()

    def asked(self, call_id: str) -> int:
        """Numbers a request. What the earlier ones have yet to store is now this one's to say."""
        call = self._calls.setdefault(call_id, _Call())
        call.requests += 1
        return call.requests

    def answered(self, so_far: Transcript, request: int, reply: str | None) -> None:
        """With no `reply`, the request failed or was given up, as one is if the caller turns out to have paused."""
        task = asyncio.create_task(self._write(so_far, request, reply))
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)

    async def finish(self, timeout_s: float) -> None:
        self._stopping.set()
        if self._writing:
            await asyncio.wait(self._writing, timeout=timeout_s)

    async def _write(self, so_far: Transcript, request: int, reply: str | None) -> None:
        call = self._calls.setdefault(so_far.call.call_id, _Call(requests=request))
        if reply is not None and call.requests == request:
            await self._store(call, so_far)
        await self._pause(self._settle_s)
        if call.requests == request:
            last = turn_of("assistant", (reply or "")[:LONGEST_TEXT])
            await self._store(call, replace(so_far, turns=[*so_far.turns, last] if last else so_far.turns))

    async def _store(self, call: _Call, so_far: Transcript) -> None:
        async with call.lock:
            key = self._key + so_far.call.call_id.encode()
            turns = _with_ids(so_far.turns, key, {})
            if call.stored.isdisjoint(turn.id for turn in turns):  # the history may now begin at the last known turn
                turns = _with_ids(so_far.turns, key, call.latest)
            # Only what follows the last known turn is new: a host may have dropped or rewritten the start.
            new = turns[max((at + 1 for at, turn in enumerate(turns) if turn.id in call.stored), default=0) :]
            if new and await self._kept(replace(so_far, turns=new)):
                call.stored.update(turn.id for turn in new)
                if heard := [turn for turn in new if turn.speaker == "caller"][-1:]:
                    call.latest = {str(_with_ids(heard, key, {})[0].id): str(heard[0].id)}

    async def _kept(self, transcript: Transcript) -> bool:
        for attempt in range(ATTEMPTS):
            try:
                return await self._memory.keep_turns(transcript)
            except EarmarkError as error:
                passing = error.status >= 500 or error.status == 429
                if not passing or self._stopping.is_set() or attempt == ATTEMPTS - 1:
                    report = log.info if error.code in FINAL else log.error
                    report("Turns of call %r were not stored: %s", transcript.call.call_id, error)
                    break
            await self._pause(FIRST_RETRY_S * 2**attempt)
        return False

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)


def _with_ids(turns: list[Turn], key: bytes, known_as: dict[str, str]) -> list[Turn]:
    """The same in every request of a call. They are keyed, since an id outlives the redaction of its words.

    The caller's turn goes by its words and by those before it. The agent's goes by the turn that it answers, so that
    a reply is the same turn however much of it was spoken.
    """
    times = Counter[str]()
    named, before, answering = [], "", ""
    for turn in turns:
        sign = repr((before, turn.text)) if turn.speaker == "caller" else answering
        times[sign] += 1
        turn_id = hmac.digest(key, f"{times[sign]} {sign}".encode(), "sha256")[:12].hex()
        turn_id = known_as.get(turn_id, turn_id)
        named.append(turn.model_copy(update={"id": turn_id}))
        before, answering = turn.text, turn_id if turn.speaker == "caller" else answering
    return named
