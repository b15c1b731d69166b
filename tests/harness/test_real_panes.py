"""The real agents' interfaces in a real tmux, with a scripted model."""

import json

import pytest

from tests.harness.multiplexers import need_tmux
from tests.harness.real_kit import LINGER, WRITE, plant
from tests.kit.agents import AGENTS, KEY, run_with_agents
from tests.system.bubblewrap import need_sandbox

each_agent = pytest.mark.parametrize("agent", AGENTS)


@pytest.fixture
def pane_turn(stage, tmp_path):
    need_tmux()
    # Before opencode loads any plugin it installs this package, which needs the network once.
    lock = json.dumps({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})
    installed = {"package-lock.json": lock, "node_modules/.keep": ""}
    plant(tmp_path / "scratch/home/.config/opencode", installed)
    return lambda agent, *args, **request: stage.turn(f"{agent}-herdr", *args, **request)


@each_agent
def test_an_edit_in_the_sandbox_meets_no_dialog(agent, pane_turn, stage):
    result = pane_turn(agent, WRITE, prompt="/TASK", sandbox=True)

    assert (result.fault, result.reply) == (None, "Wrote it.")
    assert stage.files() == {"hello.txt": "hello\n"}
    usage = result.usage
    tokens = usage["input_tokens"], usage["cache_read_tokens"], usage["output_tokens"]
    assert tokens == (2000, 400, 100)
    (call,) = [update["ToolCalled"] for update in result.updates if "ToolCalled" in update]
    assert "echo hello > hello.txt" in call["detail"]


@each_agent
def test_a_read_only_turn_writes_nothing_and_runs_no_hook(agent, pane_turn, stage):
    project = stage.plant_hooks()

    result = pane_turn(agent, WRITE, may_edit=False)

    assert (result.fault, result.reply) == (None, "Wrote it.")
    assert stage.files() == project


@pytest.mark.parametrize("agent", ["claude", "codex", "pi"])  # opencode is slow to start.
def test_a_limit_is_not_waited_out(agent, pane_turn):
    subscription = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}

    fault = pane_turn(
        agent, {"match": "TASK", "status": 429, "kind": "quota"}, env=subscription
    ).fault

    assert fault["kind"] == "limit"
    assert fault["resets_at"]


def test_claude_receives_a_message_and_waits_for_no_permission(pane_turn, tmp_path):
    outside = {"tool": "Write", "input": {"file_path": str(tmp_path / "outside"), "content": ""}}
    rule = {"match": "TASK", "steps": [outside, LINGER], "text": "Done."}

    result = pane_turn("claude", rule, at_first_tool="/clear\nUse TABS_ONLY")

    assert result.fault is None
    assert result.reply.startswith("Done.")
    assert not (tmp_path / "outside").exists()
    assert {"Delivered": {"number": 1}} in result.updates
    assert any("Use TABS_ONLY" in json.dumps(request["body"]) for request in result.requests)


def test_claude_lands_a_card_from_a_pane(bare, tmp_path):
    need_tmux()
    need_sandbox()
    project = bare.create(agent="claude", sandbox="on", consult="never")
    project.task("TASK", "--check", "test -f hello.txt")
    script = """factory start --drain --visible actor || exit
        cd ~/.cache/factory/panes/*/ && tmux -S tmux.sock show-environment -g
        cd "$0" && factory panes --json"""
    rule = WRITE | {"text": "Wrote it.\nVERDICT: pass\nCONFIDENCE: 0.9"}

    ran = run_with_agents(
        ["sh", "-c", script, project.root], cwd=project.root, scratch=tmp_path, rules=[rule]
    ).process

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert project.card()["column"] == "done"
    assert (project.root / "hello.txt").read_text() == "hello\n"
    (pane,) = json.loads(ran.stdout.splitlines()[-1])["panes"]
    assert (pane["name"], pane["multiplexer"], pane["live"]) == ("actor", "tmux", False)
    assert "HOME=" in ran.stdout
    assert KEY not in ran.stdout
