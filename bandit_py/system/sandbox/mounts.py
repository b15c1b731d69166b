"""Builds the bubblewrap options that decide what a sandboxed command sees of the file system."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from string import Template

from bandit_py.core.service_files import KEYS_FILE
from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import checkout_view, hidden_files, package_caches
from bandit_py.system.sandbox.checkout_view import Mount
from bandit_py.system.workspace import siblings
from bandit_py.system.workspace.pool import cache_folder
from bandit_py.system.workspace.workspace import Workspace

OWN_TEMPORARY = Path("/tmp/sandbox")
CREDENTIALS = (
    KEYS_FILE,
    "~/.ssh",
    "~/.gnupg",
    "~/.netrc",
    "~/.git-credentials",
    "~/.config/git/credentials",
    "~/.aws",
    "~/.azure",
    "~/.config/gcloud",
    "~/.kube",
    "~/.docker/config.json",
    "~/.config/gh",
    "~/.config/glab-cli",
    "~/.pypirc",
    "~/.cargo/credentials.toml",
    "~/.password-store",
    "~/.local/share/keyrings",
    "~/.vault-token",
    "~/.claude/.credentials.json",
    "~/.claude.json",
    "~/.codex/auth.json",
    "~/.local/share/opencode/auth.json",
    "~/.pi/agent/auth.json",
    # Whoever reaches herdr's socket can run commands outside the sandbox.
    "~/.config/herdr",
    "$XDG_CONFIG_HOME/herdr",
    "$HERDR_SOCKET_PATH",
)
_HOME = re.compile("^~(?=/|$)")


def options(
    command: Command,
    workspace: Workspace,
    extra_writable: Sequence[Path],
    read_only: Sequence[Path],
    hide: Sequence[Path],
    show_checkout: bool,
) -> list[str]:
    """Return bubblewrap's mount options for running `command` in the workspace.

    The workspace and `extra_writable` can be written, except for `read_only`. `hide` and the user's
    credentials cannot be read. Where two rules overlap, that for the deeper path wins.
    """
    git = workspace.project
    project = _existing((git.root, git.git_dir, git.common_dir))
    private = _existing(_expand(("/tmp", "/var/tmp", "$XDG_RUNTIME_DIR"), command.env, git.root))
    writable = writable_paths(workspace, extra_writable)
    hidden = hidden_paths(git, command.env, hide, extra_writable)
    named = _named_files(command)
    readable = read_only_paths(command, workspace, read_only)
    views = {}
    if not show_checkout:
        views = checkout_view.views(workspace, named, [*extra_writable, *hidden, *project[1:]])
    views = {top: view for top, view in views.items() if top not in hidden}
    mounts: list[Mount] = [(folder, ("--tmpfs",)) for folder in private]
    links = siblings.links(workspace)
    mounts += _named_entries(private, command, [*project, *links.values()])
    mounts += [(link, ("--symlink", str(target))) for link, target in links.items()]
    mounts += [_bind("--ro-bind", path) for path in project if path not in views]
    for view in views.values():
        mounts += view
    mounts += [_bind("--bind", path) for path in _existing(writable)]
    mounts += [_bind("--ro-bind", path) for path in readable]
    # A cover that lay on another mount of the same file would be dropped when the file is saved.
    files = {path for path in hidden if not path.is_dir()}
    mounts = [mount for mount in mounts if mount[0] not in files]
    mounts += [_cover(path) for path in hidden]
    rebuilt = hidden_files.rebuild_folders(_folders_of(files, command.env, git.root), mounts)
    for entries in rebuilt.values():
        mounts += entries
    mounts.append((OWN_TEMPORARY, ("--tmpfs",)))
    mounts.sort(key=lambda mount: len(mount[0].parts))
    emptied = (*hidden, *views, *rebuilt)
    mounts += [(path, ("--remount-ro",)) for path in emptied if path.is_dir()]
    return [word for place, option in mounts for word in (*option, str(place))]


def writable_paths(workspace: Workspace, extra_writable: Sequence[Path]) -> list[Path]:
    """Return the real paths that a command may write, after making the missing folders."""
    paths = [workspace.path, workspace.scratch, package_caches.folder(workspace), *extra_writable]
    _create_missing_folders(paths)
    return _existing(paths)


def read_only_paths(command: Command, workspace: Workspace, listed: Sequence[Path]) -> list[Path]:
    """Return the paths that stay read-only even within a writable or a hidden folder."""
    own = (workspace.project.root / ".bandit").resolve()
    scripts = [file for file in _named_files(command) if file.is_relative_to(own)]
    return _existing([*listed, *scripts, workspace.folder / "launchers"])


def hidden_paths(
    git: Git, env: Mapping[str, str], hide: Sequence[Path], extra_writable: Sequence[Path]
) -> list[Path]:
    """Return the factory's own files, those in `hide`, and credentials not made writable."""
    own = (git.root / ".bandit", git.git_dir / "factory", git.common_dir / "factory")
    hidden = _existing([*own, *hide, cache_folder()])
    credentials = _existing(_expand(CREDENTIALS, env, git.root))
    return hidden + [
        path for path in credentials if not any(map(path.is_relative_to, extra_writable))
    ]


