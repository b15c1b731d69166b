"""Speaks to `factory mcp` by hand, so that one stray byte on its stdout fails a test."""

import itertools
import json
import subprocess
from contextlib import contextmanager

from tests.kit.project import DEADLINE_SECONDS, FACTORY


class Client:
    def __init__(self, process):
        self.process = process
        self._ids = itertools.count(1)
        self._replies = {}

    def write(self, line):
        print(line, file=self.process.stdin, flush=True)

    def notify(self, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def send(self, method, **params):
        number = next(self._ids)
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))
        return number

    def result(self, number):
        while number not in self._replies:
            message = json.loads(self.process.stdout.readline())
            assert message["jsonrpc"] == "2.0"
            self._replies[message.get("id")] = message
        return self._replies[number]["result"]

    def begin(self, tool, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def ok(self, tool, **arguments):
        while True:
            result = self.result(self.begin(tool, **arguments))
            assert not result.get("isError"), result
            if not (call := result["structuredContent"].get("still_running")):
                return result["structuredContent"]
            tool = "wait"
            arguments = {"call": call}

    def error(self, tool, **arguments):
        result = self.result(self.begin(tool, **arguments))
        assert result["isError"], result
        return result["content"][0]["text"]


@contextmanager
def serving(project, *args, cwd=None):
    errors = project.folder / "server-errors"
    with errors.open("w") as stderr:
        process = subprocess.Popen(
            [FACTORY, "mcp", *(args or ["--wait", str(DEADLINE_SECONDS)])],
            cwd=cwd or project.root,
            env=project.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )
    try:
        client = Client(process)
        who = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": who}
        client.result(client.send("initialize", **hello))
        client.notify("notifications/initialized")
        yield client
        rest, _ = process.communicate(timeout=DEADLINE_SECONDS)
        assert all(json.loads(line)["jsonrpc"] for line in rest.splitlines())
        assert "Traceback" not in errors.read_text(), errors.read_text()
    finally:
        process.kill()
        process.wait()
