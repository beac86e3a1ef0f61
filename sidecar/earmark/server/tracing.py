"""Joins each request and socket under `/v1` to the host's trace.

The provider is not the global one. With that, FastAPI would add spans of its own, which hold URLs as they were sent.
"""

import os
from importlib.metadata import version

from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import HttpUrl
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.engine.live.telemetry.spans import TRACER

EXPORT_S = 2  # so that a collector that is down does not hold up a shutdown


def tracer_for(url: HttpUrl) -> trace.Tracer:
    """What is left is sent as the process exits."""
    endpoint = str(url) + ("v1/traces" if url.path == "/" and not url.query else "")
    service = {"service.name": os.environ.get("OTEL_SERVICE_NAME") or "earmark", "service.version": version("earmark")}
    provider = TracerProvider(resource=Resource.create(service))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, timeout=EXPORT_S)))
    return provider.get_tracer("earmark")


class Tracing:
    def __init__(self, app: ASGIApp, tracer: trace.Tracer) -> None:
        self._app = app
        self._tracer = tracer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)
        TRACER.set(self._tracer)
        attached = context.attach(TraceContextTextMapPropagator().extract(Headers(scope=scope)))
        try:
            await (self._in_span if scope["type"] == "http" else self._app)(scope, receive, send)
        finally:
            context.detach(attached)

    async def _in_span(self, scope: Scope, receive: Receive, send: Send) -> None:
        """An exception is not recorded, since its message may quote a caller."""
        span, status = self._tracer.start_span("HTTP", kind=trace.SpanKind.SERVER), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with trace.use_span(span, record_exception=False, set_status_on_exception=False):
                await self._app(scope, receive, noting_status)
        finally:
            if route := scope.get("route"):  # as we wrote it, and not the path that was sent
                span.update_name(f"{scope['method']} {route.path}")
                span.set_attributes({"http.request.method": scope["method"], "http.route": route.path})
            span.set_attribute("http.response.status_code", status)
            span.set_status(trace.StatusCode.ERROR if status >= 500 else trace.StatusCode.UNSET)
            span.end()
