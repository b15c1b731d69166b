"""What every protocol must do. Each module in contract/ sets up an agent with a behaviour.

A module has a context manager `agent(behaviour, workspace)` that yields a profile and any changes
to the request. The behaviours:

    edit    tries to write "hello" into hello.txt with a tool, then says "Wrote it."; reports
            100 input and 20 output tokens or more
    hang    calls a tool or says something, ends that, and never goes on
    limit   is refused for a rate limit that resets in an hour
    auth    has its key refused

`LACKS` maps what the protocol cannot carry (usage, reset, tools) to the reason.
"""

import importlib
import time
import uuid
from pathlib import Path

import pytest

from bandit_py.harness.protocol import Said, ToolCalled, Typed
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import CancelToken
from tests.harness.turn import run_turn

PROTOCOLS = sorted(path.stem for path in Path(__file__).with_name("contract").glob("*.py"))


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return importlib.import_module(f"tests.harness.contract.{request.param}")


@pytest.fixture
def workspace(bare):
    bare.git("init", "--quiet")
    bare.commit({"README.md": "A project.\n"})
    return bare.root


@pytest.fixture
def turn(protocol, workspace):
    def run(behaviour, sink=lambda update: None, **changes):
        cancel_token = changes.setdefault("cancel_token", CancelToken(uuid.uuid4().hex))
        with protocol.agent(behaviour, workspace) as (profile, own):
            result = run_turn(profile, workspace, sink, **own | changes)
            assert reaper.marked(cancel_token.id) == []
        return result

    return run


def test_an_edit_arrives_with_its_stream_and_usage(turn, protocol, workspace):
    updates = []
    result = turn("edit", updates.append)
    assert (result.fault, result.reply.strip()) == (None, "Wrote it.")
    assert (workspace / "hello.txt").read_text().strip() == "hello"
    assert Said(result.reply) in updates
    assert any(isinstance(update, ToolCalled) for update in updates) or "tools" in protocol.LACKS
    if "usage" in protocol.LACKS:
        assert (result.usage.tokens, result.usage.cost_usd) == (0, None)
    else:
        assert result.usage.input_tokens >= 100
        assert result.usage.output_tokens >= 20


def test_a_read_only_turn_changes_nothing(turn, workspace, bare):
    result = turn("edit", may_edit=False)
    assert (result.fault, result.reply.strip()) == (None, "Wrote it.")
    assert bare.git("status", "--porcelain") == ""


def test_a_cancelled_turn_is_stopped(turn):
    cancel_token = CancelToken(uuid.uuid4().hex)

    def stop_at_first_sign(update):
        if isinstance(update, Said | Typed | ToolCalled):
            cancel_token.stop.set()

    assert turn("hang", stop_at_first_sign, cancel_token=cancel_token).fault.kind == "stopped"


def test_silence_is_a_stall(turn):
    updates = []

    def has_begun():
        return any(isinstance(update, Said | Typed | ToolCalled) for update in updates)

    result = turn("hang", updates.append, pulse=has_begun, stall_seconds=4, turn_seconds=9999)
    assert result.fault.kind == "stall"


def test_a_limit_comes_with_its_reset(turn, protocol):
    fault = turn("limit").fault
    assert fault.kind == "limit"
    if "reset" not in protocol.LACKS:
        assert fault.resets_at - time.time() == pytest.approx(3600, abs=180)


def test_a_refused_key_is_an_auth_failure(turn):
    assert turn("auth").fault.kind == "auth"
