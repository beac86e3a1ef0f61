"""The five verbs and live calls, from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self, Unpack
from uuid import uuid4

from earmark.client.connection import Address, Model, checked, refusal, unreachable
from earmark.client.on_first_use import OnFirstUse

if TYPE_CHECKING:
    from pathlib import Path

    import httpx
    from pydantic import BaseModel

    from earmark.client import blocking_call, live_call
    from earmark.client.blocking_call import LiveCall
    from earmark.client.live_call import AsyncLiveCall
    from earmark.client.options import (
        ConsentOptions,
        FeedbackOptions,
        ForgetOptions,
        LiveOptions,
        MatterOptions,
        RecallOptions,
        RememberOptions,
        Turns,
        When,
    )
    from earmark.wire import admin, base, calls, feed, inspection, keys, live, matters, verbs
    from earmark.wire import consent as switches
    from earmark.wire import feedback as opinions
    from earmark.wire.base import Outcome
else:
    httpx = OnFirstUse("httpx")
    blocking_call = OnFirstUse("earmark.client.blocking_call")
    live_call = OnFirstUse("earmark.client.live_call")
    admin = OnFirstUse("earmark.wire.admin")
    base = OnFirstUse("earmark.wire.base")
    calls = OnFirstUse("earmark.wire.calls")
    feed = OnFirstUse("earmark.wire.feed")
    inspection = OnFirstUse("earmark.wire.inspection")
    keys = OnFirstUse("earmark.wire.keys")
    live = OnFirstUse("earmark.wire.live")
    matters = OnFirstUse("earmark.wire.matters")
    opinions = OnFirstUse("earmark.wire.feedback")
    switches = OnFirstUse("earmark.wire.consent")
    verbs = OnFirstUse("earmark.wire.verbs")

DEADLINE_S = 0.2


class _ClientBase:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        data_dir: str | Path | None = None,
        timeout_s: float = 120,
        ca_file: str | Path | None = None,
    ) -> None:
        """Without `url` and `api_key`: EARMARK_URL and EARMARK_API_KEY, else what the data folder says."""
        self._address = Address(url, api_key, data_dir, ca_file)
        self._http_options: dict[str, Any] = {"timeout": timeout_s, "trust_env": False}

    def _request(self, route: str, body: BaseModel) -> dict[str, Any]:
        content = body.model_dump_json(exclude_unset=True)
        return {"url": self._address.route(route), "headers": self._address.headers(), "content": content}

    @staticmethod
    def _reply(response: httpx.Response, shape: type[Model]) -> Model:
        if not response.is_success:
            raise refusal(response.status_code, response.content)
        return shape.model_validate_json(response.content)

    def _live(self, deadline_s: float, options: LiveOptions) -> AsyncLiveCall:
        start = checked(live.Start, **{**options, "call_id": options.get("call_id") or uuid4().hex})
        return live_call.AsyncLiveCall(self._address, start, deadline_s)

    def _follow(self, call_id: str, deadline_s: float, wait_s: float) -> AsyncLiveCall:
        return live_call.AsyncFollowedCall(
            self._address, checked(live.Follow, call_id=call_id, wait_s=wait_s), deadline_s
        )


class Client(_ClientBase):
    """Every method raises `EarmarkError` when the sidecar refuses or can't be reached."""

    _http: httpx.Client | None = None  # made on first use: loading its certificates takes tens of milliseconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._http:
            self._http.close()

    def remember(self, caller: str, turns: Turns, **options: Unpack[RememberOptions]) -> verbs.Remembered:
        return self._post("remember", checked(verbs.Remember, caller=caller, turns=turns, **options), verbs.Remembered)

    def recall(self, caller: str, query: str, **options: Unpack[RecallOptions]) -> verbs.Recollection:
        return self._post("recall", checked(verbs.Recall, caller=caller, query=query, **options), verbs.Recollection)

    def inspect(self, caller: str, *, at: When = None) -> inspection.Inspection:
        return self._post("inspect", checked(verbs.Inspect, caller=caller, at=at), inspection.Inspection)

    def forget(self, caller: str, **options: Unpack[ForgetOptions]) -> verbs.Forgotten:
        return self._post("forget", checked(verbs.Forget, caller=caller, **options), verbs.Forgotten)

    def sleep(self, caller: str | None = None, *, at: When = None) -> verbs.SleepReport:
        return self._post("sleep", checked(verbs.Sleep, caller=caller, at=at), verbs.SleepReport)

    def feedback(self, caller: str, outcome: Outcome, **options: Unpack[FeedbackOptions]) -> opinions.FeedbackReceipt:
        return self._post(
            "feedback", checked(opinions.Feedback, caller=caller, outcome=outcome, **options), opinions.FeedbackReceipt
        )

    def consent(self, caller: str | None = None, **options: Unpack[ConsentOptions]) -> switches.ConsentState:
        return self._post("consent", checked(switches.SetConsent, caller=caller, **options), switches.ConsentState)

    def profile(self, caller: str, *, max_tokens: int | None = None, at: When = None) -> matters.Profile:
        body = checked(matters.AskProfile, caller=caller, max_tokens=max_tokens, at=at)
        return self._post("profile", body, matters.Profile)

    def identify(self, call_id: str, caller: str) -> calls.CallPrimer:
        """For a call with no live socket, as on a hosted platform: you have verified who this is."""
        return self._post("calls/identify", checked(calls.HostedCall, call_id=call_id, caller=caller), calls.CallPrimer)

    def summary(self, caller: str, call_id: str) -> matters.Summary:
        return self._post("summary", checked(matters.AskSummary, caller=caller, call_id=call_id), matters.Summary)

    def create_matter(self, caller: str, kind: str, **fields: Unpack[MatterOptions]) -> inspection.Matter:
        body = checked(matters.CreateMatter, caller=caller, kind=kind, **fields)
        return self._post("matters/create", body, inspection.Matter)

    def amend_matter(self, caller: str, matter_id: str, **fields: Unpack[MatterOptions]) -> inspection.Matter:
        body = checked(matters.AmendMatter, caller=caller, matter_id=matter_id, **fields)
        return self._post("matters/amend", body, inspection.Matter)

    def close_promise(self, caller: str, promise_id: str) -> inspection.Promise:
        body = checked(matters.ClosePromise, caller=caller, promise_id=promise_id)
        return self._post("promises/close", body, inspection.Promise)

    def changes(self, after: str | None = None, *, limit: int = 100) -> feed.Changes:
        return self._post("changes", checked(feed.ReadChanges, after=after, limit=limit), feed.Changes)

    def export(self, caller: str) -> admin.Export:
        return self._post("admin/export", checked(admin.ChosenCaller, caller=caller), admin.Export)

    def live(self, *, deadline_s: float = DEADLINE_S, **options: Unpack[LiveOptions]) -> LiveCall:
        return blocking_call.LiveCall(self._live(deadline_s, options))

    def follow(self, call_id: str, *, deadline_s: float = DEADLINE_S, wait_s: float = 10) -> LiveCall:
        return blocking_call.LiveCall(self._follow(call_id, deadline_s, wait_s))

    def create_key(self, tenant: str | None = None, scope: str = "agent") -> keys.NewKey:
        return self._post("keys/create", checked(keys.CreateKey, tenant=tenant, scope=scope), keys.NewKey)

    def list_keys(self) -> keys.Keys:
        return self._post("keys/list", base.Sent(), keys.Keys)

    def rotate_key(self, key_id: str) -> keys.NewKey:
        return self._post("keys/rotate", checked(keys.ChosenKey, id=key_id), keys.NewKey)

    def revoke_key(self, key_id: str) -> keys.Key:
        return self._post("keys/revoke", checked(keys.ChosenKey, id=key_id), keys.Key)

    def _post(self, route: str, body: BaseModel, shape: type[Model]) -> Model:
        self._http = self._http or httpx.Client(**self._http_options, verify=self._address.tls())
        request = self._request(route, body)
        try:
            return self._reply(self._http.post(**request), shape)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise unreachable(request["url"], error) from error


