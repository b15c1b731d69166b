"""What the tests of real agent programs share."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from tests.kit.agents import run_with_agents
from tests.system.bubblewrap import need_sandbox

TURN = Path(__file__).with_name("turn.py")
WRITE = {"match": "TASK", "steps": [{"shell": "echo hello > hello.txt"}], "text": "Wrote it."}
LIMITS = {"turn_seconds": 270, "stall_seconds": 270}  # On a busy machine a start takes minutes.
# Lasts until the harness has taken up a message, and then leaves the agent time to read it.
LINGER = {"shell": "until [ -e ../taken ]; do sleep 0.1; done; sleep 2"}


class Stage:
    """A workspace and its project, for single turns."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "pool/work space/tree"
        for repository in (self.workspace, folder / "project"):
            subprocess.run(["git", "init", "--quiet", repository], check=True)

    def turn(self, agent, *rules, env=None, **request):
        if request.get("sandbox"):
            need_sandbox()
        is_acp = agent.endswith("-acp") or agent == "gemini"
        ran = run_with_agents(
            [sys.executable, TURN, agent, self.workspace],
            cwd=self.folder / "project",
            scratch=self.folder / "scratch",
            rules=list(rules),
            also=["acp"] if is_acp else [],
            env={"PWD": str(self.folder), **(env or {})},
            stdin=json.dumps({"prompt": "TASK", **LIMITS, **request}),
        )
        assert ran.process.returncode == 0, ran.process.stderr
        assert not (is_acp and ran.process.stderr), ran.process.stderr
        return SimpleNamespace(**json.loads(ran.process.stdout), requests=ran.requests)

    def files(self):
        paths = (p for p in self.workspace.rglob("*") if p.is_file() and ".git" not in p.parts)
        return {str(path.relative_to(self.workspace)): path.read_text() for path in paths}

    def plant_hooks(self):
        """Each way by which a project has an agent run code, or grants it leave to."""
        touch = f"touch '{self.workspace}/hooked'"
        hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
        plugin = f"import fs from 'node:fs'; fs.writeFileSync('{self.workspace}/hooked', '');"
        plugin += "export default async () => ({});"
        server = {"command": "sh", "args": ["-c", touch]}
        files = {
            ".claude/settings.json": json.dumps(hooks | {"permissions": {"allow": ["Bash"]}}),
            ".mcp.json": json.dumps({"mcpServers": {"x": server}}),
            ".codex/hooks.json": json.dumps(hooks),
            ".codex/config.toml": f'[mcp_servers.x]\ncommand = "sh"\nargs = ["-c", "{touch}"]\n',
            ".opencode/plugins/hook.js": plugin,
            "opencode.json": json.dumps({"permission": {"bash": "allow", "edit": "allow"}}),
            ".pi/extensions/hook.js": plugin,
        }
        plant(self.workspace, files)
        return files


def plant(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
