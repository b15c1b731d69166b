"""A harness-remote bridge, after its source at 0.1.7. Its agent is a function of the session."""

import base64
import queue
import subprocess
import threading
import uuid
from contextlib import suppress
from pathlib import Path

from tests.kit.hosting import StandIn

LOGIN = "factory:dummy-password-for-the-bridge"


def obedient(script, reply="Wrote it."):
    def agent(session):
        session.say("Let me see.")
        session.shell(script)
        session.say(reply)

    return agent


class Session:
    def __init__(self, host, folder):
        self.host, self.folder, self.id = host, Path(folder), uuid.uuid4().hex
        self.messages, self.is_busy, self.aborted = [], False, threading.Event()

    def shell(self, command):
        state = {"status": "running", "input": {"command": command}}
        self.add({"type": "tool", "tool": "bash", "callID": uuid.uuid4().hex, "state": state})
        subprocess.run(["sh", "-ec", command], cwd=self.folder, check=True)
        state["status"] = "completed"
        self.emit("message.updated")

    def say(self, text):
        parts = self.messages[-1]["parts"]
        before = parts.pop()["text"] if parts and parts[-1]["type"] == "text" else ""
        self.add({"type": "text", "text": before + text})

    def add(self, part):
        self.messages[-1]["parts"].append(part)
        self.emit("message.updated")

    def emit(self, kind, **fields):
        for feed in self.host.feeds:
            feed.put({"type": kind, "sessionId": self.id, **fields})

    def start(self, body):
        self.prompt, self.is_busy = body["parts"][0]["text"], True
        self.messages.append({"info": {"role": "user"}, "parts": body["parts"]})
        self.messages.append({"info": {"role": "assistant"}, "parts": []})
        threading.Thread(target=self.run, daemon=True).start()

    def run(self):
        try:
            self.host.agent(self)
        except Exception as error:
            self.messages[-1]["info"]["error"] = {"name": "HarnessTurnError", "message": str(error)}
            self.emit("session.error", message=str(error))
        self.is_busy = False
        self.emit("session.updated")


class BridgeHost(StandIn):
    def __init__(self, agent, mishaps=None):
        super().__init__(mishaps)
        self.agent, self.sessions, self.feeds = agent, {}, []

    def answer(self, call):
        if call.headers["authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            return call.send(401)
        if call.line == "GET /v1/events":
            return self.feed(call)
        found = self.look_up(call)
        return call.send(404, {"error": "Not found"}) if found is None else call.send(200, found)

    def look_up(self, call):
        match call.route:
            case ["GET", "v1", "health"]:
                return {"healthy": True, "version": "1.0"}
            case ["GET", "v1", "capabilities"]:
                return {"abort": True, "models": True, "diff": False}
            case ["GET", "config", "providers"]:
                return {"providers": [], "default": {"scripted": "scripted"}}
            case ["GET", "file"]:
                return [{"name": path.name} for path in Path(call.query["path"]).iterdir()]
            case ["POST", "session"]:
                session = Session(self, call.query["directory"])
                self.sessions[session.id] = session
                return {"id": session.id, "status": "idle"}
            case ["GET", "session", "status"]:
                sessions = list(self.sessions.values())
                return {one.id: {"type": "busy" if one.is_busy else "idle"} for one in sessions}
            case [method, "session", name, *action] if name in self.sessions:
                session = self.sessions[name]
                if action == ["prompt_async"]:
                    session.start(call.body)
                elif action == ["abort"]:
                    session.aborted.set()
                elif method == "DELETE":
                    del self.sessions[name]
                return session.messages if action == ["message"] else True
        return None

    def feed(self, call):
        self.feeds.append(events := queue.SimpleQueue())
        call.open_stream()
        while not self.closing.is_set():
            with suppress(queue.Empty):
                call.send_event(events.get(timeout=0.1))
