"""Confines agents, `setup` and checks to their workspace, with bubblewrap or srt.

On Linux, bubblewrap confines their files, and runs inside srt if their network is limited. On
macOS, srt does both.
"""

import functools
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import mounts, package_caches, refusals, srt_files
from bandit_py.system.sandbox.registries import registry_hosts
from bandit_py.system.sandbox.srt import INSTALL, Srt, find_srt
from bandit_py.system.workspace.workspace import Workspace

PROBE_SECONDS = 30
_ISOLATION = (
    ("--ro-bind", "/", "/"),
    ("--dev", "/dev"),
    ("--unshare-ipc",),
    ("--die-with-parent",),
    ("--new-session",),
    ("--cap-drop", "ALL"),
)
# Bubblewrap exits 1 for a missing program, like a red check. A shell exits 127.
_EXEC = ("/bin/sh", "-c", 'exec "$@"', "sandbox")
# Each leads to a program that acts for the user outside the sandbox.
_SESSION_VARIABLES = frozenset(
    {"SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "WAYLAND_DISPLAY"}
)


logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sandbox:
    """The sandbox that commands run in, or the reason that there is none."""

    bwrap: str | None = None  # The path of the program, or None if there is no sandbox.
    why_not: str = "it is turned off"
    writable: Sequence[str] = ()  # An entry that starts with "!" stays read-only.
    hide: Sequence[Path] = ()
    srt: Srt | None = None  # Without `bwrap`, it confines files too.
    hosts: Sequence[str] | None = None  # All that every command may reach, or None for any host.

    @property
    def active(self) -> bool:
        """Tell whether commands are really confined."""
        return self.bwrap is not None or self.srt is not None

    @property
    def allows_nesting(self) -> bool:
        """Tell whether an agent can start a sandbox of its own, which macOS allows in no other."""
        return self.bwrap is not None or self.srt is None

    @property
    def program(self) -> str:
        """Return the name of what confines commands, for a sandbox that is active."""
        used = {"bubblewrap": self.bwrap, "srt": self.srt}
        return " inside ".join(name for name, found in used.items() if found)

    @property
    def advice(self) -> str:
        """Return how to get a sandbox on this kind of machine."""
        if sys.platform == "darwin":
            return INSTALL
        return "Install bubblewrap, and allow user namespaces."

    def describe(self) -> str:
        """Return a sentence for the user on what agents and checks can reach."""
        if not self.active:
            return (
                f"No sandbox ({self.why_not}): checks, and agents with no sandbox of their own, "
                "can read and write all that you can."
            )
        more = "".join(f", {path}" for path in self.writable)
        network = "the network"
        if self.hosts is not None:
            network = f"only {', '.join(['their provider', *self.hosts])}"
        return (
            f"Sandbox on: agents can write only their workspace{more} and their own state and "
            f"caches, and can reach {network}, but not .bandit/, hidden checks or ~/.ssh."
        )

    def writable_folders(self, workspace: Workspace) -> list[Path]:
        """Return the folders outside the workspace that are writable in the sandbox.

        An agent that runs a sandbox of its own inside this one must be told of them.
        """
        if not self.active:
            return []
        git = workspace.project
        paths = mounts.locate_writable(self.writable, git.env, git.root)
        folders = [path for path in paths if path.is_dir() or not path.suffix]
        return [package_caches.folder(workspace), *folders]

    def wrap(
        self,
        command: Command,
        workspace: Workspace,
        *,
        state: Sequence[str] = (),
        hosts: Sequence[str] = (),
        network: bool = True,
        show_checkout: bool = False,
    ) -> Command:
        """Return `command` changed to run in the sandbox, or unchanged if there is none.

        `state` names further writable paths, such as an agent's own files, and `hosts` further
        hosts for a limited network. Unless `show_checkout` is set, bubblewrap shows the workspace's
        files at the path of the user's checkout.
        """
        if not self.active:
            return command
        env = {name: to for name, to in command.env.items() if name not in _SESSION_VARIABLES}
        command = replace(command, env=env)
        root = workspace.project.root
        entries = [*state, *self.writable]
        writable = mounts.locate_writable(entries, env, root)
        read_only = mounts.locate_read_only(entries, env, root)
        caches = package_caches.redirect(workspace, env, writable)
        allowed = None if self.hosts is None else [*self.hosts, *hosts]
        logger.debug("Sandboxing %s in %s (network: %s)", command.argv[0], command.cwd, network)
        if self.srt and not self.bwrap:
            files = srt_files.rules(command, workspace, writable, read_only, self.hide)
            env = env | caches | srt_files.temporary_variables(workspace)
            command = replace(command, argv=[*_EXEC, *command.argv], env=env)
            return self.srt.wrap(
                command, refusals.file(workspace), allowed if network else (), files
            )
        outer = self.srt if network else None
        argv = [str(self.bwrap), *_isolation_options(in_srt=outer is not None)]
        if command.own_terminal:
            # A new session guards a shared terminal, and would cut an interface off from its own.
            argv.remove("--new-session")
        if not network:
            argv.append("--unshare-net")
        argv += mounts.options(command, workspace, writable, read_only, self.hide, show_checkout)
        argv += ["--chdir", str(command.cwd), "--", *_EXEC, *command.argv]
        env = env | caches | {"TMPDIR": str(mounts.OWN_TEMPORARY)}
        command = replace(command, argv=argv, env=env)
        return outer.wrap(command, refusals.file(workspace), allowed) if outer else command


def choose_sandbox(
    git: Git, settings: Settings, hide: Sequence[Path] = (), platform: str = sys.platform
) -> Sandbox:
    """Return the sandbox that the settings ask for and that this machine can provide.

    Raises FactoryError if one is required and cannot start. `hide` names further files and folders
    that must not be readable inside.
    """
    listed = settings.sandbox_network
    if settings.sandbox == "off":
        if listed is not None:
            raise FactoryError(
                '`sandbox_network` cannot be enforced while `sandbox` is "off". '
                "Remove one of the two from .bandit/config.json."
            )
        logger.debug("No sandbox: it is turned off")
        return Sandbox()
    search_path = git.env.get("PATH", os.defpath)
    try:
        bwrap = None if platform == "darwin" else _find_bubblewrap(search_path)
        srt = find_srt(search_path) if bwrap is None or listed is not None else None
    except FactoryError as problem:
        return _no_sandbox(settings, str(problem))
    hidden = [git.root / path for path in hide]
    hidden += mounts.locate(settings.sandbox_hidden, git.env, git.root)
    hosts = None if listed is None else list(dict.fromkeys([*listed, *registry_hosts(git)]))
    logger.debug("Sandbox: %s", bwrap or "srt")
    return Sandbox(bwrap, writable=settings.sandbox_writable, hide=hidden, srt=srt, hosts=hosts)


def _no_sandbox(settings: Settings, problem: str) -> Sandbox:
    """Return a sandbox that confines nothing, or raise FactoryError if the settings need one."""
    sandbox = Sandbox(why_not=problem)
    if settings.sandbox_network is not None:
        raise FactoryError(
            f"`sandbox_network` cannot be enforced: {problem}. It needs srt. {INSTALL} "
            "Or remove the key from .bandit/config.json."
        )
    if settings.sandbox == "on":
        raise FactoryError(
            f'`sandbox` is "on", but {problem}. {sandbox.advice} '
            'Or set `sandbox` to "auto" in .bandit/config.json.'
        )
    logger.debug("No sandbox: %s", problem)
    return sandbox


def _find_bubblewrap(search_path: str) -> str:
    """Return the path of bubblewrap on this PATH. Raises FactoryError if it cannot run."""
    found = shutil.which("bwrap", path=search_path)
    if not found:
        raise FactoryError("bubblewrap is not installed")
    bwrap = str(Path(found).absolute())
    if problem := _probe(bwrap):
        raise FactoryError(problem)
    return bwrap


def _isolation_options(in_srt: bool = False) -> list[str]:
    """Return bubblewrap's options that cut a command off from the rest of the machine."""
    options = [word for option in _ISOLATION for word in option]
    if in_srt:
        # srt has hidden the other processes. The new user namespace keeps the command from
        # following srt's own, which see every file, through /proc. It also undoes `ROOT_ALIAS`.
        options += ["--bind", "/proc", "/proc", "--unshare-user"]
        options += ["--uid", str(os.getuid()), "--gid", str(os.getgid())]
    else:
        options += ["--proc", "/proc", "--unshare-pid"]
    if os.geteuid() == 0:
        # Without it, root cannot start a sandbox inside this one, as Codex does.
        options += ["--cap-add", "CAP_SETFCAP"]
    return options


@functools.cache
def _probe(bwrap: str) -> str | None:
    """Try to start bubblewrap, and return why it cannot run here, or None if it can."""
    probe = [bwrap, *_isolation_options(), "--", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(probe, input=b"", capture_output=True, timeout=PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap cannot start: {error}"
    stderr = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
    return f"bubblewrap cannot start: {stderr}" if done.returncode else None
