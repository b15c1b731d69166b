"""What a sandboxed command sees of the file system, as bubblewrap's options."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from string import Template

from bandit_py.system import disk
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import checkout_view, package_caches
from bandit_py.system.sandbox.checkout_view import Mount
from bandit_py.system.workspace.pool import cache_folder
from bandit_py.system.workspace.workspace import Workspace

OWN_TEMPORARY = Path("/tmp/sandbox")
CREDENTIALS = (
    *("~/.ssh", "~/.gnupg", "~/.netrc", "~/.git-credentials", "~/.config/git/credentials"),
    *("~/.aws", "~/.azure", "~/.config/gcloud", "~/.kube", "~/.docker/config.json"),
    *("~/.config/gh", "~/.config/glab-cli", "~/.pypirc", "~/.cargo/credentials.toml"),
    *("~/.password-store", "~/.local/share/keyrings", "~/.vault-token"),
    *("~/.claude/.credentials.json", "~/.claude.json", "~/.codex/auth.json"),
    *("~/.local/share/opencode/auth.json", "~/.pi/agent/auth.json"),
    # Whoever reaches herdr's socket can run commands outside the sandbox.
    *("~/.config/herdr", "$XDG_CONFIG_HOME/herdr", "$HERDR_SOCKET_PATH"),
)
_HOME = re.compile("^~(?=/|$)")


def options(
    command: Command,
    workspace: Workspace,
    opened: Sequence[Path],
    frozen: Sequence[Path],
    hide: Sequence[Path],
    show_checkout: bool,
) -> list[str]:
    """`opened` becomes writable, less `frozen`. The rule for the deeper path wins."""
    git = workspace.project
    project = _existing((git.root, git.git_dir, git.common_dir))
    private = _existing(_expand(("/tmp", "/var/tmp", "$XDG_RUNTIME_DIR"), command.env, git.root))
    credentials = _existing(_expand(CREDENTIALS, command.env, git.root))
    own = (git.root / ".bandit", git.git_dir / "factory", git.common_dir / "factory")
    hidden = _existing([*own, *hide])
    hidden += [path for path in credentials if not any(map(path.is_relative_to, opened))]
    writable = [workspace.path, workspace.scratch, package_caches.folder(workspace), *opened]
    for folder in writable:
        # A name such as `.claude.json` is a file, which only its owner knows how to make.
        if not (folder.suffix or os.path.lexists(folder)):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
    hidden = list(dict.fromkeys(hidden + _existing([cache_folder()])))
    named = _named_files(command)
    scripts = [file for file in named if file.is_relative_to((git.root / ".bandit").resolve())]
    readable = _existing([*frozen, *scripts, workspace.folder / "launchers"])
    views = {}
    if not show_checkout:
        views = checkout_view.views(workspace, named, [*opened, *hidden, *project[1:]])
    views = {top: view for top, view in views.items() if top not in hidden}
    mounts: list[Mount] = [
        *((folder, ("--tmpfs",)) for folder in private),
        *_named_entries(private, command, project),
        *(_bind("--ro-bind", path) for path in project if path not in views),
        *(mount for view in views.values() for mount in view),
        *(_bind("--bind", path) for path in _existing(writable)),
        *(_bind("--ro-bind", path) for path in readable),
        *((path, ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)) for path in hidden),
        (OWN_TEMPORARY, ("--tmpfs",)),
    ]
    mounts.sort(key=lambda mount: len(mount[0].parts))
    mounts += [(path, ("--remount-ro",)) for path in (*hidden, *views) if path.is_dir()]
    return [word for place, option in mounts for word in (*option, str(place))]


def locate(entries: Iterable[str], env: Mapping[str, str], root: Path) -> list[Path]:
    """Expand `~` and `$NAME`. An entry that needs an unset variable is left out."""
    return [Path(os.path.realpath(path)) for path in _expand(entries, env, root)]


def _expand(entries: Iterable[str], env: Mapping[str, str], root: Path) -> Iterator[str]:
    """As strings, since every command asks for dozens of paths, and few of them exist."""
    variables = {name: to for name, to in env.items() if to}
    variables["HOME"] = env.get("HOME") or str(Path.home())
    for entry in entries:
        with suppress(KeyError, ValueError):
            expanded = Template(_HOME.sub("${HOME}", entry)).substitute(variables)
            yield os.path.join(root, expanded)  # noqa: PTH118


def _named_entries(
    private: Sequence[Path], command: Command, project: Sequence[Path]
) -> Iterator[Mount]:
    """Projects, homes and tools do live under /tmp. What the command refers to stays readable."""
    places = [command.argv[0], *os.get_exec_path(command.env), command.env.get("HOME", "/")]
    words = [*command.argv, *command.env.values(), *map(str, project)]
    words += [os.path.realpath(place) for place in places]
    # What a shell command redirects its output to belongs in the private folder.
    text = re.sub(r">\s*\S+", "", " ; ".join(words))
    for folder in private:
        names = os.listdir(folder) if str(folder) in text else ()  # noqa: PTH208
        for entry in (folder / name for name in names if name in text):
            if re.search(re.escape(str(entry)) + r"(?![\w.-])", text):
                if entry.is_symlink():
                    yield entry, ("--symlink", str(entry.readlink()))
                else:
                    yield _bind("--ro-bind-try", entry)


def _named_files(command: Command) -> list[Path]:
    """List the files that a profile or hook runs. A shell's `-c` text may be the actor's."""
    words = (word for before, word in pairwise(["", *command.argv]) if before != "-c")
    return _existing(Path(word) for word in words if word[:1] == "/" and disk.is_file(Path(word)))


def _bind(option: str, path: Path) -> Mount:
    return path, (option, str(path))


def _existing(paths: Iterable[Path | str]) -> list[Path]:
    found = (os.path.realpath(path) for path in dict.fromkeys(paths) if os.access(path, os.R_OK))
    return list(map(Path, dict.fromkeys(found)))
