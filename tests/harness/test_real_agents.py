"""The four shipped profiles, with the real programs and a scripted model."""

import json
import sys
import time

import pytest

from bandit_py.core.config.model_names import SHORTHANDS, id_of
from tests.harness.real_kit import LINGER, WRITE, plant
from tests.kit.agents import AGENTS, KEY, URL, run_with_agents

each_agent = pytest.mark.parametrize("agent", AGENTS)
in_and_out = pytest.mark.parametrize("sandbox", [True, False], ids=["confined", "free"])


@each_agent
@in_and_out
def test_an_edit_leaves_only_the_work_and_reports_its_usage(agent, sandbox, stage):
    rules = "Indent with TABS_AND_ONLY_TABS.\n"
    project = {"opencode.json": "{}\n", "AGENTS.md": rules, "CLAUDE.md": rules}
    plant(stage.workspace, project)
    parent = {"CLAUDECODE": "1", "CLAUDE_CODE_MESSAGING_TOKEN": "parent", "OPENCODE": "1"}

    result = stage.turn(agent, WRITE, env=parent, sandbox=sandbox)

    assert (result.fault, result.reply) == (None, "Wrote it.")
    assert stage.files() == project | {"hello.txt": "hello\n"}
    assert "TABS_AND_ONLY_TABS" in json.dumps(result.requests[0]["body"])
    usage = result.usage
    tokens = usage["input_tokens"], usage["cache_read_tokens"], usage["output_tokens"]
    assert tokens == (2000, 400, 100)
    assert (usage["cost_usd"] is None) == (agent == "codex")
    (call,) = [update["ToolCalled"] for update in result.updates if "ToolCalled" in update]
    assert "echo hello > hello.txt" in call["detail"]


@each_agent
@in_and_out
def test_a_read_only_turn_writes_nothing_and_runs_no_hook(agent, sandbox, stage):
    project = stage.plant_hooks()

    result = stage.turn(agent, WRITE, may_edit=False, sandbox=sandbox)

    assert (result.fault, result.reply) == (None, "Wrote it.")
    assert stage.files() == project
    assert "bwrap: " not in json.dumps(result.requests)


@each_agent
def test_a_long_prompt_reaches_the_chosen_model_whole(agent, stage):
    prompt = "/help TASK " + "naïve {prompt} $HOME\n" * 24_000 + "the end"

    result = stage.turn(
        agent, {"match": "TASK", "text": "Read."}, prompt=prompt, model="scripted/unpriced"
    )

    assert (result.fault, result.reply) == (None, "Read.")
    request = result.requests[0]
    assert len(prompt.encode()) > 500_000
    assert any(prompt in text for text in request["user_texts"])
    assert request["body"]["model"] == "unpriced"
    assert result.usage["output_tokens"] > 0
    assert result.usage["cost_usd"] is None


@each_agent
def test_a_dead_key_is_an_auth_fault_after_few_requests(agent, stage):
    result = stage.turn(agent, {"match": "TASK", "status": 401})

    assert (result.fault["kind"], result.reply) == ("auth", "")
    assert len(result.requests) < 6


@each_agent
def test_a_limit_is_not_waited_out(agent, stage):
    subscription = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    started = time.time()

    result = stage.turn(agent, {"match": "TASK", "status": 429, "kind": "quota"}, env=subscription)

    assert (result.fault["kind"], result.reply) == ("limit", "")
    if agent != "opencode":  # While it retries, it shows no reset.
        assert started + 3599 <= result.fault["resets_at"] <= time.time() + 3661


@pytest.mark.parametrize("agent", [*AGENTS, "codex-acp"])
def test_an_ollama_model_goes_to_ollama_and_gets_no_key(agent, stage, tmp_path):
    plant(
        tmp_path / "scratch/home",
        {".config/opencode/opencode.json": "{}", ".codex/config.toml": ""},
    )
    env = {"OLLAMA_HOST": URL, "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}

    result = stage.turn(agent, WRITE, env=env, model="ollama/qwen3:8b", sandbox=True)

    assert (result.fault, result.reply) == (None, "Wrote it.")
    assert {request["body"]["model"] for request in result.requests} == {"qwen3:8b"}
    assert KEY not in json.dumps(result.requests)


@pytest.mark.parametrize("listing", ["opencode models anthropic", "pi --list-models anthropic"])
def test_the_agents_know_each_shorthands_model(listing, tmp_path):
    plant(tmp_path / "scratch/home", {".config/opencode/opencode.json": "{}"})

    ran = run_with_agents(listing.split(), cwd=tmp_path, scratch=tmp_path / "scratch", rules=[])

    assert set(map(id_of, SHORTHANDS.values())) <= set(ran.process.stdout.replace("/", " ").split())


def test_the_doctor_asks_the_agents_for_their_login(bare, tmp_path):
    project = bare.create()
    script = """
        ask() { echo "$1" >.bandit/config.local.json; factory doctor | grep sign-in; }
        ask '{"agent": "claude"}'; ask '{"agent": "codex"}'
        unset ANTHROPIC_API_KEY OPENAI_API_KEY
        ask '{"agent": "claude"}'; ask '{"agent": "claude", "model": "ollama/x"}'
        ask '{"agent": "codex"}'
        echo dummy | codex login --with-api-key >/dev/null; ask '{"agent": "codex"}'
    """

    ran = run_with_agents(["sh", "-c", script], cwd=project.root, scratch=tmp_path / "s", rules=[])

    marks = [line.split()[0] for line in ran.process.stdout.splitlines()]
    assert marks == ["ok", "warn", "FAIL", "ok", "FAIL", "ok"]


def test_opencode_names_a_model_that_it_does_not_know(stage):
    fault = stage.turn("opencode", WRITE, model="no/such").fault

    assert fault["kind"] == "launch"
    assert "Model not found: no/such" in fault["message"]


def test_one_server_error_is_left_to_the_agent(stage):
    result = stage.turn(
        "claude", {"match": "TASK", "status": 500, "times": 1, "text": "Recovered."}
    )

    assert (result.fault, result.reply) == (None, "Recovered.")


def test_tests_under_codex_can_open_a_loopback_port(stage):
    bind = "import socket; socket.create_server(('127.0.0.1', 0)); open('bound', 'w')"

    stage.turn("codex", {"match": "TASK", "steps": [{"shell": f'{sys.executable} -c "{bind}"'}]})

    assert stage.files() == {"bound": ""}


def test_a_message_reaches_claude_in_mid_turn(stage):

    result = stage.turn("claude", {"match": "TASK", "steps": [LINGER]}, at_first_tool="/use TABS")

    assert result.fault is None
    assert ["/use TABS" in json.dumps(r["body"]) for r in result.requests] == [False, True]
    assert result.updates.count({"Delivered": {"number": 1}}) == 1
