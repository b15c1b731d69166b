"""What `doctor`, `start` and `factory .` find out about an agent without spending a turn."""

import json
import os
import pty
import subprocess

from bandit_py.actions.agents.probe import AgentProbe
from bandit_py.actions.factory import open_factory
from bandit_py.harness.profiles import load_profiles
from tests.kit.agents import run_with_agents
from tests.kit.project import DEADLINE_SECONDS, FACTORY
from tests.system.bubblewrap import need_sandbox

PAYERS = [{"name": "the key", "variable": "MY_KEY"}, {"name": "a plan", "by_token": False}]


def use_program(project, script, **keys):
    project.write({"agent.sh": f"#!/bin/sh\n{script}\n"})
    (project.root / "agent.sh").chmod(0o755)
    project.add_profile("mine", **{"protocol": "headless", "command": "./agent.sh"} | keys)
    project.configure(agent="mine")


def finding(project, name):
    checks = json.loads(project.run("doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == name)


def test_an_old_program_is_named_and_asked_nothing_else(project):
    asked = project.root / "asked"
    script = f"echo $1 >>{asked}; echo 2.1.99 '(Mine)'"
    use_program(project, script, least_version="2.1.100", signed_in=["auth"])
    assert "is at 2.1.99" in finding(project, "agent")["detail"]
    assert set(asked.read_text().split()) == {"--version"}
    use_program(project, "echo mine 2.10.0", least_version="2.9.5")
    assert finding(project, "agent")["status"] == "ok"


def test_an_agent_is_tried_in_the_sandbox_with_its_profiles_environment(project):
    need_sandbox()
    use_program(project, "mkdir ~/$FOLDER", least_version="1.0", env={"FOLDER": "mine"})
    project.configure(sandbox="on")
    found = finding(project, "agent")
    assert found["status"] == "fail"
    assert "keeps ~/mine read-only" in found["fix"]


def test_each_agent_of_the_pool_is_checked(project):
    use_program(project, "true")
    project.add_profile("absent", protocol="headless", command="./absent.sh")
    project.add_profile("other", protocol="headless", command="./agent.sh")
    project.configure(pool=[{"agent": "absent"}, {"agent": "other"}])

    assert finding(project, "agent")["detail"] == "Not installed: ./absent.sh."


def test_an_agent_that_is_asked_for_its_login_gets_no_temporal_key(project, monkeypatch):
    use_program(project, 'echo "$OUR_API_KEY$OTHER"', signed_in=["auth"])
    temporal = {"address": "127.0.0.1:1", "git_remote": ".", "api_key_env": "OUR_API_KEY"}
    project.configure(temporal=temporal)
    project.ok("board")
    for name, value in (project.env | {"OUR_API_KEY": "made-up", "OTHER": "inherited"}).items():
        monkeypatch.setenv(name, value)
    factory = open_factory(project.root, print)
    with factory.session():
        profile = load_profiles(factory.project.harnesses)["mine"]

    assert AgentProbe(factory, profile, None).login().output == "inherited\n"


def test_a_key_that_is_billed_in_place_of_a_plan_gets_a_warning_and_a_budget(project):
    use_program(project, "true", payers=PAYERS)
    project.env["MY_KEY"] = "a-dummy-key"
    config = project.home / "config.json"

    said = project.ok(".", "--drain")
    assert "paid by the key in $MY_KEY, per token" in said
    assert "Warning: mine bills $MY_KEY per token, and not a plan" in said
    assert "daily_budget_usd" not in config.read_text()

    ours, theirs = pty.openpty()
    with os.fdopen(ours, "wb", buffering=0) as keyboard, os.fdopen(theirs, "wb") as terminal:
        keyboard.write(b"nan\n-1\n$7.50\n")
        options = {"cwd": project.root, "env": project.env, "stdin": terminal, "stdout": terminal}
        subprocess.run([FACTORY, ".", "--drain"], timeout=DEADLINE_SECONDS, check=True, **options)
    assert json.loads(config.read_text())["daily_budget_usd"] == 7.5


def ask_real_agents(bare, tmp_path, script):
    """Run `script` beside the real agents, and return the doctor's report for each `ask CONFIG`."""
    need_sandbox()
    project = bare.create(sandbox="on")
    ask = 'ask() { echo "$1" >.bandit/config.local.json; factory doctor; echo =====; }\n'
    argv = ["sh", "-c", ask + script]
    ran = run_with_agents(
        argv, cwd=project.root, scratch=tmp_path / "scratch", rules=[], also=["acp"]
    )
    assert ran.requests == []
    return [" ".join(report.split()) for report in ran.process.stdout.split("=====")[:-1]]


def test_the_real_agents_say_what_pays(bare, tmp_path):
    login = {"type": "oauth", "access": "dummy", "refresh": "dummy", "expires": 10**13}
    claude = {"accessToken": "dummy", "expiresAt": 10**13, "scopes": ["user:inference"]}
    codex = {"id_token": "e30.e30.e30", "access_token": "dummy", "refresh_token": "dummy"}
    script = f"""
        mkdir -p ~/.claude ~/.local/share/opencode
        echo '{json.dumps({"claudeAiOauth": claude})}' >~/.claude/.credentials.json
        echo '{json.dumps({"tokens": codex})}' >~/.codex/auth.json
        echo '{json.dumps({"openai": login})}' >~/.local/share/opencode/auth.json
        echo '{json.dumps({"anthropic": login})}' >~/.pi/agent/auth.json
        ask '{{"agent": "claude"}}'
        ask '{{"agent": "codex"}}'
        ask '{{"agent": "opencode", "model": "openai/gpt-5"}}'
        ask '{{"agent": "pi", "model": "opus"}}'
        ask '{{"agent": "api", "model": "opus"}}'
    """

    claude, codex, opencode, pi, api = ask_real_agents(bare, tmp_path, script)

    assert "bills $ANTHROPIC_API_KEY per token, and not your Claude subscription" in claude
    assert "paid by your ChatGPT subscription" in codex
    assert "paid by your subscription" in opencode
    assert "paid by your subscription" in pi
    assert "paid by the API key in $ANTHROPIC_API_KEY, per token. No budget is set." in api
    assert "FAIL" not in claude + codex + opencode + pi + api


def test_the_real_claude_on_bedrock_needs_its_folder_opened(bare, tmp_path):
    script = """
        mkdir ~/.aws; touch ~/.aws/credentials; export CLAUDE_CODE_USE_BEDROCK=1
        ask '{"agent": "claude"}'
        ask '{"agent": "claude-acp", "sandbox_writable": ["~/.aws"]}'
    """

    hidden, opened = ask_real_agents(bare, tmp_path, script)

    assert "FAIL sign-in claude needs its login in ~/.aws, which the sandbox hides" in hidden
    assert "FAIL" not in opened
    assert "paid by your Amazon Bedrock account" in opened
