"""A worker's own folder: a git repository with its blobs, profiles and the files for `copy`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.events.results import Work
from bandit_py.core.secrets import Secrets
from bandit_py.remote.worker_step import UNSENT_REFS
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import ProjectServices
from bandit_py.store.blobs import Blobs
from bandit_py.store.locks import daemon_lock, daemon_runs
from bandit_py.store.paths import ProjectPaths
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.process import reaper
from bandit_py.system.workspace.pool import WorkspacePool, workspaces_folder


@contextmanager
def open_worker_folder(
    root: Path, gates_only: bool, say: Callable[[str], None]
) -> Iterator[ProjectServices]:
    """Create or reopen a worker's folder, lock it, and yield the services for its steps.

    Refuse another repository, a folder in use, and that of the other kind of worker.
    """
    project = ProjectPaths(root, root / ".git")
    git = Git(root)
    mark = project.private_dir / "worker"
    kind = "gates-only" if gates_only else "full"
    if not mark.exists():
        if project.git_dir.exists():  # A worker moves branches at will.
            raise FactoryError(f"{root} is a repository already. Give the worker a new --folder.")
        project.private_dir.mkdir(parents=True)
        mark.write_text(kind)
    if mark.read_text() != kind:
        raise FactoryError(
            f"{root} was a {mark.read_text()} worker's. Hidden checks and actors never share a "
            "folder, so give this one a new --folder."
        )
    if daemon_runs(project):
        raise FactoryError(f"Another worker runs in {root}. Give this one its own --folder.")
    with ExitStack() as stack:
        stack.enter_context(daemon_lock(project))
        git.require_version()
        git.run("init", "--quiet", "--initial-branch=worker")
        project.harnesses.mkdir(parents=True, exist_ok=True)
        secrets = Secrets(os.environ)
        pool = WorkspacePool(git, workspaces_folder(root))
        _free_workspaces(pool, say)
        yield ProjectServices(project, git, pool, Blobs(project, secrets), secrets)


def _free_workspaces(pool: WorkspacePool, say: Callable[[str], None]) -> None:
    """Commit under a ref the edits that a dead worker left, and free their workspaces.

    The daemon went on from that worker's last snapshot, so the rest is only kept here.
    """
    for workspace in pool.existing():
        if lease := card_commits.read_lease(workspace):
            reaper.reap(lease.token)
            try:
                ref = f"{UNSENT_REFS}/{lease.token}"
                card_commits.keep_edits(workspace, lease, partial(_put_under, pool.git, ref))
                say(f"The edits of an unfinished turn for {lease.branch} are kept as {ref}.")
            except GitError as error:
                say(f"Edits for {lease.branch} are left in {workspace.path}: {error}.")
    card_commits.release_kept(pool)


def _put_under(git: Git, ref: str, work: Work) -> Work:
    """Point `ref` at the work's head, and return the work."""
    git.run("update-ref", ref, work.head)
    return work
