"""Lists the files of a workspace that may leave it."""

from collections.abc import Iterator
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git.repository import Git


def tracked_files(top: Path) -> Iterator[str]:
    """Yield the paths that git tracks under `top`, those in submodules included.

    What the `copy` or `setup` settings added is left out, whether it is ignored or not.
    """
    if not (top / ".git").exists():
        return
    # The monitor is the one program that this command would take from the workspace's config.
    options = ("--git-dir=.git", "-c", "core.fsmonitor=false")
    for name in Git(top).fields(*options, "ls-files", "-z", "--deduplicate"):
        path = top / name
        if not disk.is_direct(top, name) or ".." in Path(name).parts or name.startswith("/"):
            continue
        if path.is_symlink() or path.is_file():
            yield name
        else:
            yield from (f"{name}/{inner}" for inner in tracked_files(path))
