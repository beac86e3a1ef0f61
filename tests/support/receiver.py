"""A real webhook receiver on loopback, which takes only what the `standardwebhooks` library verifies.

As a program, it takes a port, a secret and a file, to which it adds each event before it answers.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from standardwebhooks import Webhook, WebhookVerificationError


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body, receiver = self.rfile.read(int(self.headers["content-length"])), self.server
        receiver.has_secret.wait()
        status, headers = receiver.answer
        receiver.requests.append((dict(self.headers), body))
        try:
            event = Webhook(receiver.secret).verify(body, dict(self.headers))
        except WebhookVerificationError:
            status = 401
        if status == 204:
            receiver.keep(event)
        self.send_response(status)
        for name, value in {"content-length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}/earmark"
        self.answer = (204, {})
        self.requests, self.events = [], []
        self.keep = self.events.append
        self.has_secret = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def trust(self, secret):
        self.secret = secret
        self.has_secret.set()


if __name__ == "__main__":
    port, secret, path = sys.argv[1:]
    with Path(path).open("a", buffering=1) as file:
        receiver = Receiver(int(port))
        receiver.keep = lambda event: file.write(json.dumps(event) + "\n")
        receiver.trust(secret)
        receiver.serve_forever()
