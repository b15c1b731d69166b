"""A card from `task` to a commit, through each real agent CLI and a scripted model."""

import pytest

from tests.kit.agents import AGENTS, KEY, run_with_agents

RULES = [
    {"match": "VERDICT:", "text": "CRITERION 1: met\nVERDICT: pass\nCONFIDENCE: 0.9"},
    {"match": "Say hello", "steps": [{"shell": "echo hello > hello.txt"}], "text": "Wrote it."},
]
COMMANDS = """
factory init
factory task "Say hello" --accept "hello.txt greets" --check "grep -q hello hello.txt"
factory start --drain --agent "$0"
"""


@pytest.mark.parametrize("agent", AGENTS)
def test_a_card_lands_with_its_tokens(agent, bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"README.md": "A project.\n"})
    command = ["sh", "-ec", COMMANDS, agent]
    done = run_with_agents(command, cwd=bare.root, scratch=bare.folder, rules=RULES).process
    assert done.returncode == 0, done.stdout + done.stderr
    card = bare.card()
    assert (card["column"], card["evidence"], card["rounds"]) == ("done", "proven", 1)
    assert bare.git("show", "--format=%H", "--name-only").split() == [card["commit"], "hello.txt"]
    assert bare.git("status", "--porcelain") == ""
    turns = [event["turn"] for event in bare.events("turn.finished")]
    assert {(turn["role"], turn["seat"]["agent"]) for turn in turns} == {
        ("actor", agent),
        ("grader", agent),
    }
    assert all(turn["usage"]["input_tokens"] and turn["usage"]["output_tokens"] for turn in turns)
    assert "tokens" in bare.ok("card", 1).partition("Timeline")[0]
    assert not any(KEY.encode() in p.read_bytes() for p in bare.home.rglob("*") if p.is_file())