def _folders_of(files: set[Path], env: Mapping[str, str], root: Path) -> list[Path]:
    """Return the folders that hold the hidden `files`, or a credential that links to one."""
    links = map(Path, filter(os.path.islink, _expand(CREDENTIALS, env, root)))
    linked = [link for link in links if Path(os.path.realpath(link)) in files]
    return _existing(path.parent for path in (*files, *linked))


def _create_missing_folders(paths: Iterable[Path]) -> None:
    """Create each path that is missing and looks like a folder, so that it can be mounted."""
    for path in paths:
        # A name such as `.claude.json` is a file, which only its owner knows how to make.
        if not (path.suffix or os.path.lexists(path)):
            with suppress(OSError):
                path.mkdir(parents=True, exist_ok=True)


def locate(entries: Iterable[str], env: Mapping[str, str], root: Path) -> list[Path]:
    """Return the real path of each entry, with `~` and `$NAME` expanded, starting from `root`.

    An entry that needs an unset variable is left out.
    """
    return [Path(os.path.realpath(path)) for path in _expand(entries, env, root)]


def locate_writable(entries: Iterable[str], env: Mapping[str, str], root: Path) -> list[Path]:
    """Locate the entries that may be written, which are those that do not start with "!"."""
    return locate((entry for entry in entries if entry[0] != "!"), env, root)


def locate_read_only(entries: Iterable[str], env: Mapping[str, str], root: Path) -> list[Path]:
    """Locate the entries that start with "!", and so stay read-only."""
    return locate((entry[1:] for entry in entries if entry[0] == "!"), env, root)


def _expand(entries: Iterable[str], env: Mapping[str, str], root: Path) -> Iterator[str]:
    """Yield each entry as an absolute path with `~` and `$NAME` expanded, unless one is unset.

    The paths are strings for speed, since every command asks for dozens and few of them exist.
    """
    variables = {name: to for name, to in env.items() if to}
    variables["HOME"] = env.get("HOME") or str(Path.home())
    for entry in entries:
        with suppress(KeyError, ValueError):
            expanded = Template(_HOME.sub("${HOME}", entry)).substitute(variables)
            yield os.path.join(root, expanded)  # noqa: PTH118


def _named_entries(
    private: Sequence[Path], command: Command, project: Sequence[Path]
) -> Iterator[Mount]:
    """Yield read-only mounts for the entries of `private` folders that the command refers to.

    The sandbox empties folders such as /tmp, but projects, homes and tools do live there.
    """
    places = [command.argv[0], *os.get_exec_path(command.env), command.env.get("HOME", "/")]
    words = [*command.argv, *command.env.values(), *map(str, project)]
    words += [os.path.realpath(place) for place in places]
    # What a shell command redirects its output to belongs in the private folder.
    text = re.sub(r">\s*\S+", "", " ; ".join(words))
    for folder in private:
        if str(folder) not in text:
            continue
        for name in os.listdir(folder):  # noqa: PTH208
            if name not in text:
                continue
            entry = folder / name
            if not re.search(re.escape(str(entry)) + r"(?![\w.-])", text):
                continue
            if entry.is_symlink():
                yield entry, ("--symlink", str(entry.readlink()))
            else:
                yield _bind("--ro-bind-try", entry)


def _named_files(command: Command) -> list[Path]:
    """Return the existing files that the command's arguments name by an absolute path.

    These are what a profile or hook runs. A shell's `-c` text is skipped: an agent may write it.
    """
    words = (word for before, word in pairwise(["", *command.argv]) if before != "-c")
    return _existing(Path(word) for word in words if word[:1] == "/" and disk.is_file(Path(word)))


def _bind(option: str, path: Path) -> Mount:
    """Return a mount that shows `path` at its own place, with a bind option of bubblewrap."""
    return path, (option, str(path))


def _cover(path: Path) -> Mount:
    """Return the mount that hides a folder behind an empty one, or a file behind /dev/null."""
    if path.is_dir():
        return path, ("--tmpfs",)
    return path, ("--ro-bind", os.devnull)


def _existing(paths: Iterable[Path | str]) -> list[Path]:
    """Return the real paths of those that exist and are readable, without duplicates."""
    found = (os.path.realpath(path) for path in dict.fromkeys(paths) if os.access(path, os.R_OK))
    return list(map(Path, dict.fromkeys(found)))
