"""Keeps the hosts that a workspace's commands were refused, in a file that they cannot write."""

from pathlib import Path

from bandit_py.system.workspace.workspace import Workspace

MAX_HOSTS = 10


def file(workspace: Workspace) -> Path:
    """Return the file that lists the refused hosts, one `name:port` a line."""
    return workspace.folder / "refused-hosts"


def add(workspace: Workspace, host: str) -> None:
    """Record that `host` was refused."""
    with file(workspace).open("a", encoding="utf-8") as lines:
        lines.write(f"{host}\n")


def take(workspace: Workspace) -> tuple[str, ...]:
    """Return the first few hosts that were refused since the last call, and forget them all."""
    path = file(workspace)
    if not path.exists():
        return ()
    hosts = path.read_text(encoding="utf-8", errors="replace").split()
    path.unlink()
    return tuple(dict.fromkeys(hosts))[:MAX_HOSTS]
