"""Writes the `.git` inside a workspace, which agents and checks use as they would a clone's."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git import remembered
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.refs import WORK_BRANCH, Target, visible_refs

# The settings that say which files git sees, and how it converts and compares them.
_FILE_SETTINGS = (
    r"^(filter\..*|diff\..*\.textconv"
    r"|core\.(autocrlf|eol|checkroundtripencoding|precomposeunicode|whitespace"
    r"|attributesfile|excludesfile))$"
)
_IDENTITY = {"user.name": "factory", "user.email": "factory@localhost", "commit.gpgsign": "false"}


def file_settings(source: Git) -> dict[str, str]:
    """Return the project's git settings for filters, line endings, attributes and ignores."""
    return remembered.settings(source, _FILE_SETTINGS)


def private_rules(source: Git, name: str) -> bytes:
    """Return the repository's `info/attributes` or `info/exclude`, or no bytes if it has none."""
    path = source.common_dir / "info" / name
    return path.read_bytes() if disk.is_file(path) else b""


def write(
    folder: Path,
    source: Git,
    commit: str,
    target: Target | None,
    settings: Mapping[str, str],
    exclude: Sequence[str],
) -> None:
    """Make `folder` a `.git` at `commit` that borrows the objects of `source`, with no index.

    It is like that of `git clone --shared`, and whatever the folder held before is removed.
    """
    config = {"core.repositoryformatversion": "0", **_IDENTITY}
    if len(commit) == 64:
        config |= {"core.repositoryformatversion": "1", "extensions.objectformat": "sha256"}
    config |= {key: _for_workspace(source, key, value) for key, value in settings.items()}
    if target:
        config |= _origin(target)
    layout: dict[str, disk.Layout | bytes] = {
        "config": _render(config),
        "info": {
            "attributes": private_rules(source, "attributes"),
            "exclude": private_rules(source, "exclude") + "\n".join(("", *exclude, "")).encode(),
        },
        "objects": {"info": {"alternates": _line(source.common_dir / "objects")}},
    }
    if target:
        layout.update(_refs(source, commit, target))
    else:
        layout.update({"HEAD": _line(commit), "refs": {}})
    shallow = source.common_dir / "shallow"
    if shallow.exists():
        layout["shallow"] = shallow.read_bytes()
    disk.lay_out(str(folder), layout)


def _refs(source: Git, commit: str, target: Target) -> disk.Layout:
    """Return the HEAD and ref files of a `.git` whose work branch is at `commit`."""
    refs = visible_refs(source, target) | {f"refs/heads/{WORK_BRANCH}": commit}
    return {
        "HEAD": _line(f"ref: refs/heads/{WORK_BRANCH}"),
        "packed-refs": b"".join(_line(f"{refs[name]} {name}") for name in sorted(refs)),
        "refs": {
            "heads": {},
            "tags": {},
            "remotes": {"origin": {"HEAD": _line(f"ref: refs/remotes/origin/{target.branch}")}},
        },
    }


def _origin(target: Target) -> dict[str, str]:
    """Return settings that make a workspace its own origin, so that a push reaches nothing."""
    return {
        "remote.origin.url": ".",
        "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
        f"branch.{WORK_BRANCH}.remote": "origin",
        f"branch.{WORK_BRANCH}.merge": f"refs/heads/{target.branch}",
    }


def _for_workspace(source: Git, key: str, value: str) -> str:
    """Return a git setting's value as the workspace needs it.

    A filter command is pointed at the project's repository, where it keeps its keys and settings.
    """
    kind = key.rpartition(".")[2]
    # LFS finds the project's files by itself, and has to write, which the sandbox would refuse.
    is_lfs = key.startswith("filter.lfs.")
    if is_lfs or not value or kind not in ("clean", "smudge", "process", "textconv"):
        return value
    git_dir = shlex.quote(str(source.git_dir))
    if kind in ("clean", "smudge"):
        git_dir = git_dir.replace("%", "%%")  # Git expands `%f` in these two.
    return f'export GIT_DIR={git_dir} GIT_WORK_TREE="$PWD"; {value}'


def _render(config: Mapping[str, str]) -> bytes:
    """Return the bytes of a git config file that holds these dotted keys and their values."""
    lines = []
    for key, value in config.items():
        group, _, name = key.rpartition(".")
        section, _, subsection = group.partition(".")
        heading = f"{section} {_quote(subsection)}" if subsection else section
        lines.append(_line(f"[{heading}]\n\t{name} = {_quote(value)}"))
    return b"".join(lines)


def _quote(text: str) -> str:
    """Return `text` quoted and escaped for a git config file."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


def _line(text: str | Path) -> bytes:
    """Return `text` and a newline, as bytes."""
    return os.fsencode(f"{text}\n")
