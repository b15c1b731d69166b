"""Fills a checkout's submodules from the project's own copies, with no network."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.workspace.checkout import GITLINK, Checkout


def fill(checkout: Checkout, spare: Sequence[str]) -> None:
    """Check out each submodule, recursively, keeping untracked files that match `spare`.

    Raises FileExistsError if an earlier submodule is gone, so that the caller starts afresh.
    """
    indexes = set()
    for module, commit in _submodules(checkout):
        if module.source.resolve(commit) is None:
            raise GitError(
                f"The submodule {module.source.root} lacks commit {commit[:12]}. "
                "Run `git fetch` in it."
            )
        module.fill(commit, spare)
        fill(module, spare)
        indexes.add(module.index)
    if set(_indexes(checkout).glob("*.index")) - indexes:
        raise FileExistsError("A submodule that is gone may have left files behind.")


def refuse_edits(checkout: Checkout) -> None:
    """Raise GitError if tracked files inside a submodule were edited.

    A commit can only point at a submodule, so such edits would vanish.
    """
    for module, commit in _submodules(checkout):
        if not (module.exists and any(module.path.iterdir())):
            continue
        head = disk.content(module.path / ".git/HEAD")
        current = head.decode(errors="replace").strip() if isinstance(head, bytes) else commit
        is_moved = current != commit and current.isalnum() and module.source.resolve(current)
        if not is_moved and module.list_files("--modified"):
            name = module.path.relative_to(checkout.path)
            raise GitError(f"files in the submodule {name} were changed, which a card cannot land")
        refuse_edits(module)


def new_files(checkout: Checkout, leave_out: Sequence[str]) -> Iterator[str]:
    """List the files that were added inside submodules, and that git does not ignore."""
    for module, _ in _submodules(checkout):
        if module.exists:
            own = module.list_files("--others", "--exclude-standard", patterns=leave_out)
            folder = module.path.relative_to(checkout.path)
            yield from (f"{folder}/{name}" for name in (*own, *new_files(module, leave_out)))


def _submodules(checkout: Checkout) -> Iterator[tuple[Checkout, str]]:
    """Yield the checkout and commit of each submodule that the user has checked out.

    The others stay empty, as they are for the user.
    """
    if not os.path.lexists(checkout.path / ".gitmodules"):
        return
    for name, entry in checkout.entries().items():
        if entry.mode == GITLINK:
            own_copy = checkout.source.root / name
            if (own_copy / ".git").exists() and disk.is_direct(checkout.path, name):
                digest = hashlib.sha256(os.fsencode(name)).hexdigest()
                index = _indexes(checkout) / f"{digest}.index"
                source = Git(own_copy, checkout.source.env)
                yield Checkout(source, checkout.path / name, index), entry.object


def _indexes(checkout: Checkout) -> Path:
    """Return the folder that holds the index files of the checkout's submodules."""
    return checkout.index.with_suffix(".modules")
