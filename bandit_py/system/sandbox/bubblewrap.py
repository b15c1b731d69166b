"""Confines agents, `setup` and checks to their workspace, with bubblewrap."""

import functools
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
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
    # Without it, root cannot start a sandbox inside this one, as Codex does.
    *(("--cap-add", "CAP_SETFCAP") if os.geteuid() == 0 else ()),
)
# Bubblewrap exits 1 for a missing program, like a red check. A shell exits 127.
_EXEC = ("/bin/sh", "-c", 'exec "$@"', "sandbox")
# Each leads to a program that acts for the user outside the sandbox.
_SESSION_VARIABLES = frozenset(
    {"SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "WAYLAND_DISPLAY"}
)


@dataclass(frozen=True)
class Sandbox:
    bwrap: str | None = None
    why_not: str = "it is turned off"
    writable: Sequence[str] = ()
    hide: Sequence[Path] = ()

    @property
    def active(self) -> bool:
        return self.bwrap is not None

    def describe(self) -> str:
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

    def open_folders(self, workspace: Workspace) -> list[Path]:
        """For an agent with a sandbox of its own inside this one, which must be told of them."""
        if not self.active:
            return []
        git, entries = workspace.project, (entry for entry in self.writable if entry[0] != "!")
        named = mounts.locate(entries, git.env, git.root)
        return [package_caches.folder(workspace), *(p for p in named if p.is_dir() or not p.suffix)]

    def wrap(
        self,
        command: Command,
        workspace: Workspace,
        *,
        state: Sequence[str] = (),
        network: bool = True,
        show_checkout: bool = False,
    ) -> Command:
        """Confine `command`. Unless `show_checkout`, the checkout's path leads to the workspace."""
        if self.bwrap is None:
            return command
        env = {name: to for name, to in command.env.items() if name not in _SESSION_VARIABLES}
        command, root = replace(command, env=env), workspace.project.root
        entries = [*state, *self.writable]
        opened = mounts.locate((entry for entry in entries if entry[0] != "!"), env, root)
        frozen = mounts.locate((entry[1:] for entry in entries if entry[0] == "!"), env, root)
        argv = [
            self.bwrap,
            # A new session guards a shared terminal, and would cut an interface off from its own.
            *(flag for flag in _ISOLATION if flag != "--new-session" or not command.own_terminal),
            *(() if network else ("--unshare-net",)),
            *mounts.options(command, workspace, opened, frozen, self.hide, show_checkout),
            *("--chdir", str(command.cwd), "--", *_EXEC, *command.argv),
        ]
        env |= package_caches.redirect(workspace, env, opened) | {
            "TMPDIR": str(mounts.OWN_TEMPORARY)
        }
        return replace(command, argv=argv, env=env)


def choose_sandbox(git: Git, settings: Settings, hide: Sequence[Path] = ()) -> Sandbox:
    """`hide` names further files and folders that must not be readable inside."""
    if settings.sandbox == "off":
        return Sandbox()
    found = shutil.which("bwrap", path=git.env.get("PATH"))
    bwrap = str(Path(found).absolute()) if found else None
    problem = _problem_of(bwrap) if bwrap else "bubblewrap is not installed"
    if problem is None:
        hidden = [git.root / path for path in hide]
        hidden += mounts.locate(settings.sandbox_hidden, git.env, git.root)
        return Sandbox(bwrap, writable=settings.sandbox_writable, hide=hidden)
    if settings.sandbox == "on":
        raise FactoryError(
            f'`sandbox` is "on", but {problem}. It needs Linux, the package bubblewrap and user '
            'namespaces. Provide them, or set `sandbox` to "auto" in .bandit/config.json.'
        )
    return Sandbox(why_not=problem)


@functools.cache
def _problem_of(bwrap: str) -> str | None:
    probe = [bwrap, *_ISOLATION, "--", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(probe, input=b"", capture_output=True, timeout=PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap cannot start: {error}"
    said = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
    return f"bubblewrap cannot start: {said}" if done.returncode else None
