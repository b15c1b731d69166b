"""A UHP host, after the specification of 2026-08-11. Its agent is a function of the task."""

import base64
import email
import json
import os
import re
import subprocess
import threading
import uuid

from tests.kit.hosting import StandIn

KEY = "dummy-key-for-the-uhp-host"
VERSION = "2026-08-11"
FEATURES = ("streaming", "sessions", "cancellation", "files_input", "files_output", "idempotency")
USAGE = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120, "cache_read_tokens": 7}


def refusal(status, code, message="Refused.", headers=None):
    kinds = {401: "authentication_error", 429: "rate_limit_error", 503: "server_error"}
    kind = kinds.get(status, "invalid_request_error")
    error = {"type": kind, "code": code, "message": message, "param": None, "detail": None}
    return status, {"error": error}, {"uhp-version": VERSION} | (headers or {})


def obedient(script, reply="Wrote it."):
    """Runs the commands that the prompt gives, with `script` after the first."""

    def agent(task):
        task.unpack()
        task.shell(f"cd project && {script}")
        task.hand_back()
        task.say(reply)

    return agent


class Task:
    def __init__(self, prompt, folder, body):
        self.prompt, self.folder, self.events = prompt, folder, []
        self.cancelled, self.changed = threading.Event(), threading.Condition()
        self.response = {
            "id": f"resp_{uuid.uuid4().hex}",
            "object": "response",
            "created_at": 1,
            "status": "in_progress",
            "error": None,
            "output": [],
            "usage": None,
            "store": True,
            "model": body.get("model", "scripted"),
            "previous_response_id": body.get("previous_response_id"),
            "metadata": {"session_id": folder.name},
        }
        self.ending = {"status": "completed"}
        self.emit("response.created", response=self.response)

    def unpack(self):
        self.shell(re.search(r"(?m)^    (tar .*)", self.prompt)[1])

    def hand_back(self):
        if asked := re.search(r"\n    (sh .*)\Z", self.prompt):
            self.shell(asked[1])

    def shell(self, command):
        call, arguments = uuid.uuid4().hex, json.dumps({"command": command})
        self.add("function_call", call_id=call, name="Bash", arguments=arguments)
        options = {"cwd": self.folder, "env": {"PATH": os.environ["PATH"]}, "capture_output": True}
        done = subprocess.run(["sh", "-ec", command], **options)
        assert done.returncode == 0, done.stderr
        self.add("function_call_output", call_id=call, output=done.stdout.decode(errors="replace"))

    def say(self, text):
        part = {"type": "output_text", "text": text, "annotations": []}
        self.add("message", text, role="assistant", content=[part])

    def add(self, kind, text="", **fields):
        item = {"id": uuid.uuid4().hex, "type": kind, "status": "completed", **fields}
        place = {"output_index": len(self.response["output"])}
        self.emit("response.output_item.added", item=item, **place)
        for start in range(0, len(text), 5):
            self.emit("response.output_text.delta", delta=text[start : start + 5], **place)
        self.response["output"].append(item)
        self.emit("response.output_item.done", item=item, **place)

    def emit(self, kind, **fields):
        with self.changed:
            event = {"type": kind, "sequence_number": len(self.events), **fields}
            self.events.append(json.loads(json.dumps(event)))
            self.changed.notify_all()

    def run(self, agent):
        try:
            agent(self)
        except Exception as error:
            failure = {"type": "harness_error", "code": "harness_error", "message": repr(error)}
            self.ending = {"status": "failed", "error": failure}
        ending = {"status": "cancelled"} if self.cancelled.is_set() else self.ending
        self.response |= {"usage": USAGE} | ending
        name = ending["status"].replace("cancelled", "failed")
        self.emit(f"response.{name}", response=self.response)

    def follow(self):
        for number in range(10**9):
            with self.changed:
                self.changed.wait_for(lambda number=number: len(self.events) > number)
            yield self.events[number]
            if number and "response" in self.events[number]:
                return


