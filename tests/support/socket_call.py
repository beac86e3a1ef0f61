"""A live call over a bare WebSocket, so that tests see exactly what is on the wire."""

import json
from contextlib import contextmanager
from urllib.parse import urljoin

from websockets.sync.client import connect

PATIENCE_S = 120


class SocketCall:
    def __init__(self, socket):
        self.socket = socket
        self.events = []

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def send_audio(self, samples, chunk_bytes=16_000):
        data = samples.tobytes()
        for at in range(0, len(data), chunk_bytes):
            self.socket.send(data[at : at + chunk_bytes])

    def next(self, kind, **fields):
        while True:
            self.events.append(event := json.loads(self.socket.recv(PATIENCE_S)))
            if event["type"] == kind and fields.items() <= event.items():
                return event

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def say(self, text, **fields):
        """One caller's turn by the host's transcript. Gives its primer, once the turn is durable."""
        self.send("transcript", speaker="caller", text=text, final=True, **fields)
        primer = self.next("primer", heard=text)
        self.next("turn", text=text)
        return primer

    def end(self, **fields):
        self.send("end", **fields)
        self.next("closed")


@contextmanager
def open_socket(sidecar, route="live", key=None, max_queue=None, **options):
    url = urljoin(f"{sidecar.url.replace('http', 'ws')}/v1/", route)
    headers = {"Authorization": f"Bearer {key or sidecar.key}"}
    with connect(
        url, additional_headers=headers, proxy=None, max_queue=max_queue, ping_interval=None, **options
    ) as socket:
        yield SocketCall(socket)


@contextmanager
def live_call(sidecar, key=None, **start):
    with open_socket(sidecar, key=key) as call:
        call.send("start", **start)
        call.ready = call.next("ready")
        yield call


def pcm_format(rate):
    return {"encoding": "pcm_s16le", "sample_rate": rate}


def said(*texts):
    """Turns for `remember`. "A: " marks the agent."""
    return [{"speaker": "agent" if t.startswith("A: ") else "caller", "text": t.removeprefix("A: ")} for t in texts]


def stored_texts(client, caller):
    return [turn.text for call in client.inspect(caller).calls for turn in call.turns]
