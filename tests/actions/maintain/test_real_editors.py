"""The real programs load what `factory install` wrote. Their model is scripted."""

import json

from tests.kit.agents import run_with_agents
from tests.kit.counterparts import CHECKOUT

CARD = {"title": "From the editor", "checks": ["test -f a"]}
COMMAND = "Add one card to the factory"
# Else `claude -p` begins without a server that a busy machine is slow to start.
PATIENT = {"MCP_TIMEOUT": "120000", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000"}
CLAUDE = "claude -p --output-format stream-json --verbose"


def shell(project, script, *rules):
    run = run_with_agents(
        ["sh", "-ec", script],
        cwd=project.root,
        scratch=project.folder,
        rules=rules,
        env=PATIENT,
        timeout=280,
    )
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    return run


def calling(prefix, **inputs):
    steps = [{"tool": prefix + tool, "input": given} for tool, given in inputs.items()]
    return {"match": COMMAND, "steps": steps, "text": "Added."}


def greeting(run):
    lines = (line for line in run.process.stdout.splitlines() if line.startswith("{"))
    return next(event for event in map(json.loads, lines) if event.get("subtype") == "init")


def test_claude_code_adds_a_card_asks_a_role_and_starts_a_daemon_that_outlives_it(bare):
    project = bare.create(agent="claude", consult="never")
    question = {"role": "critic", "message": "ANY DOUBTS?", "ask": True}
    run = shell(
        project,
        f"""factory install claude
        {CLAUDE} '/factory:task make the file a' --allowedTools mcp__factory
        factory wait 1 --timeout 200
        factory stop""",
        calling("mcp__factory__", task=CARD, chat=question, run={}),
        {"match": "ANY DOUBTS?", "text": "NOT ONE"},
        {"match": "You are the grader", "text": "VERDICT: pass\nCONFIDENCE: 0.9"},
        {"match": "# Card 1", "steps": [{"shell": "touch a"}], "text": "Done."},
    )
    assert "factory-grader" in greeting(run)["agents"]
    assert any("The request: make the file a" in "".join(r["user_texts"]) for r in run.requests)
    assert "NOT ONE" in run.process.stdout
    assert (project.card()["title"], project.card()["evidence"]) == (CARD["title"], "proven")


def test_claude_code_accepts_the_plugin_and_installs_it_from_the_marketplace(project):
    run = shell(
        project,
        f"""claude plugin validate --strict {CHECKOUT}
        claude plugin validate --strict {CHECKOUT}/plugin
        claude plugin marketplace add {CHECKOUT}
        claude plugin install factory@bandit-py
        {CLAUDE} '/factory:task a' --allowedTools mcp__plugin_factory_factory""",
        calling("mcp__plugin_factory_factory__", task=CARD),
    )
    assert "factory:playwright" in greeting(run)["slash_commands"]
    assert project.card()["title"] == CARD["title"]


def test_claude_code_and_codex_find_the_users_own_install(project):
    script = """factory install claude --user; claude mcp get factory
        factory install codex --user; codex mcp get factory"""
    said = shell(project, script).process.stdout
    assert all(words in said for words in ("User config", "enabled: true")), said


def test_opencode_adds_a_card(project):
    project.write({"opencode.jsonc": '{\n  // Mine.\n  "snapshot": false,\n}\n'})
    script = "factory install opencode; opencode run --command factory-task make the file a"
    run = shell(project, script, calling("factory_", task=CARD))
    assert "factory-grader" in json.dumps([request["body"] for request in run.requests])
    assert project.card()["checks"] == CARD["checks"]


def test_codex_adds_a_card(project):
    script = """factory install codex
        printf '[projects."%s"]\\ntrust_level = "trusted"\\n' "$PWD" >> ~/.codex/config.toml
        codex exec -c mcp_servers.factory.required=true \\
            --dangerously-bypass-approvals-and-sandbox '$factory-task make the file a'"""
    run = shell(project, script, calling("mcp__factory.", task=CARD))
    assert "factory-grader" in json.dumps([request["body"] for request in run.requests])
    assert project.card()["checks"] == CARD["checks"]
