"""What the LLM proxy adds to the first token, for a caller with a long history. Run it on a quiet machine."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np

from evals.timing.recall import KEY, PEOPLE, THINGS, fill, server

HISTORY, CALLS, PAUSE_S, TARGET_MS = 1000, 10, 0.3, 30
PROXY_KEY = "b" * 32


class InstantLlm(BaseHTTPRequestHandler):
    """It answers at once, with whether it was given a primer."""

    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        primed = b"<memory>" in self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b'data: {"choices": [{"delta": {"content": "%r"}, "finish_reason": "stop"}]}\n\n' % primed)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def gateway(sidecar_url: str, llm_url: str) -> Iterator[str]:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("EARMARK_")}
    variables |= {"EARMARK_API_KEY": KEY, "EARMARK_GATEWAY__KEY": PROXY_KEY, "EARMARK_GATEWAY__LLM_URL": llm_url}
    command = [sys.executable, "-m", "earmark", "gateway", "--port", "0", "--url", sidecar_url]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            yield (re.search(r"Ready on (\S+)", line) or sys.exit(line))[1]
        finally:
            process.kill()


def first_token(http: httpx.Client, url: str, request: dict[str, object]) -> tuple[float, bool]:
    began = time.perf_counter()
    with http.stream("POST", url, json=request) as reply:
        lines = reply.raise_for_status().iter_lines()
        primed, took_ms = "True" in next(lines), (time.perf_counter() - began) * 1000
        list(lines)
    return took_ms, primed


def run() -> None:
    llm, added, primers = ThreadingHTTPServer(("127.0.0.1", 0), InstantLlm), [], 0
    threading.Thread(target=llm.serve_forever, daemon=True).start()
    direct = f"http://127.0.0.1:{llm.server_port}/v1/chat/completions"
    with (
        server() as sidecar,
        gateway(str(sidecar.base_url), direct) as proxied,
        httpx.Client(headers={"Authorization": f"Bearer {PROXY_KEY}"}, trust_env=False) as http,
    ):
        fill(sidecar, HISTORY)
        for call in range(CALLS):
            messages, named = [], {"call_id": f"proxied-{call}", "caller": str(HISTORY)}
            for person, thing in zip(PEOPLE, np.roll(THINGS, call), strict=True):
                messages.append({"role": "user", "content": f"What did {person} do with the {thing}?"})
                request = {"messages": messages, "stream": True, "earmark": named}
                without_ms, _ = first_token(http, direct, request)
                with_ms, primed = first_token(http, proxied, request)
                added.append(with_ms - without_ms)
                primers += primed
                messages.append({"role": "assistant", "content": "Let me look."})
                time.sleep(PAUSE_S)
    p50, p95 = np.percentile(added, [50, 95])
    print(f"added p50 {p50:.1f} ms, p95 {p95:.1f} ms; {primers} of {len(added)} turns had a primer")
    sys.exit(bool(p95 > TARGET_MS or not primers))


if __name__ == "__main__":
    run()
