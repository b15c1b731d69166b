"""Says what a command may do with files where srt is the whole sandbox, as on macOS."""

from collections.abc import Sequence
from pathlib import Path

from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import mounts
from bandit_py.system.sandbox.srt import FileRules
from bandit_py.system.workspace import siblings
from bandit_py.system.workspace.workspace import Workspace


def rules(
    command: Command,
    workspace: Workspace,
    extra_writable: Sequence[Path],
    read_only: Sequence[Path],
    hide: Sequence[Path],
) -> FileRules:
    """Return the rules that open and hide the same paths as bubblewrap's mounts do."""
    return FileRules(
        writable=mounts.writable_paths(workspace, extra_writable),
        read_only=mounts.read_only_paths(command, workspace, read_only),
        readable=list(siblings.links(workspace)),
        hidden=mounts.hidden_paths(workspace.project, command.env, hide, extra_writable),
    )


def temporary_variables(workspace: Workspace) -> dict[str, str]:
    """Make a folder for temporary files, since /tmp is shared, and return variables to name it."""
    folder = workspace.scratch / "tmp"
    folder.mkdir(parents=True, exist_ok=True)
    return {"TMPDIR": str(folder), "CLAUDE_CODE_TMPDIR": str(folder)}
