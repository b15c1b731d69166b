"""The harness, with shell scripts for agents."""

import os
import tracemalloc
import uuid
from pathlib import Path

import pytest

from bandit_py.core.config.profile import Profile
from bandit_py.harness.protocol import Typed
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import CancelToken
from tests.harness.turn import run_turn

CAPTURES = Path(__file__).with_name("captures")
SUCCESS = f"'{CAPTURES}/claude-success.jsonl'"
PATH = {"PATH": os.defpath}


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


def script(text, *args, **keys):
    return Profile(name="x", protocol="headless", command="sh", args=("-c", text, *args), **keys)


def test_three_keys_are_enough(workspace):
    agent = workspace.parent / "agent"
    agent.write_text("#!/bin/sh\ncat > prompt; echo $PWD")
    agent.chmod(0o755)
    prompt = "/ünï {workspace}\n" * 40_000

    result = run_turn(
        Profile(name="x", protocol="headless", command="./agent"), workspace, prompt=prompt
    )

    assert (result.fault, result.reply, result.usage.cost_usd) == (None, str(workspace), None)
    assert (workspace / "prompt").read_bytes() == prompt.encode()


@pytest.mark.parametrize(
    "profile", [script('cat; echo "$0"', "{prompt}"), script('cat - "$0"', "{prompt_file}")]
)
def test_a_prompt_in_args_stays_text_and_stdin_is_empty(workspace, profile):
    prompt = "{prompt_file} {workspace} ${PATH} $(id) 'quoted'"

    assert run_turn(profile, workspace, prompt=prompt).reply == prompt


@pytest.mark.parametrize("prompt", ["é" * 70_000, "a\0b"], ids=["long", "nul"])
def test_a_prompt_that_fits_no_argument_says_what_to_use(workspace, prompt):
    fault = run_turn(script("true", "{prompt}"), workspace, prompt=prompt).fault

    assert fault.kind == "launch"
    assert "{prompt_file}" in fault.message


def test_the_mode_and_the_model_add_their_args(workspace):
    profile = script(
        'echo "$@"',
        "sh",
        edit={"args": ["edit"], "folder_args": ["+{folder}"]},
        read_only={"args": ["read"]},
        model_args=["{model}", "{model_id}"],
    )

    assert run_turn(profile, workspace).reply == "edit"
    assert run_turn(profile, workspace, folders=["/a", "/b"]).reply == "edit +/a +/b"
    assert run_turn(profile, workspace, may_edit=False, model="a/b/c").reply == "read a/b/c b/c"


def test_a_parents_markers_go_and_settings_stay(workspace):
    markers = ["CLAUDECODE", "CLAUDE_CODE_MESSAGING_TOKEN", "CODEX_THREAD_ID", "PI_SESSION_ID"]
    settings = ["CLAUDE_CODE_OAUTH_TOKEN", "CODEX_HOME", "OPENCODE_CONFIG", "PI_CODING_AGENT_DIR"]
    profile = script("env", env={"A": "${CODEX_HOME}2"}, default_env={"CODEX_HOME": "0", "B": "3"})

    reply = run_turn(profile, workspace, env=PATH | dict.fromkeys(markers + settings, "1")).reply

    seen = dict(line.split("=", 1) for line in reply.splitlines())
    assert not seen.keys() & markers
    assert [seen[name] for name in (*settings, "A", "B")] == ["1", "1", "1", "1", "12", "3"]


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (Profile(name="x", protocol="headless", command="no-such-agent"), "Install it"),
        (script("true", env={"A": "${UNSET}"}), "$UNSET"),
        (script("seq 99999 >&2; echo no luck >&2; exit 3"), "99999\nno luck"),
        (script("kill -9 $$"), "signal 9"),
    ],
)
def test_a_failed_start_says_why(workspace, profile, words):
    fault = run_turn(profile, workspace).fault

    assert fault.kind == "launch"
    assert words in fault.message
    assert len(fault.message) < 2000


def test_keys_are_kept_out_of_what_is_recorded(workspace):
    updates = []
    profile = script("echo $MY_API_KEY; echo bad $MY_API_KEY >&2; exit 1")

    result = run_turn(profile, workspace, updates.append, env=PATH | {"MY_API_KEY": "sk-" * 8})

    assert result.reply == "${MY_API_KEY}"
    assert "sk-" not in repr((result, [u for u in updates if not isinstance(u, Typed)]))


def test_an_agent_that_never_exits_after_its_result_keeps_its_cost(workspace):
    result = run_turn(script(f"cat {SUCCESS}; sleep 600", stream="claude"), workspace)

    assert (result.fault, result.reply, result.usage.cost_usd) == (None, "ok", 0.01008)


def test_an_agent_that_retries_a_dead_key_is_ended(workspace):
    profile = script(f"head -4 '{CAPTURES}/claude-auth.jsonl'; sleep 600", stream="claude")

    assert run_turn(profile, workspace).fault.kind == "auth"


def test_a_cancelled_turn_keeps_the_usage_so_far(workspace):
    cancel_token = CancelToken(uuid.uuid4().hex)
    profile = script(f"grep -v '\"result\"' {SUCCESS}; sleep 600", stream="claude")

    result = run_turn(
        profile, workspace, lambda update: cancel_token.stop.set(), cancel_token=cancel_token
    )

    assert result.fault.kind == "stopped"
    assert result.usage.tokens > 0
    assert reaper.marked(cancel_token.id) == []


@pytest.mark.parametrize("stream", ["text", "claude", "opencode"])
def test_a_flood_leaves_memory_small_and_the_result_read(workspace, stream):
    ending = "echo Wrote it." if stream == "text" else f"cat '{CAPTURES}/{stream}-success.jsonl'"
    flood = f"head -c 20000000 /dev/zero; echo; head -c 200000000 /dev/zero >&2; {ending}"

    tracemalloc.start()
    result = run_turn(script(flood, stream=stream), workspace)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert result.fault is None
    assert result.reply.endswith(("Wrote it.", "ok"))
    assert len(result.reply) < 300_000
    assert peak < 15_000_000


def test_a_frozen_agent_stalls_and_its_edits_stay(workspace):
    limits = {"pulse": (workspace / "edit").exists, "stall_seconds": 4}
    fault = run_turn(script("touch edit; sleep 600"), workspace, **limits).fault

    assert fault.kind == "stall"
    assert (workspace / "edit").exists()


@pytest.mark.parametrize(
    ("sign", "profile"),
    [
        ("prints", script("while echo; do sleep 0.1; done")),
        ("edits", script("mkdir in; while date > in/$((n += 1)); do sleep 0.1; done")),
        ("computes", script("while :; do :; done & wait")),
        ("waits", script(f"head -4 '{CAPTURES}/codex-success.jsonl'; sleep 600", stream="codex")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sign_of_life_leaves_only_the_time_limit(workspace, sign, profile):
    """The clock moves only when the agent has given that sign again."""
    updates = []
    seen = [0]
    cancel_token = CancelToken(uuid.uuid4().hex)
    progress = {
        "prints": lambda: len(updates),
        "edits": lambda: len(list(workspace.glob("in/*"))),
        "computes": lambda: (
            sum(sum(p.cpu_times()[:2]) for p in reaper.marked(cancel_token.id)) // 0.1
        ),
        "waits": lambda: updates and len(seen),
    }[sign]

    def pulse():
        seen.append(progress() or 0)
        return seen[-1] > seen[-2]

    limits = {"pulse": pulse, "stall_seconds": 8, "turn_seconds": 11, "cancel_token": cancel_token}
    assert run_turn(profile, workspace, updates.append, **limits).fault.kind == "timeout"