class UhpHost(StandIn):
    """`reminded` is the agent of a session's later tasks. The first stream ends after `drop`."""

    def __init__(self, folder, agent, reminded=Task.hand_back, lacks=(), drop=None, mishaps=None):
        super().__init__(mishaps)
        self.folder, self.agent, self.reminded, self.drop = folder, agent, reminded, drop
        self.features = {name: name not in lacks for name in FEATURES}
        self.tasks, self.by_key, self.uploads, self.sessions = {}, {}, {}, {}

    def answer(self, call):
        if call.line != "GET /v1/uhp" and call.headers["authorization"] != f"Bearer {KEY}":
            code = "invalid_credential" if call.headers["authorization"] else "missing_credential"
            return call.send(*refusal(401, code))
        if call.line == "POST /v1/responses":
            return self.respond(call)
        if (found := self.look_up(call)) is None:
            return call.send(*refusal(404, f"{call.route[2].removesuffix('s')}_not_found"))
        return call.send(200, found, {"uhp-version": VERSION, "x-content-type-options": "nosniff"})

    def look_up(self, call):
        match call.route:
            case ["GET", "v1", "uhp"]:
                return {
                    "object": "uhp.discovery",
                    "protocol": "uhp",
                    "conformance_class": "core",
                    "versions": [VERSION],
                    "default_version": VERSION,
                    "capabilities": self.features,
                    "implementation": {"name": "Stand-in", "version": "1"},
                }
            case ["POST", "v1", "files"]:
                head = f"content-type: {call.headers['content-type']}\n\n".encode()
                part = email.message_from_bytes(head + call.content).get_payload()[-1]
                self.uploads[name := f"file_{len(self.uploads)}"] = part.get_payload(decode=True)
                return {"id": name, "object": "file", "filename": part.get_filename()}
            case [_, "v1", "responses", name, *action] if name in self.tasks:
                if action == ["cancel"]:
                    self.tasks[name].cancelled.set()
                return self.tasks[name].response
            case ["GET", "v1", "sessions", name, "files"] if name in self.sessions:
                paths = (path for path in self.sessions[name].iterdir() if path.is_file())
                entry = {"container_id": name}
                return {"files": [entry | {"id": p.name, "filename": p.name} for p in paths]}
            case ["GET", "v1", "containers", name, "files", file, "content"]:
                path = self.folder / name / file
                return path.read_bytes() if name in self.sessions and path.is_file() else None
            case ["DELETE", "v1", "traces", name] if self.sessions.pop(name, None):
                return {"deleted": True}
        return None

    def respond(self, call):
        key, body = call.headers["idempotency-key"] or uuid.uuid4().hex, call.body
        if key not in self.by_key:
            previous = self.tasks.get(body.get("previous_response_id"))
            if previous and previous.response["status"] == "in_progress":
                return call.send(*refusal(409, "session_busy"))
            self.by_key[key] = self.start(body, previous)
        task, drop, self.drop = self.by_key[key], self.drop, None
        if not body.get("stream"):
            if not body.get("background"):
                list(task.follow())
            return call.send(200, task.response, {"uhp-version": VERSION})
        call.open_stream()
        for event in task.follow():
            if event["sequence_number"] == drop:
                break
            call.send_event(event)
        return None

    def start(self, body, previous):
        folder = previous.folder if previous else self.folder / f"hsess{uuid.uuid4().hex}"
        folder.mkdir(parents=True, exist_ok=True)
        self.sessions[folder.name], prompt = folder, body["input"]
        for part in [] if isinstance(prompt, str) else prompt[0]["content"]:
            if part["type"] == "input_text":
                prompt = part["text"]
            else:
                inline = base64.b64decode(part.get("file_data", "").partition(",")[2])
                (folder / part["filename"]).write_bytes(inline or self.uploads[part["file_id"]])
        task = Task(prompt, folder, body)
        self.tasks[task.response["id"]] = task
        agent = self.reminded if previous else self.agent
        threading.Thread(target=task.run, args=(agent,), daemon=True).start()
        return task
