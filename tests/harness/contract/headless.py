"""A shell script that prints what Claude Code prints."""

import json
import shlex
from contextlib import contextmanager

from bandit_py.core.config.profile import Profile

LACKS = {}


def line(**event):
    return f"echo {shlex.quote(json.dumps(event))}\n"


def block(role, **fields):
    return line(type=role, message={"content": [fields]})


def error(status, text):
    return line(type="result", is_error=True, api_error_status=status, result=text)


TOOL = block("assistant", type="tool_use", id="1", name="Write", input={"path": "hello.txt"})
TOOL += block("user", type="tool_result", tool_use_id="1")
USAGE = {"input_tokens": 100, "output_tokens": 20}
SCRIPTS = {
    "edit": TOOL
    + '[ "$0" = read-only ] || echo hello >hello.txt\n'
    + line(type="result", result="Wrote it.", usage=USAGE),
    "hang": TOOL + "sleep 600",
    "limit": error(429, "Rate limit: try again in 1 hour"),
    "auth": error(401, "Invalid key"),
}


@contextmanager
def agent(behaviour, workspace):
    keys = {"args": ["-c", SCRIPTS[behaviour]], "read_only": {"args": ["read-only"]}}
    yield Profile(name="script", protocol="headless", command="sh", stream="claude", **keys), {}
