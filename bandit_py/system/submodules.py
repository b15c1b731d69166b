"""Fills a checkout's submodules from the project's own copies, with no network."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.checkout import Checkout
from bandit_py.system.git import Git, GitError

GITLINK = "160000 "


def fill(checkout: Checkout, spare: Sequence[str]) -> None:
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
    """A commit can only point at a submodule, so edits inside one would vanish."""
    for module, commit in _submodules(checkout):
        if not (module.exists and any(module.path.iterdir())):
            continue
        head = disk.content(module.path / ".git/HEAD")
        now = head.decode(errors="replace").strip() if isinstance(head, bytes) else commit
        is_moved = now != commit and now.isalnum() and module.source.resolve(now)
        if not is_moved and module.list_files("--modified"):
            name = module.path.relative_to(checkout.path)
            raise GitError(f"files in the submodule {name} were changed, which a card cannot land")
        refuse_edits(module)


def _submodules(checkout: Checkout) -> Iterator[tuple[Checkout, str]]:
    """Those that the user has checked out. The others stay empty, as they are for the user."""
    if not os.path.lexists(checkout.path / ".gitmodules"):
        return
    for entry in checkout.list_files("--stage"):
        if entry.startswith(GITLINK):
            fields, name = entry.split("\t", 1)
            own_copy = checkout.source.root / name
            if (own_copy / ".git").exists() and disk.is_direct(checkout.path, name):
                index = (
                    _indexes(checkout) / f"{hashlib.sha256(os.fsencode(name)).hexdigest()}.index"
                )
                source = Git(own_copy, checkout.source.env)
                yield Checkout(source, checkout.path / name, index), fields.split()[1]


def _indexes(checkout: Checkout) -> Path:
    return checkout.index.with_suffix(".modules")
