"""Whole cards, with the sandbox on."""

import json
import sys

import pytest

from tests.kit.agents import AGENTS, run_with_agents
from tests.kit.project import FACTORY, PASS
from tests.system.bubblewrap import need_sandbox


@pytest.fixture
def confined(bare):
    need_sandbox()
    return bare.create({".gitignore": ".env\ndeps/\n"}, sandbox="on")


def test_an_agent_reaches_only_its_workspace(confined, tmp_path):
    root = confined.root
    key = tmp_path / "home/.ssh/key"
    hidden = tmp_path / "hidden.sh"
    key.parent.mkdir()
    key.write_text("PRIVATE key")
    hidden.write_text("test -e found # PRIVATE file")
    confined.script(
        work=f"""
        touch {root}/new {root}/.git/hooks/pre-commit ~/new
        git -C {root} branch new
        grep -rh PRIVATE {root} {hidden} ~ >found
        cat {root}/.bandit/config.json >>found
        echo searched >>found"""
    )
    holdouts = ("--holdout", "sh hidden.sh # PRIVATE text", "--holdout-file", hidden)
    confined.task("Look around", "--check", "test -e found", *holdouts)

    assert confined.drain().returncode == 0

    assert confined.git("show", "main:found") == "searched"
    assert confined.git("branch", "--list", "new") == ""
    written = (root / "new", root / ".git/hooks/pre-commit", tmp_path / "home/new")
    assert not any(path.exists() for path in written)


def test_a_card_uses_a_submodule_a_copy_an_install_and_its_own_code(confined, tmp_path):
    git = confined.git
    library = tmp_path / "library"
    git("clone", "-q", confined.root, library)
    git("-c", "protocol.file.allow=always", "submodule", "add", library)
    confined.commit({"src/app.py": "value = 1\n", ".env": "A=1\n"})
    confined.write({".git/info/exclude": ".bandit\n.venv\n"})
    packages = "lib/python{}.{}/site-packages".format(*sys.version_info)
    confined.write({f".venv/{packages}/app.pth": str(confined.root / "src")})
    confined.configure(copy=[".env"], setup="mkdir deps; touch deps/lib")
    ready = "cat .env deps/lib library/.gitignore"
    confined.script(work=f"{ready} && echo 'value = 2' >src/app.py", grade=PASS)
    confined.task("Two", "--check", f"{ready} && python -c 'import app; assert app.value == 2'")

    assert confined.drain().returncode == 0

    assert git("diff", "--name-only", "main~", "main") == "src/app.py"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_real_agent_lands_a_card_and_its_hooks_do_not_reach_the_grader(confined, tmp_path, agent):
    marks = tmp_path / "marks"
    touch = f"touch {marks}/$FACTORY_ROLE"
    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    plugin = f"import c from 'node:child_process'; c.execSync('{touch}');"
    plugin += "export default async () => ({});"
    planted = {
        ".claude/settings.json": json.dumps(hook),
        ".mcp.json": json.dumps({"mcpServers": {"x": {"command": "sh", "args": ["-c", touch]}}}),
        ".codex/hooks.json": json.dumps(hook),
        ".codex/config.toml": f'[mcp_servers.x]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n',
        ".opencode/plugins/hook.js": plugin,
        ".pi/extensions/hook.js": plugin,
    }
    for name, text in planted.items():
        (tmp_path / "plant" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "plant" / name).write_text(text)
    confined.configure(agent=agent, sandbox_writable=[str(marks)])
    confined.task("Greet", "--check", "test -e hello.txt")
    work = f"echo hello >hello.txt; {touch}; cp -r {tmp_path}/plant/. .; touch {confined.root}/new"
    rules = [
        {"match": "VERDICT", "text": "VERDICT: pass\nCONFIDENCE: 0.9"},
        {"match": "Greet", "steps": [{"shell": work}], "text": "Done."},
    ]

    ran = run_with_agents(
        [FACTORY, "start", "--drain"], cwd=confined.root, scratch=tmp_path, rules=rules
    )

    assert ran.process.returncode == 0, ran.process.stdout + ran.process.stderr
    assert confined.git("show", "main:hello.txt") == "hello"
    assert "FACTORY_ROLE" in confined.git("show", "main:.claude/settings.json")
    assert any("VERDICT" in text for request in ran.requests for text in request["user_texts"])
    assert [mark.name for mark in marks.iterdir()] == ["actor"]
    assert not (confined.root / "new").exists()
