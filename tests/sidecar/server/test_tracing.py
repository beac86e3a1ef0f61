"""A real sidecar's spans, as an OTLP collector on loopback gets them. The caller is invented."""

import signal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import use_span

from support.livekit_common import PHARMACY, QUESTION
from support.sidecar import SidecarProcess
from support.socket_call import live_call, pcm_format, said
from support.speech import clip, silence

CALLER, CALL_ID = "marguerite", "call-to-2025550143"


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/v1/traces"
        self.server.bodies.append(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The host's spans by name, the sidecar's spans, and the bytes that they came in."""
    tracer, hosts = TracerProvider().get_tracer("host"), {}

    def span(name):
        hosts[name] = tracer.start_span(name)
        return use_span(hosts[name])

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        collector.bodies = []
        Thread(target=collector.serve_forever, daemon=True).start()
        url, folder = f"http://127.0.0.1:{collector.server_port}", tmp_path_factory.mktemp("traced")
        with SidecarProcess(folder, speech=True, EARMARK_TRACING__URL=url) as sidecar, sidecar.client() as client:
            with span("verb"):
                client.remember(CALLER, said(PHARMACY))
            with span("typed"), client.live(caller=CALLER, call_id=CALL_ID, deadline_s=60) as call:
                next(call.events())
                call.transcript("caller", QUESTION)
                with span("reply"):
                    assert "Juniper" in call.get_primer()
                assert call.end(timeout_s=60)
            with span("spoken"), client.live(caller=CALLER, audio=pcm_format(16_000)) as call:
                call.send_audio(clip("which-pharmacy", 16_000).tobytes() + silence(1.5, 16_000).tobytes())
                assert call.end(timeout_s=120)
            odd = {"traceparent": "nonsense", "Authorization": f"Bearer {sidecar.key}"}
            assert httpx.post(f"{sidecar.url}/v1/{CALLER}?q={CALLER}", headers=odd, trust_env=False).status_code == 404
            sidecar.process.send_signal(signal.SIGTERM)  # which sends what is left
            assert sidecar.process.wait(120) == 0
        collector.shutdown()
    batches = [
        batch for body in collector.bodies for batch in ExportTraceServiceRequest.FromString(body).resource_spans
    ]
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    return {name: span.get_span_context() for name, span in hosts.items()}, spans, b"".join(collector.bodies)


def under(span_id, spans):
    span_id = span_id if isinstance(span_id, bytes) else span_id.to_bytes(8)
    return sorted((span for span in spans if span.parent_span_id == span_id), key=lambda s: s.start_time_unix_nano)


def test_opentelemetry_spans_of_a_verb_and_a_primer_join_the_hosts(traced):
    hosts, spans, _ = traced
    for host, name in (("verb", "POST /v1/remember"), ("reply", "earmark.get_primer")):
        (span,) = under(hosts[host].span_id, spans)
        assert (span.name, int.from_bytes(span.trace_id)) == (name, hosts[host].trace_id)


@pytest.mark.parametrize(
    ("host", "stages"),
    [("typed", ["search", "store"]), ("spoken", ["listening", "speech_tail", "anticipation", "search", "store"])],
)
def test_opentelemetry_gets_a_span_for_each_stage_of_a_turn(traced, host, stages):
    hosts, spans, _ = traced
    (turn,) = under(hosts[host].span_id, spans)
    assert turn.name == "earmark.turn"
    assert {a.key: a.value.int_value for a in turn.attributes}["earmark.primer.memories"] >= 1
    assert [span.name for span in under(turn.span_id, spans)] == [f"earmark.{stage}" for stage in stages]


def test_opentelemetry_gets_nothing_that_a_caller_said_or_is_called(traced):
    sent = traced[2].lower()
    assert b"earmark.turn" in sent
    assert [word for word in ("pharmacy", "juniper", CALLER, CALL_ID) if word.encode() in sent] == []


def test_opentelemetry_is_off_unless_configured(sidecar, caller):
    with live_call(sidecar, caller=caller) as call:
        assert call.ready["traced"] is False
