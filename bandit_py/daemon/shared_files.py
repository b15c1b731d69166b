"""Asks git which of the factory's files are tracked, and chooses the branch whose files hold."""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path

from bandit_py.core.events import Event
from bandit_py.core.state import State
from bandit_py.store import config_files
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.shared_files import SharedFiles, TrackedFile
from bandit_py.store.store import Transaction
from bandit_py.system.git.repository import Git, GitError

# An older lock on the index belongs to an open editor or a crash, and not to a checkout.
CHECKOUT_SECONDS = 10


def record_shared_files(transaction: Transaction, git: Git) -> None:
    """Log new versions of the config, the plan and the serfs' files."""
    _record_changes(transaction, git, config_files.changed_config)
    record_texts(transaction, git)


def record_texts(transaction: Transaction, git: Git) -> None:
    """Log new versions of the plan and the serfs' files."""
    _record_changes(transaction, git, config_files.changed_texts)


def shared_files(project: ProjectPaths, git: Git, target: str | None) -> SharedFiles:
    """Return the files of `target`. With no such branch, they are the ones on disk."""
    branch = git.current_branch()
    head = git.tip(branch) if branch else git.resolve("HEAD")
    tip = git.tip(target) if target else None
    return SharedFiles(
        project,
        target_commit=tip or head,
        head_commit=head,
        list_tracked=partial(_tracked, git.root),
        read_object=partial(_read_object, git.root),
    )


def is_checkout_steady(shared: SharedFiles, git: Git) -> bool:
    """Tell whether no checkout ran while the files were read, so that they can be trusted.

    Git writes a branch's files first, and then moves HEAD.
    """
    if shared.checked_out and _is_checking_out(shared.project):
        return False
    return shared.checked_out == shared_files(shared.project, git, None).checked_out


def _record_changes(
    transaction: Transaction, git: Git, find_changes: Callable[..., Iterable[Event]]
) -> None:
    """Append the events that `find_changes` yields, unless git is switching branches."""
    store = transaction.store
    shared = shared_files(store.project, git, _leading_target(store.state))
    changes = list(find_changes(shared, store.blobs, store.state, store.warn))
    if changes and is_checkout_steady(shared, git):
        transaction.append(*changes)


def _leading_target(state: State) -> str | None:
    """Return the branch whose files hold for the whole factory: an open card's target."""
    if cards := [card for card in state.open_cards() if not card.spec.to]:
        return next((card for card in cards if card.is_active), cards[0]).spec.onto
    if state.card_count and state.daemon and not state.has_stopped:
        return state.cards[state.card_count].spec.onto
    return None


def _is_checking_out(project: ProjectPaths) -> bool:
    """Tell whether git locked its index in the last few seconds."""
    try:
        return time.time() - (project.git_dir / "index.lock").stat().st_mtime < CHECKOUT_SECONDS
    except FileNotFoundError:
        return False


@lru_cache(maxsize=16)
def _tracked(root: Path, commit: str | None) -> dict[str, TrackedFile]:
    """Return the files under `.bandit/` in `commit`, by their paths within that folder."""
    files = {}
    entries = Git(root).fields("ls-tree", "-rz", commit, "--", ".bandit/") if commit else []
    for entry in entries:
        details, _, path = entry.partition("\t")
        mode, kind, object_id = details.split()
        if kind == "blob":
            files[path.removeprefix(".bandit/")] = TrackedFile(object_id, mode == "100755")
    return files


@lru_cache(maxsize=256)
def _read_object(root: Path, object_id: str) -> bytes:
    """Return the content of a git blob."""
    done = Git(root).attempt("cat-file", "blob", object_id)
    if done.returncode:
        raise GitError(f"git cat-file failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
