"""What the sandbox shows at the path of the user's checkout: links to the workspace's files.

So a link, an editable install or a script that names the checkout reaches the candidate's code.
What is untracked in the checkout stays, since installed tools live there.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.checkout import BYTECODE
from bandit_py.system.workspace.checkout_paths import checkouts
from bandit_py.system.workspace.workspace import Workspace

# Bubblewrap takes 9,000 arguments, and each mount slows its start.
MAX_UNTRACKED = 200
MAX_LINKS = 1500
_CACHES = (*BYTECODE, ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".DS_Store")

Mount = tuple[Path, tuple[str, ...]]  # The place, and the option that goes before it.


def views(
    workspace: Workspace, programs: Sequence[Path], kept: Sequence[Path]
) -> dict[Path, list[Mount]]:
    """Return, for each checkout of the user's, the mounts that show the workspace in its place.

    The paths in `kept` remain the user's. So do the `programs`, such as a hook or an agent, with
    the whole top-level folder of each, since they may load the files around them.
    """
    found: dict[Path, list[Mount]] = {}
    variables = "\0".join(os.environ.values())
    for checkout in checkouts(workspace.project):
        if checkout in kept:
            continue
        wanted = [Path(name.parts[0]) for name in _inside(checkout, programs)]
        wanted += _inside(checkout, kept)
        links = 0
        # There may be dozens of other worktrees, so those that nothing refers to are empty.
        if checkout == workspace.project.root.resolve():
            links = MAX_LINKS
        if links or str(checkout) in variables:
            git = workspace.project.in_folder(checkout, {})
            wanted += [*_submodule_repositories(git), *_untracked(git)]
        found[checkout] = list(_view(workspace.path.resolve(), checkout, wanted, links))
    return found


def _view(tree: Path, checkout: Path, wanted: Sequence[Path], links: int) -> Iterator[Mount]:
    """Yield the mounts that replace one checkout with links to the workspace at `tree`.

    The `wanted` paths of the checkout stay visible, read-only. `links` limits the number of links.
    """
    shown, listings = _choose_shown(tree, wanted, links)
    yield checkout, ("--tmpfs",)
    for name in shown:
        path = checkout / name
        if path.is_symlink():
            yield path, ("--symlink", str(path.readlink()))
        else:
            yield path, ("--ro-bind-try", str(path))
    own = [folder / name for folder, names in listings.items() for name in names]
    for name in own[:links]:
        if name not in listings and shown.isdisjoint((name, *name.parents)):
            yield checkout / name, ("--symlink", str(tree / name))


def _choose_shown(
    tree: Path, wanted: Sequence[Path], links: int
) -> tuple[set[Path], dict[Path, list[str]]]:
    """Return the `wanted` paths that fit the limits, and what `tree` has in their folders."""
    shown: set[Path] = set()
    listings = {Path(): _names(tree)}
    for name in wanted:
        if len(shown) >= MAX_UNTRACKED or not shown.isdisjoint(name.parents):
            continue
        new = {folder: _names(tree / folder) for folder in name.parents if folder not in listings}
        if new and links and sum(map(len, (listings | new).values())) > links:
            continue
        listings |= new
        shown.add(name)
    return shown, listings


def _inside(checkout: Path, paths: Sequence[Path]) -> list[Path]:
    """Return those of `paths` that lie in the checkout, relative to its top."""
    return [path.relative_to(checkout) for path in paths if path.is_relative_to(checkout)]


def _submodule_repositories(git: Git) -> list[Path]:
    """List the `.git` folders inside submodules, whose objects the workspace borrows."""
    if not (git.root / ".gitmodules").exists():
        return []
    listing = git.ask("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    names = [Path(entry.partition("\n")[2], ".git") for entry in listing.split("\0")[:-1]]
    folders = [(git.root / name).resolve() for name in names if (git.root / name).is_dir()]
    return _inside(git.root, folders)


def _untracked(git: Git) -> list[Path]:
    """List the untracked paths, folders and shallow paths first, as the likeliest to hold tools."""
    skipped = [f"--exclude={pattern}" for pattern in _CACHES]
    listing = git.ask("ls-files", "-z", "--others", "--directory", *skipped) or ""
    names = listing.split("\0")[:-1]
    names.sort(key=lambda name: (not name.endswith("/"), name.count("/")))
    return [Path(name) for name in names]


def _names(folder: Path) -> list[str]:
    """List a folder of the workspace, unless it is reached by a link, which may lead anywhere."""
    with suppress(OSError):
        if folder.resolve() == folder:
            return sorted(path.name for path in folder.iterdir())
    return []
