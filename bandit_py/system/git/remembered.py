"""Asks git for tags and settings only when the files that hold them have changed.

Every checkout needs both, and they seldom change. The files are compared by content, never by
time. Where it is not certain which files an answer depends on, git is asked each time.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from subprocess import CompletedProcess

from bandit_py.system.git.repository import OBJECT_ID, Git, GitError

MAX_ANSWERS = 64
MAX_LOOSE_REFS = 50  # Git reads more than these sooner than we do.

Inputs = dict[Path, bytes | None]  # The content of each file, or None if it cannot be read.
_answers: dict[tuple[Git, tuple[str, ...], bytes], CompletedProcess[bytes]] = {}


def merged_tags(git: Git, commit: str) -> dict[str, str]:
    """Return the object id of each tag in the history of `commit`, by ref name."""
    if not git.may_have_tags():
        return {}
    columns = "--format=%(refname) %(objectname)"
    args = ("for-each-ref", f"--merged={commit}", columns, "refs/tags")
    done = _attempt(git, args, _tag_inputs) if OBJECT_ID.fullmatch(commit) else git.attempt(*args)
    if done.returncode:
        raise GitError(f"git for-each-ref failed: {done.stderr.decode(errors='replace').strip()}")
    lines = filter(None, os.fsdecode(done.stdout).split("\n"))
    return dict(line.split(" ", 1) for line in lines)


def settings(git: Git, pattern: str) -> dict[str, str]:
    """Return the git settings whose keys match the regular expression."""
    done = _attempt(git, ("config", "-z", "--get-regexp", pattern), _config_inputs)
    found = {}
    for entry in os.fsdecode(done.stdout).split("\0")[:-1]:
        key, has_value, value = entry.partition("\n")
        found[key] = value if has_value else "true"
    return found


def _attempt(
    git: Git, args: tuple[str, ...], read_inputs: Callable[[Git], Inputs | None]
) -> CompletedProcess[bytes]:
    """Run git, or return what it answered when its inputs were the same as now."""
    inputs = read_inputs(git)
    if inputs is None:
        return git.attempt(*args)
    key = (git, args, _digest(inputs))
    if known := _answers.get(key):
        return known
    done = git.attempt(*args)
    is_sound = done.returncode >= 0 and not done.stderr
    if is_sound and read_inputs(git) == inputs:
        if len(_answers) >= MAX_ANSWERS:
            _answers.clear()
        _answers[key] = done
    return done


def _tag_inputs(git: Git) -> Inputs | None:
    """Read the files that hold the tags or alter history. Return None if they do not tell all."""
    if not git.keeps_refs_in_files():
        return None
    top = git.common_dir
    loose = [
        Path(folder, name)
        for kind in ("refs/tags", "refs/replace")
        for folder, _, names in os.walk(top / kind, followlinks=True)
        for name in names
    ]
    if len(loose) > MAX_LOOSE_REFS:
        return None
    inputs = _read([*loose, top / "packed-refs", top / "shallow", top / "info/grafts"])
    has_symbolic_ref = any((inputs[path] or b"").startswith(b"ref:") for path in loose)
    return None if has_symbolic_ref else inputs


def _config_inputs(git: Git) -> Inputs | None:
    """Read git's config files. Return None if a variable or an `include` may name others."""
    variables = {name for name in git.env if name.startswith("GIT_CONFIG")}
    home = git.env.get("HOME")
    if not home or variables - {"GIT_CONFIG_NOSYSTEM"}:
        return None
    system = _system_config(git.env.get("PATH", os.defpath))
    if system is None:
        return None
    config_home = git.env.get("XDG_CONFIG_HOME") or f"{home}/.config"
    users = (git.root / config_home / "git/config", git.root / home / ".gitconfig")
    inputs = _read([system, *users, git.common_dir / "config", git.git_dir / "config.worktree"])
    has_include = any(b"[include" in (content or b"").lower() for content in inputs.values())
    return None if has_include else inputs


@cache
def _system_config(search_path: str) -> Path | None:
    """Return where the git on this PATH looks for the system's config, if it says so."""
    git = Git(Path("/"), {"PATH": search_path})
    done = git.attempt("config", "--system", "--list", "--show-origin", "-z")
    # Git names the file beside each setting in it, or in its error if the file is missing.
    found = re.search(rb"(?:^file:|config file ')(/[^\0]+)(?:\0|': )", done.stdout + done.stderr)
    return Path(os.fsdecode(found[1])) if found else None


def _read(paths: Iterable[Path]) -> Inputs:
    """Return the content of each of these files."""
    inputs: Inputs = {}
    for path in paths:
        try:
            inputs[path] = path.read_bytes()
        except OSError:
            inputs[path] = None
    return inputs


def _digest(inputs: Inputs) -> bytes:
    """Return a hash of the files' names and contents."""
    digest = hashlib.sha256()
    for path, content in inputs.items():
        digest.update(os.fsencode(path) + b"\0" + hashlib.sha256(content or b"").digest())
    return digest.digest()
