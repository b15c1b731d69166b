"""Confines agents, `setup` and checks to their workspace, with bubblewrap."""

import functools
import logging
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import mounts, package_caches
from bandit_py.system.workspace.workspace import Workspace

PROBE_SECONDS = 30
_ISOLATION = (
    ("--ro-bind", "/", "/"),
    ("--dev", "/dev"),
    ("--proc", "/proc"),
    ("--unshare-pid",),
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
    """The bubblewrap sandbox that commands run in, or the reason that there is none."""

    bwrap: str | None = None  # The path of the program, or None if there is no sandbox.
    why_not: str = "it is turned off"
    writable: Sequence[str] = ()  # An entry that starts with "!" stays read-only.
    hide: Sequence[Path] = ()

    @property
    def active(self) -> bool:
        """Tell whether commands are really confined."""
        return self.bwrap is not None

    def describe(self) -> str:
        """Return a sentence for the user on what agents and checks can reach."""
        if not self.active:
            return (
                f"No sandbox ({self.why_not}): checks, and agents with no sandbox of their own, "
                "can read and write all that you can."
            )
        more = "".join(f", {path}" for path in self.writable)
        return (
            f"Sandbox on: agents can write only their workspace{more} and their own state and "
            "caches, and can reach the network, but not .bandit/, hidden checks or ~/.ssh."
        )

    def writable_folders(self, workspace: Workspace) -> list[Path]:
        """Return the folders outside the workspace that are writable in the sandbox.

        An agent that runs a sandbox of its own inside this one must be told of them.
        """
        if not self.active:
            return []
        git = workspace.project
        entries = [entry for entry in self.writable if entry[0] != "!"]
        paths = mounts.locate(entries, git.env, git.root)
        folders = [path for path in paths if path.is_dir() or not path.suffix]
        return [package_caches.folder(workspace), *folders]

    def wrap(
        self,
        command: Command,
        workspace: Workspace,
        *,
        state: Sequence[str] = (),
        network: bool = True,
        show_checkout: bool = False,
    ) -> Command:
        """Return `command` changed to run in the sandbox, or unchanged if there is none.

        `state` names further writable paths, such as an agent's own files. Unless `show_checkout`
        is set, the path of the user's checkout shows the workspace's files.
        """
        if self.bwrap is None:
            return command
        env = {name: to for name, to in command.env.items() if name not in _SESSION_VARIABLES}
        command = replace(command, env=env)
        root = workspace.project.root
        entries = [*state, *self.writable]
        writable = mounts.locate((entry for entry in entries if entry[0] != "!"), env, root)
        read_only = mounts.locate((entry[1:] for entry in entries if entry[0] == "!"), env, root)
        argv = [self.bwrap, *_isolation_options()]
        if command.own_terminal:
            # A new session guards a shared terminal, and would cut an interface off from its own.
            argv.remove("--new-session")
        if not network:
            argv.append("--unshare-net")
        argv += mounts.options(command, workspace, writable, read_only, self.hide, show_checkout)
        argv += ["--chdir", str(command.cwd), "--", *_EXEC, *command.argv]
        env |= package_caches.redirect(workspace, env, writable)
        env["TMPDIR"] = str(mounts.OWN_TEMPORARY)
        logger.debug("Sandboxing %s in %s (network: %s)", command.argv[0], command.cwd, network)
        return replace(command, argv=argv, env=env)


def choose_sandbox(git: Git, settings: Settings, hide: Sequence[Path] = ()) -> Sandbox:
    """Return the sandbox that the settings ask for and that this machine can provide.

    Raises FactoryError if one is required and cannot start. `hide` names further files and folders
    that must not be readable inside.
    """
    if settings.sandbox == "off":
        logger.debug("No sandbox: it is turned off")
        return Sandbox()
    found = shutil.which("bwrap", path=git.env.get("PATH"))
    bwrap = str(Path(found).absolute()) if found else None
    problem = _probe(bwrap) if bwrap else "bubblewrap is not installed"
    if problem is None:
        hidden = [git.root / path for path in hide]
        hidden += mounts.locate(settings.sandbox_hidden, git.env, git.root)
        logger.debug("Sandbox: %s", bwrap)
        return Sandbox(bwrap, writable=settings.sandbox_writable, hide=hidden)
    if settings.sandbox == "on":
        raise FactoryError(
            f'`sandbox` is "on", but {problem}. It needs Linux, the package bubblewrap and user '
            'namespaces. Provide them, or set `sandbox` to "auto" in .bandit/config.json.'
        )
    logger.debug("No sandbox: %s", problem)
    return Sandbox(why_not=problem)


def _isolation_options() -> list[str]:
    """Return bubblewrap's options that cut a command off from the rest of the machine."""
    options = [word for option in _ISOLATION for word in option]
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
