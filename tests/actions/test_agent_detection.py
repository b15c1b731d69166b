import json
import shlex
import sys

from tests.kit.counterparts import CHECKOUT

DECIDING = [
    "approve 1",
    "retry 1 --check true",
    "edit 1 --check true",
    "cancel 1",
    "task More",
    "chat grader pass",
    "pause",
    "stop",
    "start --detach",
    "clean",
    "replay",
    "init --share",
    "install claude",
    "install codex --user",
    "eval --dry-run",
    "panes close",
    "principles lax",
    "plan more",
    "ask why",
    "context",
    "serf spy",
]
# It runs inside a turn, and gives the server none of that turn's environment.
CALLER = """
import json, sys, types
from pathlib import Path
from tests.mcp.client import serving
root, folder, env = Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
with serving(types.SimpleNamespace(root=root, folder=folder, env=env)) as client:
    print(client.ok("card", id=1)["column"])
    print(client.error("retry", id=1, checks=["true"]))
    print(client.error("stop"))
"""


def files(project):
    """Blobs and git's objects count for nothing until an event or a ref names them."""
    found = (p for folder in (project.root, project.folder / "home") for p in folder.rglob("*"))
    kept = (path for path in found if path.is_file() and "snapshot.db" not in path.name)
    return {path: path.read_bytes() for path in kept if not {"blobs", "objects"} & set(path.parts)}


def test_no_command_lets_an_agent_change_anything(project):
    project.configure(consult="never")
    project.script(work="touch a")
    project.task("No evidence")
    project.drain()
    assert project.board()["review"] == [1]
    before = files(project)
    project.env["FACTORY_ROLE"] = "actor"
    for command in DECIDING:
        done = project.run(*command.split())
        assert (done.returncode, "may look" in done.stderr) == (1, True), (command, done.stderr)
    assert project.card()["column"] == "review"
    assert files(project) == before


def test_a_server_that_an_agent_starts_only_looks(project):
    words = [sys.executable, "-c", CALLER, project.root, project.folder, json.dumps(project.env)]
    command = shlex.join(map(str, words))
    project.configure(consult="never")
    project.script(work=f'touch a; PYTHONPATH={CHECKOUT} {command} > "$CONTROL/said" 2>&1')
    project.task("A", "--check", "test -f a")
    project.ok("start", "--drain")
    column, *refusals = (project.control / "said").read_text().splitlines()
    assert (column, ["may look" in line for line in refusals]) == ("in-progress", [True, True])
    assert project.card()["checks"] == ["test -f a"]
