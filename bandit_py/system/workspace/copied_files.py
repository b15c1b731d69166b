"""Copies the user's untracked files that `copy` names into a workspace."""

from collections.abc import Sequence

from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.checkout import NEVER_COMMITTED
from bandit_py.system.workspace.workspace import Workspace


def copy_into(workspace: Workspace, globs: Sequence[str]) -> list[str]:
    """Copy the user's untracked files that match into the workspace, and return their paths.

    A file that the workspace's commit tracks is not overwritten.
    """
    if not globs:
        return []
    project = workspace.project
    tracked = {entry.split("\t", 1)[1] for entry in workspace.files.tracked(_bare(globs))}
    names = [name for name in files_to_copy(project, globs) if name not in tracked]
    for name in names:
        disk.place((project.root / name).resolve(), workspace.path, name)
    return names


def files_to_copy(project: Git, globs: Sequence[str]) -> list[str]:
    """Return the untracked files in the user's checkout that match the `copy` globs."""
    bare = _bare(globs)
    rooted = [glob.lstrip("/") if "/" in glob else f"**/{glob}" for glob in bare]
    wanted = [f":(glob){glob}{below}" for glob in rooted for below in ("", "/**")]
    skipped = [
        f"--exclude={name}" for name in NEVER_COMMITTED if not any(name in glob for glob in globs)
    ]
    found = project.fields("ls-files", "-z", "--others", *skipped, "--", *wanted)
    return [name for name in found if (project.root / name).is_file()]


def _bare(globs: Sequence[str]) -> list[str]:
    """Return the globs without a leading "./" or a trailing slash."""
    return [glob.removeprefix("./").removesuffix("/") for glob in globs]
