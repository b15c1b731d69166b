"""What the stand-ins for agent hosts share: a server on loopback that notes its requests."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.kit.model_server import Server


class StandIn:
    """`mishaps` maps the start of "METHOD /path" to answers that come before the true one.

    Each is the arguments of `Call.send`, or a function of the call.
    """

    def __init__(self, mishaps=None):
        self.mishaps, self.calls, self.closing = mishaps or {}, [], threading.Event()

    @contextmanager
    def serving(self):
        with Server(("127.0.0.1", 0), Call) as server:
            server.host, self.url = self, f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                self.closing.set()
                server.shutdown()

    def asked(self, start):
        return [call for call in self.calls if call.line.startswith(start)]

    def take(self, call):
        self.calls.append(call)
        for start, answers in self.mishaps.items():
            if call.line.startswith(start) and answers:
                mishap = answers.pop(0)
                return mishap(call) if callable(mishap) else call.send(*mishap)
        return self.answer(call)


class Call(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.line, self.query = f"{self.command} {address.path}", dict(parse_qsl(address.query))
        self.route = [self.command, *address.path.split("/")[1:]]
        self.content = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.host.take(self)

    do_POST = do_DELETE = do_GET  # noqa: N815

    @property
    def body(self):
        return json.loads(self.content)

    def send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"content-type": "application/json"} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def open_stream(self):
        self.send(200, b": connected\n\n", {"content-type": "text/event-stream"})

    def send_event(self, event):
        self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass
