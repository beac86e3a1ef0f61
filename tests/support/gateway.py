"""A real `earmark gateway`, and a stand-in for whatever it or an example calls: an LLM, or a platform's API."""

import hmac
import json
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import openai

from support.sidecar import EARMARK, KEY, clean_environment
from support.socket_call import PATIENCE_S

SECRETS = {name: f"{name}-for-tests-".ljust(40, "x") for name in ("key", "vapi", "retell", "elevenlabs")}
BEARER = {"Authorization": f"Bearer {SECRETS['key']}"}


class GatewayProcess:
    """Every platform is on, and Retell's API and the LLM are both at `outside`."""

    def __init__(self, folder, sidecar_url, outside, api_key=KEY, **settings):
        self.log = folder / "gateway.log"
        settings = {
            "key": SECRETS["key"],
            "vapi_secret": SECRETS["vapi"],
            "retell_api_key": SECRETS["retell"],
            "elevenlabs_secret": SECRETS["elevenlabs"],
            "retell_url": outside,
            "llm_url": f"{outside}/v1",
            "llm_api_key": "the-llm's-own-key",
            "deadline_s": PATIENCE_S,
        } | settings
        variables = {f"EARMARK_GATEWAY__{name.upper()}": str(value) for name, value in settings.items()}
        variables |= {"EARMARK_API_KEY": api_key, "EARMARK_LOG_LEVEL": "debug", "EARMARK_LIMITS__BODY_MB": "1"}
        with self.log.open("ab") as log:
            command = [*EARMARK, "gateway", "--port", "0", "--url", sidecar_url]
            self.process = subprocess.Popen(command, env=clean_environment(**variables), stdout=log, stderr=log)

    def __enter__(self):
        while not (ready := re.search(r"Ready on (http://[\d.:]+)/", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.05)
        self.url = ready[1]
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE_S)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def openai(self, path="/v1"):
        return openai.OpenAI(base_url=self.url + path, api_key=SECRETS["key"], max_retries=0, timeout=PATIENCE_S)


def signed(platform, body, age_s=0, secret=None):
    """The headers that the platform would send with this body."""
    at, secret = time.time() - age_s, secret or SECRETS[platform]
    if platform == "retell":
        from retell.lib.webhook_auth import symmetric

        return {"X-Retell-Signature": symmetric["sign"](body, secret, int(at * 1000))}
    digest = hmac.digest(secret.encode(), f"{int(at)}.{body}".encode(), "sha256").hex()
    if platform == "vapi":
        return {"X-Timestamp": str(int(at)), "X-Signature": digest}
    return {"ElevenLabs-Signature": f"t={int(at)},v0={digest}"}


def send(gateway, platform, payload, query="", **signing):
    body = payload if isinstance(payload, str) else json.dumps(payload)
    return gateway.http.post(f"/{platform}{query}", content=body, headers=signed(platform, body, **signing))


def event(delta, finish_reason=None):
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Outside(ThreadingHTTPServer):
    """`answer` is given the request's handler. Unless a test sets it, an LLM says "Noted." and an API makes "made"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.answer = [], None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(Received(self.command, self.path, dict(self.headers), body))
        with suppress(ConnectionError):
            (self.server.answer or _Handler.as_usual)(self)

    do_PATCH = do_POST

    def begin(self, status=200, kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def as_usual(self):
        self.begin()
        said = {"index": 0, "message": {"role": "assistant", "content": "Noted."}, "finish_reason": "stop"}
        made = dict.fromkeys(("id", "llm_id", "agent_id", "secret_id"), "made") | {"provider": "vapi"}
        self.wfile.write(json.dumps({"choices": [said]} if "completions" in self.path else made).encode())

    def log_message(self, *_):
        pass
