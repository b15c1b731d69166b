"""Copies the screenshots of failing tests to where they outlive the workspace."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bandit_py.gate.reports.report import ReportCase
from bandit_py.system.sandbox import package_caches
from bandit_py.system.workspace.workspace import Workspace

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
MAX_BYTES = 5_000_000
MAX_PER_RUN = 20
MAX_KEPT = 200


def resolve_paths(cases: list[ReportCase], folders: Sequence[Path]) -> list[ReportCase]:
    """Return the cases with each failed test's pictures as absolute paths, and no others.

    Runners disagree on what a relative path starts from, so each of `folders` is tried.
    """

    def locate(case: ReportCase) -> ReportCase:
        """Return the case with every path at which one of its pictures might be."""
        names = case.attachments[: MAX_PER_RUN * 2] if case.status == "failed" else ()
        paths = (folder / name for name in names if "\0" not in name for folder in folders)
        pictures = (os.path.realpath(path) for path in paths if path.suffix.lower() in SUFFIXES)
        return replace(case, attachments=tuple(dict.fromkeys(pictures)))

    return [locate(case) if case.attachments else case for case in cases]


def keep_copies(cases: list[ReportCase], workspace: Workspace, is_wanted: bool) -> list[ReportCase]:
    """Copy the cases' screenshots out of the workspace, and return cases that name the copies.

    Attachments that are not copied are dropped, which is all of them unless `is_wanted`.
    """
    wanted: list[str] = []
    if is_wanted:
        names = (name for case in cases for name in case.attachments)
        allowed = (name for name in names if _may_copy(Path(name), workspace))
        wanted = list(islice(allowed, MAX_PER_RUN))
    copies: dict[str, str] = {}
    if wanted:
        with suppress(OSError):
            copies = _copy(wanted, workspace)
    return [
        replace(case, attachments=tuple(filter(None, map(copies.get, case.attachments))))
        if case.attachments
        else case
        for case in cases
    ]


def _may_copy(path: Path, workspace: Workspace) -> bool:
    """Tell whether this is a small file in the workspace. A report may name any path."""
    is_inside = path.is_relative_to(workspace.folder.resolve())
    return is_inside and os.path.isfile(path) and path.stat().st_size <= MAX_BYTES  # noqa: PTH113


def _copy(names: list[str], workspace: Workspace) -> dict[str, str]:
    """Copy files into the actors' cache, prune old ones, and return each copy by its original.

    The actors' sandbox shows that cache. They can write there, so no link is followed.
    """
    actors = Workspace(workspace.project, workspace.folder.with_name("work"))
    folder = package_caches.folder(actors) / "screenshots"
    copies = {}
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        for name in names:
            copy = f"{time.time_ns()}{Path(name).suffix.lower()}"
            new = os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=handle)
            with os.fdopen(new, "wb") as file:
                file.write(Path(name).read_bytes())
            copies[name] = str(folder / copy)
        for old in sorted(os.listdir(handle))[:-MAX_KEPT]:  # noqa: PTH208
            with suppress(OSError):  # Another gate may be pruning too.
                os.unlink(old, dir_fd=handle)
    finally:
        os.close(handle)
    return copies
