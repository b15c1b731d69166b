"""What a role gets to see of the project: a commit to read, the notes, and the state of git."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import clip
from bandit_py.store.files import read_file
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.checkout import NEVER_COMMITTED

NOTES = (
    "AGENTS.md",
    "CLAUDE.md",
    "docs/agents/*.md",
    "[Aa][Rr][Cc][Hh][Ii][Tt][Ee][Cc][Tt][Uu][Rr][Ee].md",
    "docs/[Aa]rchitecture.md",
)
SECRETS = (".env", ".env.*", "*.env", ".envrc")
MAX_SHOWN_FILES = 200
MAX_SHOWN_BYTES = 20_000_000  # Each.
MAX_CONTEXT_CHARACTERS = 100_000  # Of `context_files`, in a prompt. The checkout has them whole.
MAX_GIT_CHARACTERS = 4_000


@dataclass(frozen=True)
class ProjectView:
    """A commit for a role to read, and the facts about the project for its prompt."""

    commit: str
    facts: dict[str, object]
    has_notes: bool = True


def view_project(factory: Factory, extra: Sequence[str] = ()) -> ProjectView:
    """Return a view of HEAD, with the notes, `context_files` and `extra` as they are on disk.

    HEAD is used since cards start from it.
    """
    with factory.session() as state:
        patterns = state.settings.context_files
    notes = find_files(factory, NOTES)
    given = find_files(factory, patterns)
    for pattern in patterns:
        if not find_files(factory, [pattern]):
            factory.store.warn(f"config.json: context_files: '{pattern}' matches no file.")
    git = factory.git
    root = factory.project.root
    contents = {
        path: factory.store.blobs.without_keys(read_file(root / path, MAX_SHOWN_BYTES) or b"")
        for path in (*notes, *given, *extra)
    }
    entries = {path: commits.store_file(git, path, data, False) for path, data in contents.items()}
    texts = {path: data.decode("utf-8-sig", "replace") for path, data in contents.items()}
    characters_each = MAX_CONTEXT_CHARACTERS // max(len(given), 1)
    facts: dict[str, object] = {
        "context_notes": [commits.printable_path(path) for path in notes],
        "context_files": {
            commits.printable_path(path): "(not text)"
            if "\0" in texts[path]
            else clip(texts[path], characters_each)
            for path in given
        },
        "git": commits.printable_path(_describe_git_state(git)),
    }
    commit = commits.overlay(git, git.resolve("HEAD") or commits.empty_commit(git), entries)
    return ProjectView(commit, facts, has_notes=bool(notes or given))


def find_files(factory: Factory, patterns: Iterable[str]) -> list[str]:
    """Return the project's files that match the globs. A folder stands for all that is in it.

    Secrets, and links that lead out of the project, are never returned.
    """
    root = factory.project.root
    found: set[Path] = set()
    for pattern in patterns:
        try:
            for match in root.glob(pattern):
                found.update(match.rglob("*") if match.is_dir() else [match])
        except (ValueError, NotImplementedError, IndexError, AttributeError):
            raise FactoryError(
                f"context_files: '{pattern}' is not a glob from the project's root, such as "
                "docs/**/*.md. Mend it in .bandit/config.json."
            ) from None
    paths = sorted(str(path.relative_to(root)) for path in found if _may_show(path, root))
    if len(paths) > MAX_SHOWN_FILES:
        names = ", ".join(patterns)
        raise FactoryError(
            f"{names}: {len(paths):,} files to show a role, over {MAX_SHOWN_FILES}. Name fewer."
        )
    return paths


def working_commit(git: Git, leave_out: Sequence[str] = ()) -> str:
    """Commit the files as they are on disk, less ignored ones, secrets and `leave_out`.

    Return the commit's hash. No branch moves, and the user's index is not touched.
    """
    anywhere = [f"**/{name.strip('/')}" for name in (*SECRETS, *NEVER_COMMITTED)]
    globs = [glob + tail for glob in (*anywhere, *leave_out) for tail in ("", "/**")]
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git.run("read-tree", "--no-sparse-checkout", git.resolve("HEAD") or "--empty", env=index)
        # It fails for a nested repository that has no commit, after it has added the rest.
        add = ("add", "--all", "--ignore-errors", "--", ".")
        git.attempt(*add, *(f":(exclude,glob){glob}" for glob in globs), env=index)
        remove = ("rm", "-rf", "--cached", "--sparse", "--quiet", "--ignore-unmatch", "--")
        git.run(*remove, *(f":(glob){glob}" for glob in globs), env=index)
        return commits.commit_tree(git, git.run("write-tree", env=index), [], "The working tree")


def _may_show(path: Path, root: Path) -> bool:
    """Tell whether an agent may see this file: it is in the project, and not secret or hidden."""
    real = path.resolve()
    hidden = {"..", ".git", ".bandit", ".DS_Store"}
    is_plain = path.is_file() and not hidden.intersection(path.relative_to(root).parts)
    return is_plain and real.is_relative_to(root.resolve()) and not any(map(real.match, SECRETS))


def _describe_git_state(git: Git) -> str:
    """Describe the current branch, unpushed commits and uncommitted changes, for a prompt."""
    unpushed = git.ask("log", "--format=%h %s", "-50", "HEAD", "--not", "--remotes")
    changes = git.run("--no-optional-locks", "status", "--short", "--", ".", ":!.spec")
    parts = {
        "Branch": git.current_branch() or "(detached)",
        "Unpushed commits": unpushed if git.run("remote") else "(there is no remote)",
        "Uncommitted changes": changes,
    }
    return "\n".join(f"{k}:\n{clip(v or '(none)', MAX_GIT_CHARACTERS)}" for k, v in parts.items())
