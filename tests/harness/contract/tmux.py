"""A shell script in a real tmux pane, which leaves the hooks and transcript of Claude Code."""

import json
import shlex
from contextlib import contextmanager

from bandit_py.core.config.profile import Profile
from tests.harness.multiplexers import multiplexer

LACKS = {}


def hook(name, **fields):
    event = json.dumps({"hook_event_name": name, "transcript_path": "%s.jsonl", **fields})
    return f'printf {shlex.quote(event + chr(10))} "$FACTORY_REPORT" >>"$FACTORY_REPORT"\n'


def record(role, **block):
    usage = {"input_tokens": 100, "output_tokens": 20}
    message = {"id": "1", "model": "scripted", "usage": usage, "content": [block]}
    line = json.dumps({"type": role, "message": message})
    return f'echo {shlex.quote(line)} >>"$FACTORY_REPORT.jsonl"\n'


START = hook("UserPromptSubmit")
TOOL = record("assistant", type="tool_use", id="1", name="Write", input={"path": "hello.txt"})
TOOL += record("user", type="tool_result", tool_use_id="1")
SCRIPTS = {
    "edit": TOOL
    + '[ "$1" = read-only ] || echo hello >hello.txt\n'
    + hook("Stop", last_assistant_message="Wrote it."),
    "hang": TOOL + "sleep 600",
    "limit": hook("StopFailure", error="rate_limit", last_assistant_message="Try again in 1 hour"),
    "auth": hook("StopFailure", error="authentication_failed"),
}


def profile(script):
    keys = {"args": ["-c", script, "{prompt}"], "read_only": {"args": ["read-only"]}}
    return Profile(name="script", protocol="herdr", command="sh", stream="claude", **keys)


@contextmanager
def agent(behaviour, workspace, kind="tmux"):
    with multiplexer(kind, workspace.parent):
        yield profile(START + SCRIPTS[behaviour]), {}
