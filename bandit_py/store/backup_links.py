"""Keeps a second hard link to each file in the git folder, so `git clean -fdx` loses nothing."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from bandit_py.store.files import make_folder, require_settled
from bandit_py.store.paths import ProjectPaths


def protect(project: ProjectPaths, path: Path) -> None:
    """Give the file a backup link, if the file system has hard links. `doctor` says if not."""
    with suppress(OSError):
        make_backup_link(project, path)


def make_backup_link(project: ProjectPaths, path: Path) -> None:
    """Give the file a second hard link in the git folder unless it has one, or raise `OSError`."""
    backup = backup_path(project, path)
    if backup.exists() and backup.samefile(path):
        return
    make_folder(backup.parent)
    draft = backup.with_name(f".draft-{uuid.uuid4().hex}")
    os.link(path, draft)
    draft.replace(backup)


def backup_path(project: ProjectPaths, path: Path) -> Path:
    """Return where in the git folder the backup link of a path under `.bandit/` belongs."""
    return project.private_dir / path.relative_to(project.home)


def mirror(project: ProjectPaths, paths: list[Path]) -> None:
    """Back up `paths`, which are all the files of one folder, and set aside its other backups."""
    for path in paths:
        protect(project, path)
    backups = {backup_path(project, path) for path in paths}
    if not backups or not all(backup.exists() for backup in backups):
        return
    folder = backup_path(project, paths[0]).parent
    for stale in set(folder.glob("[!.]*")) - backups:
        stale.replace(stale.with_name(f".removed-{stale.name}"))


def protect_tree(project: ProjectPaths, folder: Path) -> None:
    """Back up every file under the folder, and drop the backups of those that a person deleted.

    If the log is gone too, it was `git clean` that deleted them, so the backups stay.
    """
    for path in filter(Path.is_file, folder.rglob("*")):
        protect(project, path)
    for backup in _files_under(backup_path(project, folder)):
        if not _original_path(project, backup).exists() and project.events.is_dir():
            backup.unlink()


def restore(project: ProjectPaths) -> bool:
    """Bring back what is missing from `.bandit/`, and tell whether the backups held a log."""
    # The log goes last: while it is missing, the next command starts the restore again.
    for name in ("blobs", "harnesses", "evals", "events"):
        _restore_folder(project, name)
    return any(project.private_dir.glob("events/*.jsonl"))


def protect_profiles(project: ProjectPaths) -> None:
    """Back up the agents' profiles, or restore them if their whole folder is gone.

    Profiles may hold keys, so they are kept here and never in the log.
    """
    if not project.harnesses.is_dir():
        _restore_folder(project, "harnesses")
    for profile in project.harnesses.glob("*.json"):
        protect(project, profile)
    for backup in backup_path(project, project.harnesses).glob("*.json"):
        if not _original_path(project, backup).exists():
            require_settled(project.harnesses)  # The whole folder may be on its way out.
            if project.harnesses.is_dir():
                backup.unlink()


def _restore_folder(project: ProjectPaths, name: str) -> None:
    """Link each backup of the folder `.bandit/NAME` back into place, where the file is missing."""
    for backup in _files_under(project.private_dir / name):
        if backup.name.startswith((".draft-", ".removed-")):
            continue
        path = _original_path(project, backup)
        make_folder(path.parent)
        with suppress(FileExistsError):
            os.link(backup, path)


def _original_path(project: ProjectPaths, backup: Path) -> Path:
    """Return the path under `.bandit/` that a backup link stands for."""
    return project.home / backup.relative_to(project.private_dir)


def _files_under(folder: Path) -> list[Path]:
    """Return the files at any depth under the folder, sorted."""
    return sorted(path for path in folder.rglob("*") if path.is_file())
