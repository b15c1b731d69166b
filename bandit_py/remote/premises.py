"""A worker's own folder: a git repository with its blobs, profiles and the files for `copy`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.results import Work
from bandit_py.core.secrets import Secrets
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Site
from bandit_py.remote.shift import UNSENT_REFS
from bandit_py.store.blobs import Blobs
from bandit_py.store.locks import daemon_lock, daemon_runs
from bandit_py.store.project import Project
from bandit_py.system import reaper
from bandit_py.system.git import Git, GitError
from bandit_py.system.pool import Pool, workspaces_folder


@contextmanager
def open_site(root: Path, gates_only: bool, say: Callable[[str], None]) -> Iterator[Site]:
    project, git = Project(root, root / ".git"), Git(root)
    mark, kind = project.vault / "worker", "gates-only" if gates_only else "full"
    if not mark.exists():
        if project.git_dir.exists():  # A worker moves branches at will.
            raise FactoryError(f"{root} is a repository already. Give the worker a new --folder.")
        project.vault.mkdir(parents=True)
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
        secrets, pool = Secrets(os.environ), Pool(git, workspaces_folder(root))
        _free_workspaces(pool, say)
        yield Site(project, git, pool, Blobs(project, secrets), secrets)


def _free_workspaces(pool: Pool, say: Callable[[str], None]) -> None:
    """The daemon went on from the last snapshot of a worker that died. The rest is kept here."""
    for workspace in pool.existing():
        if lease := works.read_lease(workspace):
            reaper.reap(lease.token)
            try:
                ref = f"{UNSENT_REFS}/{lease.token}"
                works.keep_edits(workspace, lease, partial(_put_under, pool.git, ref))
                say(f"The edits of an unfinished turn for {lease.branch} are kept as {ref}.")
            except GitError as error:
                say(f"Edits for {lease.branch} are left in {workspace.path}: {error}.")
    works.release_kept(pool)


def _put_under(git: Git, ref: str, work: Work) -> Work:
    git.run("update-ref", ref, work.head)
    return work
