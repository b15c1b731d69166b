"""Second hard links inside the git folder, so that `git clean -fdx` loses nothing."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from bandit_py.store.files import make_folder, require_settled
from bandit_py.store.paths import ProjectPaths


def protect(project: ProjectPaths, path: Path) -> None:
    # A file system without hard links goes without this safety, and `doctor` says so.
    with suppress(OSError):
        link_twin(project, path)


def link_twin(project: ProjectPaths, path: Path) -> None:
    """Give the file a second hard link in the git folder, unless it has one."""
    twin = backup_path(project, path)
    if not (twin.exists() and twin.samefile(path)):
        make_folder(twin.parent)
        draft = twin.with_name(f".draft-{uuid.uuid4().hex}")
        os.link(path, draft)
        draft.replace(twin)


def backup_path(project: ProjectPaths, path: Path) -> Path:
    return project.vault / path.relative_to(project.home)


def mirror(project: ProjectPaths, paths: list[Path]) -> None:
    """Protect all the files of one folder, and set aside the twins of those that left it."""
    for path in paths:
        protect(project, path)
    twins = {backup_path(project, path) for path in paths}
    if twins and all(twin.exists() for twin in twins):
        for twin in set(backup_path(project, paths[0]).parent.glob("[!.]*")) - twins:
            twin.replace(twin.with_name(f".removed-{twin.name}"))


def protect_tree(project: ProjectPaths, folder: Path) -> None:
    """What a person has deleted is forgotten, unless the log is gone too."""
    for path in filter(Path.is_file, folder.rglob("*")):
        protect(project, path)
    for twin in filter(Path.is_file, list(backup_path(project, folder).rglob("*"))):
        if (
            not (project.home / twin.relative_to(project.vault)).exists()
            and project.events.is_dir()
        ):
            twin.unlink()


def restore(project: ProjectPaths) -> bool:
    """Bring back what is missing from `.bandit/`. True if the vault held a log."""
    # The log goes last: while it is missing, the next command starts the restore again.
    for name in ("blobs", "harnesses", "evals", "events"):
        _restore_folder(project, name)
    return any(project.vault.glob("events/*.jsonl"))


def protect_profiles(project: ProjectPaths) -> None:
    """Profiles may hold keys, so they are kept here and never in the log."""
    if not project.harnesses.is_dir():
        _restore_folder(project, "harnesses")
    for profile in project.harnesses.glob("*.json"):
        protect(project, profile)
    for twin in (project.vault / "harnesses").glob("*.json"):
        if not (project.harnesses / twin.name).exists():
            require_settled(project.harnesses)  # The whole folder may be on its way out.
            if project.harnesses.is_dir():
                twin.unlink()


def _restore_folder(project: ProjectPaths, name: str) -> None:
    for twin in filter(Path.is_file, sorted((project.vault / name).rglob("*"))):
        if twin.name.startswith((".draft-", ".removed-")):
            continue
        path = project.home / twin.relative_to(project.vault)
        make_folder(path.parent)
        with suppress(FileExistsError):
            os.link(twin, path)
