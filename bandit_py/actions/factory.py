"""Finds a project and opens it. Every action starts here."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bandit_py.actions.agent_detection import READ_ONLY_REFUSAL, has_agent_role, is_agent
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.state import State
from bandit_py.daemon.file_edits import record_file_edits
from bandit_py.daemon.jobs.lost_commits import check_targets, moved_targets
from bandit_py.store.legacy_folders import refuse_legacy_folders
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.store import Store, Transaction
from bandit_py.system.git.repository import Git, GitError

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Factory:
    """An open project: its store and its git repository."""

    store: Store
    git: Git

    @property
    def project(self) -> ProjectPaths:
        """Return the paths of the project's files."""
        return self.store.project

    @contextmanager
    def session(self, *cards: int) -> Iterator[State]:
        """Hold the lock and give the state to read, after recording people's edits to files."""
        with self.transaction(*cards) as transaction:
            yield transaction.state

    @contextmanager
    def transaction(self, *cards: int) -> Iterator[Transaction]:
        """Hold the lock and give the right to append, after recording people's edits to files.

        That includes edits to the files of the cards numbered `cards`.
        """

        def record_edits(transaction: Transaction) -> None:
            """Record edits to files. If an agent runs this, make the store read-only instead."""
            state = transaction.state
            self.store.refusal = READ_ONLY_REFUSAL if is_agent(state) else None
            if not self.store.refusal:
                record_file_edits(
                    transaction, self.git, [n for n in cards if 1 <= n <= state.card_count]
                )

        with ExitStack() as lock:
            transaction = lock.enter_context(self.store.transaction(record_edits))
            if not self.store.refusal and (moved := moved_targets(transaction.state, self.git)):
                lock.close()  # Reading history can be slow.
                check_targets(self.store, self.git, moved)
                transaction = lock.enter_context(self.store.transaction(record_edits))
            state = transaction.state
            numbers = [n for n in cards if 1 <= n <= state.card_count]
            if not self.store.refusal:
                self._sync_with_children(transaction, numbers)
            seq = state.seq
            yield transaction
            if state.seq > seq and not self.store.refusal:
                self._sync_with_children(transaction, numbers)

    def _sync_with_children(self, transaction: Transaction, numbers: list[int]) -> None:
        """Bring those of the cards that a child factory works on in step with the child's cards."""
        state = transaction.state
        if not state.family.children:
            return
        for number in numbers:
            card = state.cards[number]
            if card.mirror:
                from bandit_py.daemon.family.card_sync import sync_with_child

                # The daemon tries again, and says why a child is out of reach.
                with suppress(FactoryError, OSError):
                    sync_with_child(transaction, card)

    def require_human(self) -> None:
        """Raise if one of the factory's agents runs this command.

        Call it before a change that no event records, and not while holding the lock.
        """
        if has_agent_role():
            raise RefusedError(READ_ONLY_REFUSAL)
        if self.project.exists:
            with self.store.locked() as state:
                if is_agent(state):
                    raise RefusedError(READ_ONLY_REFUSAL)


def require_human_in(folder: Path, warn: Warn) -> None:
    """Raise if an agent runs this command. `folder` need have no factory and no repository."""
    if has_agent_role():
        raise RefusedError(READ_ONLY_REFUSAL)
    if any(
        (root / ".bandit").is_dir() and (root / ".git").exists()
        for root in (folder, *folder.parents)
    ):
        factory_at(find_project(folder), warn).require_human()


def open_factory(folder: Path, warn: Warn) -> Factory:
    """Open the factory that `folder` is in, or raise if `factory init` has not been run."""
    factory = factory_at(find_project(folder), warn)
    if not factory.project.exists:
        raise FactoryError(f"{factory.project.root} has no factory yet. Run `factory init` there.")
    return factory


def factory_at(project: ProjectPaths, warn: Warn) -> Factory:
    """Return a Factory for `project`, which need not have been initialised yet."""
    refuse_legacy_folders(project)
    return Factory(Store(project, warn), Git(project.root))


def find_project(folder: Path) -> ProjectPaths:
    """Return the nearest repository with a `.bandit/`, or else the one that `folder` is in."""
    for root in (folder, *folder.parents):
        if (root / ".bandit").is_dir() and (root / ".git").is_dir():
            return ProjectPaths(root, root / ".git")
        if (root / ".bandit").is_dir() and (root / ".git").exists():
            return repository_of(root)
    return repository_of(folder)


def repository_of(folder: Path) -> ProjectPaths:
    """Return the paths of the git repository that `folder` is in, or raise if there is none."""
    done = Git(folder).attempt("rev-parse", "--show-toplevel")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()
        if "not a git repository" not in cause:
            raise GitError(f"git cannot use {folder}: {cause}")
        raise FactoryError(
            f"{folder} is not in a git repository. Go to your project, or run `git init` here."
        )
    root = Path(os.fsdecode(done.stdout).removesuffix("\n"))
    return ProjectPaths(root, Git(root).git_dir)
