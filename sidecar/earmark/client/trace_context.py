"""Tells the sidecar which of the host's spans is current."""

import sys


def trace_headers() -> dict[str, str]:
    """W3C Trace Context, and no baggage. A host that has not loaded OpenTelemetry has no span, and need not have it."""
    headers: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers
