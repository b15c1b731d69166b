"""The built-in agent against the scripted model, or against a host that sends given bytes."""

import json
import os
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from bandit_py.core.config.profile import Profile
from tests.harness.turn import run_turn
from tests.kit.dialects import chat_stream, messages_stream, responses_stream
from tests.kit.model_server import Server, serving

WIRES = {"messages": messages_stream, "chat": chat_stream, "responses": responses_stream}
KEY = "dummy-key-0123456789"
ENV = {"PATH": os.defpath, "HOUSE_PASS": KEY}
WRITE = {"tool": "write", "input": {"path": "hello.txt", "content": "hello\n"}}
RULES = {
    "edit": {"steps": [WRITE], "text": "Wrote it."},
    "hang": {"steps": [WRITE], "hang": True},
    "limit": {"status": 429, "headers": {"retry-after": 3600}},
    "auth": {"status": 401},
}


def profile(url, wire="chat", **keys):
    keys = {"model": "house/small", "key_env": "HOUSE_PASS"} | keys
    return Profile(name="house", protocol="api", command=url, wire=wire, **keys)


@contextmanager
def contract_agent(wire, behaviour, _workspace):
    rules = [{"match": "Do it.", **RULES[behaviour]}]
    with tempfile.TemporaryDirectory() as folder, serving(rules, Path(folder, "log")) as url:
        yield profile(url, wire), {"env": ENV}


def frames(wire, call=None, text=""):
    return [frame(event) for event in WIRES[wire]("small", call, text)]


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def stream(*pieces):
    return 200, {"content-type": "text/event-stream"}, "".join(pieces)


def says(text, wire="chat"):
    return stream(*frames(wire, text=text))


def calls(name, wire="chat", **arguments):
    return stream(*frames(wire, (name, arguments)))


def refuses(status, message, **headers):
    return status, headers, json.dumps({"error": {"message": message}})


class Canned(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.body = json.loads(content or "null")
        self.server.seen.append(self)
        answers = self.server.answers
        status, headers, text = answers[min(len(self.server.seen), len(answers)) - 1]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.do_POST()

    def log_message(self, *args):
        pass


@contextmanager
def hosting(*answers):
    """Sends each (status, headers, text) in turn, and the last from then on."""
    with Server(("127.0.0.1", 0), Canned) as server:
        server.answers = answers
        server.seen = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def converse(workspace, *answers, wire="chat", keys=None, sink=lambda update: None, **changes):
    """The turn's result, and the requests that it made."""
    with hosting(*answers) as host:
        own = profile(host.url, wire, **keys or {})
        return run_turn(own, workspace, sink, **{"env": ENV} | changes), host.seen


def outcomes(workspace, *steps, **changes):
    """What the model is told of each call, given as (name, arguments)."""
    answers = [calls(name, **arguments) for name, arguments in steps]
    result, seen = converse(workspace, *answers, says("Done."), **changes)
    assert result.fault is None
    return [entry["content"] for entry in seen[-1].body["messages"] if entry["role"] == "tool"]
