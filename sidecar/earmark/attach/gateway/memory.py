"""The sidecar, as the gateway needs it: reads that fail open, and writes that say what became of them."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from earmark.client.clients import AsyncClient
from earmark.errors import EarmarkError
from earmark.settings import Gateway
from earmark.wire.base import LONGEST_TEXT
from earmark.wire.calls import AskPrimer, CallOwner, CallPrimer, HostedCall
from earmark.wire.verbs import Remembered, Turn

log = logging.getLogger("earmark.gateway")
OPENING_S = 2.0  # the phone is still ringing, and Vapi, the least patient, waits 7.5 s
# The sidecar's last word on a call. After any other refusal it is worth sending again.
FINAL = ("call_forgotten", "call_conflict", "call_in_progress")


@dataclass(frozen=True, slots=True)
class Transcript:
    call: HostedCall
    turns: list[Turn]
    started_at: datetime | None = None
    agent: str | None = None
    language: str | None = None


class SidecarLink(AsyncClient):
    def __init__(self, settings: Gateway, **client_options: Any) -> None:
        super().__init__(**client_options)
        self._settings = settings

    async def opening(self, call_id: str | None, phone: str | None) -> str:
        """Given the call's id, a trusted number becomes its caller, so later requests need only the id."""
        call = HostedCall(call_id=call_id or uuid4().hex, phone=phone)
        asking = self._post("calls/identify" if call_id else "calls/primer", call, CallPrimer)
        return (await _in_time(asking, OPENING_S) or CallPrimer()).primer

    async def primer(self, call: HostedCall, heard: str, *, with_opening: bool = False) -> CallPrimer | None:
        """None if the sidecar is down, late or unwilling."""
        request = AskPrimer(**dict(call), text=heard[-LONGEST_TEXT:], with_opening=with_opening)
        return await _in_time(self._post("calls/primer", request, CallPrimer), self._settings.deadline_s)

    async def keep_finished(self, transcript: Transcript) -> dict[str, object]:
        """The answer to a platform's report. If it raises, the platform should send that again."""
        try:
            reason = await self._why_not_kept(transcript)
        except EarmarkError as error:
            if error.code not in FINAL:
                log.error("Call %r was not stored: %s", transcript.call.call_id, error)
                raise EarmarkError("not_stored", "The call was not stored. Send it again.", 503) from None
            reason = error.code
        log.info("Call %r has ended: %s.", transcript.call.call_id, f"not stored ({reason})" if reason else "stored")
        return {"stored": reason is None, "reason": reason}

    async def keep_turns(self, transcript: Transcript) -> bool:
        """Of a call that goes on. False while nobody is verified."""
        caller = (await self._post("calls/identify", transcript.call, CallPrimer)).caller
        if caller:
            await self._remember(caller, transcript)
        return caller is not None

    async def _why_not_kept(self, transcript: Transcript) -> str | None:
        if not transcript.turns:
            return "no_turns"
        owner = await self._post("calls/owner", transcript.call, CallOwner)
        if owner.caller is None:
            return "unverified"
        if owner.turns:  # from an earlier report or from the proxy, whose turns may be cut differently
            return "duplicate"
        audit = (await self._remember(owner.caller, transcript)).audit
        return None if any(turn.stored for turn in audit) else audit[0].reason

    async def _remember(self, caller: str, transcript: Transcript) -> Remembered:
        return await self.remember(
            caller,
            transcript.turns,
            call_id=transcript.call.call_id,
            started_at=(transcript.started_at or datetime.now(UTC)).astimezone(self._settings.timezone),
            agent=transcript.agent,
            language=transcript.language,
        )


async def _in_time(asking: Awaitable[CallPrimer], deadline_s: float) -> CallPrimer | None:
    try:
        return await asyncio.wait_for(asking, deadline_s)
    except TimeoutError:
        log.warning("No memory for now: the sidecar took over %g s.", deadline_s)
    except EarmarkError as error:
        if error.code == "call_forgotten":
            return CallPrimer()
        log.warning("No memory for now: %s", error)
    except Exception:
        log.exception("No memory for now.")
    return None
