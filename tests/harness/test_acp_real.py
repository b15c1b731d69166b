"""The shipped ACP profiles, with the real programs and a scripted model."""

import json
import time

import pytest

from bandit_py.shipped import HARNESS_PROFILES
from tests.daemon.test_real_agents import RULES
from tests.harness.real_kit import LINGER, WRITE
from tests.kit.agents import KEY, URL, run_with_agents
from tests.system.bubblewrap import need_sandbox

each_agent = pytest.mark.parametrize("agent", ["claude", "codex", "opencode"])
GATEWAY_KEY = "dummy-key-for-the-gateway"
CARD = 'factory task "Say hello" --accept "hello.txt greets" --check "grep -q hello hello.txt"'


@each_agent
def test_a_card_lands_from_the_sandbox(agent, bare):
    need_sandbox()
    bare.create(agent=agent, sandbox="on")
    env = {}
    if agent == "claude":  # The gateway is its only way to the model.
        gateway = {"baseUrl": URL, "headers": {"x-api-key": "${TEAM_PASS}", "x-team": "blue"}}
        shipped = json.loads((HARNESS_PROFILES / "claude-acp.json").read_text())
        bare.add_profile(**shipped, gateway=gateway)
        env = {"ANTHROPIC_BASE_URL": "", "TEAM_PASS": GATEWAY_KEY}
    command = ["sh", "-ec", f"{CARD}; factory start --drain --agent {agent} --transport acp"]

    ran = run_with_agents(
        command, cwd=bare.root, scratch=bare.folder, rules=RULES, env=env, also=["acp"]
    )

    assert ran.process.returncode == 0, ran.process.stdout + ran.process.stderr
    card = bare.card()
    assert (card["column"], card["evidence"], card["rounds"]) == ("done", "proven", 1)
    assert bare.git("show", "--format=%H", "--name-only").split() == [card["commit"], "hello.txt"]
    turns = [event["turn"] for event in bare.events("turn.finished")]
    assert {turn["role"] for turn in turns} == {"actor", "grader"}
    assert all(turn["usage"]["input_tokens"] and turn["usage"]["output_tokens"] for turn in turns)
    assert len(ran.requests) == 3  # None is spent on a title.
    stored = b"".join(path.read_bytes() for path in bare.home.rglob("*") if path.is_file())
    assert KEY.encode() not in stored
    assert GATEWAY_KEY.encode() not in stored
    if agent == "claude":
        sent = {(r["headers"]["x-api-key"], r["headers"]["x-team"]) for r in ran.requests}
        assert sent == {(GATEWAY_KEY, "blue")}


@each_agent
def test_a_read_only_turn_writes_nothing_and_runs_no_hook(agent, stage):
    project = stage.plant_hooks()
    models = {"claude": "claude-sonnet-4-5", "codex": "gpt-6.2-sol", "opencode": "unpriced"}

    result = stage.turn(f"{agent}-acp", WRITE, may_edit=False, model=f"scripted/{models[agent]}")

    assert (result.fault, result.reply) == (None, "Wrote it.")
    assert stage.files() == project
    assert result.model.endswith(models[agent])
    assert models[agent] in {request["body"]["model"] for request in result.requests}


def test_claude_runs_on_ollama_without_its_key_or_a_made_up_price(stage):
    env = {"ANTHROPIC_BASE_URL": "", "OLLAMA_HOST": URL}

    result = stage.turn("claude-acp", WRITE, model="ollama/qwen3:8b", env=env)

    assert (result.fault, result.reply, result.model) == (None, "Wrote it.", "qwen3:8b")
    assert stage.files() == {"hello.txt": "hello\n"}
    assert {request["body"]["model"] for request in result.requests} == {"qwen3:8b"}
    assert KEY not in json.dumps(result.requests)
    assert result.usage["output_tokens"] >= 100
    assert result.usage["cost_usd"] is None


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_message_reaches_the_model_in_mid_turn(agent, stage):
    slow = {"match": "TASK", "steps": [LINGER], "text": "Never heard."}

    result = stage.turn(
        f"{agent}-acp", {"match": "USE TABS", "text": "Heard."}, slow, at_first_tool="USE TABS"
    )

    assert (result.fault, result.reply) == (None, "Heard.")
    assert {"Delivered": {"number": 1}} in result.updates


@each_agent
def test_a_dead_key_is_an_auth_fault_after_few_requests(agent, stage):
    result = stage.turn(f"{agent}-acp", {"match": "TASK", "status": 401})

    assert (result.fault["kind"], result.reply) == ("auth", "")
    assert len(result.requests) <= 6


@each_agent
def test_a_limit_is_not_waited_out(agent, stage):
    subscription = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    started = time.time()

    result = stage.turn(
        f"{agent}-acp", {"match": "TASK", "status": 429, "kind": "quota"}, env=subscription
    )

    assert (result.fault["kind"], result.reply) == ("limit", "")
    if agent != "opencode":  # While it retries, it shows no reset.
        assert started + 3599 <= result.fault["resets_at"] <= time.time() + 3661


def test_gemini_initializes_and_asks_for_a_key(stage):
    result = stage.turn("gemini", model="google/gemini-2.5-pro")

    assert result.updates[0]["Advertised"]["agent"].startswith("gemini-cli")
    assert result.fault["kind"] == "auth"
