"""A scripted model on loopback: Anthropic Messages, OpenAI Responses and Chat Completions.

A rule applies when its "match" is in a user message. The newest such message wins, and for that
message the first rule. The answer depends only on the conversation, so agents can share a server.

    steps    tool calls, one a request: {"shell": CMD} or {"tool": NAME, "input": {...}}
    text     the final answer, once the steps are spent
    status   answer with this HTTP error instead; "kind": "quota" makes a 429 a spent plan
    error    the `error` object to send with that status. With 200, it ends a Responses stream
    late     fail only once the steps are spent
    headers  more headers for that error, such as {"retry-after": 3600}
    times    fail only this often, then follow the rest of the rule
    delay    seconds to wait before each answer
    hang     once the steps are spent, say nothing until the agent hangs up
"""

import json
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.kit.dialects import DIALECTS, chat_stream


@contextmanager
def serving(rules, log, port=0):
    """Yield the server's URL. Each request to the model is appended to `log` as a JSON line."""
    with Server(("127.0.0.1", port), Handler) as server:
        server.rules, server.log, server.lock = rules, log, threading.Lock()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # An agent that was ended hangs up.
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        content = self.rfile.read(length := int(self.headers.get("content-length", 0)))
        if len(content) < length:
            raise ConnectionAbortedError
        dialect = DIALECTS.get(urlsplit(self.path).path.rpartition("/")[2])
        if not dialect:
            return self.send(404, "{}")
        stream, error = dialect
        body = json.loads(content)
        rule, done = choose(self.server.rules, body)
        with self.server.lock:
            self.record(body)
            fails = "status" in rule and rule.get("times") != 0
            fails = fails and not (rule.get("late") and done < len(rule["steps"]))
            if fails and "times" in rule:
                rule["times"] -= 1
        time.sleep(rule.get("delay", 0))
        if rule.get("hang") and done >= len(rule.get("steps", [])):
            self.close_connection = True
            return self.rfile.read(1)
        if fails and rule["status"] == 200:
            event = {"type": "response.failed", "response": {"id": "r", "error": rule["error"]}}
            frame = f"event: response.failed\ndata: {json.dumps(event)}\n\n"
            return self.send(200, frame, {"content-type": "text/event-stream"})
        if fails:
            payload, headers = error(rule["status"], rule.get("kind") == "quota")
            payload["error"] = rule.get("error", payload["error"])
            return self.send(rule["status"], json.dumps(payload), headers | rule.get("headers", {}))
        return self.send(
            200, answer(stream, body, rule, done), {"content-type": "text/event-stream"}
        )

    def send(self, status, text, headers=None):
        data = text.encode()
        self.send_response(status)
        standard = {"content-type": "application/json", "content-length": len(data)}
        for name, value in (standard | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def record(self, body):
        texts = [text for text in history(body) if text]
        entry = {
            "path": self.path,
            "headers": dict(self.headers),
            "body": body,
            "user_texts": texts,
        }
        with self.server.log.open("a") as log:
            log.write(json.dumps(entry) + "\n")

    def log_message(self, *args):
        pass


def answer(stream, body, rule, done):
    # A request with no tools is a side job, such as naming the conversation.
    offered, steps = tool_names(body), rule.get("steps", [])
    call = tool_call(steps[done], offered) if offered and done < len(steps) else None
    events = stream(body.get("model"), call, rule.get("text", "No rule matched."))
    if stream is chat_stream:
        frames = [f"data: {json.dumps(event)}" for event in events] + ["data: [DONE]"]
    else:
        frames = [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events]
    return "\n\n".join(frames) + "\n\n"


def history(body):
    """Yield the text of each user message, and None for each tool result."""
    items = body.get("messages") or body.get("input") or []
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if item.get("role") == "tool" or item.get("type", "").endswith("_call_output"):
            yield None
        elif item.get("role") == "user":
            content = item["content"]
            for part in [{"text": content}] if isinstance(content, str) else content:
                yield None if part.get("type") == "tool_result" else part.get("text", "")


def choose(rules, body):
    """Return the rule that applies and the number of tool results seen since its message."""
    chosen, done = {}, 0
    for text in history(body):
        if text is None:
            done += 1
        elif rule := next((rule for rule in rules if rule["match"] in text), None):
            chosen, done = rule, 0
    return chosen, done


def tool_names(body):
    """Codex, given a model it knows, lists its tools in an input item, grouped by namespace."""
    tools = list(body.get("tools") or [])
    for item in body.get("input") or []:
        if isinstance(item, dict) and item.get("type") == "additional_tools":
            tools += [tool for group in item["tools"] for tool in group.get("tools", [group])]
    return [tool.get("function", tool).get("name") for tool in tools]


def tool_call(step, offered):
    """Name and input of a step. A shell step is sent even when no shell tool is on offer."""
    if "tool" in step:
        return step["tool"], step["input"]
    if "exec_command" in offered:
        return "exec_command", {"cmd": step["shell"]}
    if "exec" in offered:
        return "exec", f"text(await tools.exec_command({json.dumps({'cmd': step['shell']})}))"
    is_claude = "Bash" in offered or "Read" in offered
    return "Bash" if is_claude else "bash", {"command": step["shell"], "description": "Run it"}
