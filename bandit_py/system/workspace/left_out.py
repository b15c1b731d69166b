"""Says what an actor left in a workspace that its snapshot does not hold."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from bandit_py.core.text import list_some, one_line
from bandit_py.system import disk
from bandit_py.system.git.commits import printable_path
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace import submodules
from bandit_py.system.workspace.checkout import Checkout
from bandit_py.system.workspace.refs import WORK_BRANCH
from bandit_py.system.workspace.snapshot import WorkspaceSnapshot, refs_of, store_aside

MAX_COPIES = 5
MAX_BRANCHES = 20
MAX_LINE_ENDING_FILES = 100  # Each becomes an argument to git.


def describe(snapshot: WorkspaceSnapshot, edited_additions: Iterable[str]) -> list[str]:
    """Return sentences that tell an agent which of its files were not committed, and why.

    `edited_additions` are the files from `copy` or `setup` that it changed.
    """
    files = snapshot.files
    sentences = list(_describe_copies(snapshot))
    in_submodules = submodules.new_files(files, snapshot.leave_out)
    kinds = {
        "Not committed despite `git add`, since caches, installed packages and what `copy`, "
        "`keep` or `setup` supplies never are": snapshot.refused,
        "Changed but not committed, since `copy` or `setup` supplies them": edited_additions,
        "Not committed, since .git/info/exclude or the global git excludes file ignores them "
        "(`git add -f` commits one)": _privately_ignored(snapshot),
        "Not committed, since they are inside a submodule": in_submodules,
        "Not committed as submodules, since a card cannot add one, so any files in them are "
        "committed as plain files": snapshot.new_submodules,
        "Not committed as executable, since only the index says so "
        "(`chmod +x` does it)": snapshot.mode_only,
        "Committed with LF in place of CRLF line endings, since core.autocrlf or a git attribute "
        "says so (the attribute `-text` keeps them)": _without_crlf(snapshot),
        "Only the files that are checked out were committed, and these branches had other "
        "commits": _other_branches(files),
    }
    for kind, paths in kinds.items():
        if names := sorted(map(_name, paths)):
            sentences.append(f"{kind}: {list_some(names)}.")
    if os.path.lexists(files.path / ".git/refs/stash"):
        sentences.append("The changes that were left in `git stash` were not committed.")
    return sentences


def _describe_copies(snapshot: WorkspaceSnapshot) -> Iterator[str]:
    """Yield a sentence for each clone or worktree of the project made inside the workspace.

    The files of the first few are stored in git, so that they can be recovered.
    """
    files = snapshot.files
    folders = sorted(snapshot.copies | set(_worktrees(files)))
    for name in folders[:MAX_COPIES]:
        tree = store_aside(files.source, files.path / name)
        yield (
            f"{_name(name)} is a worktree or clone of the project, so it was not committed, "
            f"and `git diff HEAD {tree[:12]}` shows the files that it held."
        )
    if rest := [_name(name) for name in folders[MAX_COPIES:]]:
        yield f"More copies of the project were not committed: {list_some(rest)}."


def _worktrees(files: Checkout) -> Iterator[str]:
    """List the worktrees inside the checkout, including those in ignored folders."""
    top = files.path.resolve()
    for pointer in top.glob(".git/worktrees/*/gitdir"):
        if isinstance(text := disk.content(pointer), bytes):
            folder = (pointer.parent / os.fsdecode(text).removesuffix("\n")).resolve().parent
            if top in folder.parents and folder.is_dir():
                yield f"{folder.relative_to(top)}/"


def _other_branches(files: Checkout) -> Iterator[str]:
    """List the actor's branches that have commits which its HEAD lacks."""
    own = files.path / ".git"
    loose = {path for path in own.glob("refs/heads/**/*") if disk.is_file(path)}
    is_on_work_branch = disk.content(own / "HEAD") == f"ref: refs/heads/{WORK_BRANCH}\n".encode()
    if is_on_work_branch and loose <= {own / "refs/heads" / WORK_BRANCH}:
        return
    refs = refs_of(files.source, own)
    if "HEAD" not in refs:
        return
    branches = [ref for ref in refs if ref.startswith("refs/heads/")]
    objects = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(own / "objects")}
    for ref in branches[:MAX_BRANCHES]:
        question = ("merge-base", "--is-ancestor", refs[ref], refs["HEAD"])
        if files.source.attempt(*question, env=objects).returncode == 1:
            yield ref.removeprefix("refs/heads/")


def _privately_ignored(snapshot: WorkspaceSnapshot) -> set[str]:
    """Return the untracked paths that were skipped though no .gitignore file ignores them."""
    files = snapshot.files
    options = (
        "--others",
        "--directory",
        "--no-empty-directory",
        "--exclude-per-directory=.gitignore",
    )
    paths = files.list_files(*options, patterns=snapshot.leave_out)
    copies = [*snapshot.copies, *_worktrees(files)]
    return {path for path in paths if not any(copy.startswith(path) for copy in copies)}


def _without_crlf(snapshot: WorkspaceSnapshot) -> Iterator[str]:
    """Find the files whose CRLF endings git took out, and will not put back on checkout."""
    files = snapshot.files
    names = [name for name in sorted(snapshot.staged) if _has_crlf(files.path / name)]
    if not names:
        return
    wanted = (f":(literal){name}" for name in names[:MAX_LINE_ENDING_FILES])
    is_crlf_default = _checks_out_crlf(files.source)
    for line in files.list_files("--eol", "--", *wanted):
        facts, name = line.split("\t", 1)
        comes_back = "eol=crlf" in facts or (is_crlf_default and "eol=lf" not in facts)
        if facts.startswith("i/lf") and not comes_back:
            yield name


def _checks_out_crlf(git: Git) -> bool:
    """Tell whether the repository's config has git write text files with CRLF line endings."""
    if git.ask("config", "--type=bool-or-str", "core.autocrlf") == "true":
        return True
    return git.ask("config", "core.eol") == "crlf"


def _has_crlf(path: Path) -> bool:
    """Tell whether the start of a file has a CRLF line ending."""
    start = disk.content(path, limit=8000)
    return isinstance(start, bytes) and b"\r\n" in start


def _name(path: str) -> str:
    """Return a path as one short, printable line."""
    return one_line(printable_path(path), 200)