class AsyncClient(_ClientBase):
    """`Client`'s verbs and calls, for asyncio."""

    _http: httpx.AsyncClient | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def remember(self, caller: str, turns: Turns, **options: Unpack[RememberOptions]) -> verbs.Remembered:
        body = checked(verbs.Remember, caller=caller, turns=turns, **options)
        return await self._post("remember", body, verbs.Remembered)

    async def recall(self, caller: str, query: str, **options: Unpack[RecallOptions]) -> verbs.Recollection:
        body = checked(verbs.Recall, caller=caller, query=query, **options)
        return await self._post("recall", body, verbs.Recollection)

    async def inspect(self, caller: str, *, at: When = None) -> inspection.Inspection:
        return await self._post("inspect", checked(verbs.Inspect, caller=caller, at=at), inspection.Inspection)

    async def forget(self, caller: str, **options: Unpack[ForgetOptions]) -> verbs.Forgotten:
        return await self._post("forget", checked(verbs.Forget, caller=caller, **options), verbs.Forgotten)

    async def sleep(self, caller: str | None = None, *, at: When = None) -> verbs.SleepReport:
        return await self._post("sleep", checked(verbs.Sleep, caller=caller, at=at), verbs.SleepReport)

    async def feedback(
        self, caller: str, outcome: Outcome, **options: Unpack[FeedbackOptions]
    ) -> opinions.FeedbackReceipt:
        body = checked(opinions.Feedback, caller=caller, outcome=outcome, **options)
        return await self._post("feedback", body, opinions.FeedbackReceipt)

    async def consent(self, caller: str | None = None, **options: Unpack[ConsentOptions]) -> switches.ConsentState:
        return await self._post(
            "consent", checked(switches.SetConsent, caller=caller, **options), switches.ConsentState
        )

    async def profile(self, caller: str, *, max_tokens: int | None = None, at: When = None) -> matters.Profile:
        body = checked(matters.AskProfile, caller=caller, max_tokens=max_tokens, at=at)
        return await self._post("profile", body, matters.Profile)

    async def identify(self, call_id: str, caller: str) -> calls.CallPrimer:
        body = checked(calls.HostedCall, call_id=call_id, caller=caller)
        return await self._post("calls/identify", body, calls.CallPrimer)

    async def summary(self, caller: str, call_id: str) -> matters.Summary:
        return await self._post("summary", checked(matters.AskSummary, caller=caller, call_id=call_id), matters.Summary)

    async def create_matter(self, caller: str, kind: str, **fields: Unpack[MatterOptions]) -> inspection.Matter:
        body = checked(matters.CreateMatter, caller=caller, kind=kind, **fields)
        return await self._post("matters/create", body, inspection.Matter)

    async def amend_matter(self, caller: str, matter_id: str, **fields: Unpack[MatterOptions]) -> inspection.Matter:
        body = checked(matters.AmendMatter, caller=caller, matter_id=matter_id, **fields)
        return await self._post("matters/amend", body, inspection.Matter)

    async def close_promise(self, caller: str, promise_id: str) -> inspection.Promise:
        body = checked(matters.ClosePromise, caller=caller, promise_id=promise_id)
        return await self._post("promises/close", body, inspection.Promise)

    async def changes(self, after: str | None = None, *, limit: int = 100) -> feed.Changes:
        return await self._post("changes", checked(feed.ReadChanges, after=after, limit=limit), feed.Changes)

    async def export(self, caller: str) -> admin.Export:
        return await self._post("admin/export", checked(admin.ChosenCaller, caller=caller), admin.Export)

    def live(self, *, deadline_s: float = DEADLINE_S, **options: Unpack[LiveOptions]) -> AsyncLiveCall:
        """A call to open with `async with`, or with `open` and `end`."""
        return self._live(deadline_s, options)

    def follow(self, call_id: str, *, deadline_s: float = DEADLINE_S, wait_s: float = 10) -> AsyncLiveCall:
        """A call that a bridge or a room listener started. The sidecar waits up to `wait_s` for it to begin."""
        return self._follow(call_id, deadline_s, wait_s)

    async def _post(self, route: str, body: BaseModel, shape: type[Model]) -> Model:
        self._http = self._http or httpx.AsyncClient(**self._http_options, verify=self._address.tls())
        request = self._request(route, body)
        try:
            return self._reply(await self._http.post(**request), shape)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise unreachable(request["url"], error) from error
