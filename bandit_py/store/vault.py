"""Second hard links inside the git folder, so that `git clean -fdx` loses nothing."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from bandit_py.store.project import Project


def protect(project: Project, path: Path) -> None:
    twin = project.vault / path.relative_to(project.home)
    # A file system without hard links just goes without this safety.
    with suppress(OSError):
        if not (twin.exists() and twin.samefile(path)):
            twin.parent.mkdir(parents=True, exist_ok=True)
            twin.unlink(missing_ok=True)
            os.link(path, twin)


def restore(project: Project) -> bool:
    """Bring back what is missing from `.bandit/`. True if the vault held a log."""
    # The log goes last: while it is missing, the next command starts the restore again.
    for name in ("blobs", "harnesses", "events"):
        if (project.vault / name).is_dir():
            shutil.copytree(
                project.vault / name, project.home / name, copy_function=_link, dirs_exist_ok=True
            )
    return (project.vault / "events").is_dir()


def protect_profiles(project: Project) -> None:
    """Profiles may hold keys, so they are kept here and never in the log."""
    if not project.harnesses.is_dir():
        return
    for twin in (project.vault / "harnesses").glob("*.json"):
        if not (project.harnesses / twin.name).exists():
            twin.unlink()
    for profile in project.harnesses.glob("*.json"):
        protect(project, profile)


def _link(source: str, destination: str) -> None:
    with suppress(FileExistsError):
        os.link(source, destination)
