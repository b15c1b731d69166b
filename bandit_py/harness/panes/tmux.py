"""Panes as the windows of a tmux server that is the project's own."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bandit_py.harness.panes.multiplexer import ANSWER_SECONDS, PaneError, plain_environment

SESSION = "factory"
MAX_OPEN_TRIES = 3
# The socket's path is relative, since a whole one can pass the limit of about 100 bytes.
# The user's own settings stay out: some end a detached session, or restore old ones.
_TMUX = ("tmux", "-u", "-S", "tmux.sock", "-f", os.devnull)
_OPTIONS = (
    ("-g", "mouse", "on"),
    ("-g", "status-right", "Ctrl+B then N: next serf, D: leave"),
    ("-s", "escape-time", "10"),
)
_SETUP = [word for option in _OPTIONS for word in (";", "set-option", *option)]


@dataclass(frozen=True)
class Tmux:
    """Opens and shows panes on the tmux server whose socket is in `folder`."""

    folder: Path

    def open(self, name: str, argv: Sequence[str]) -> None:
        """Open a window that runs `argv`, starting the server and its session if needed."""
        pane = ("-d", "-n", name, "--", *argv)
        # A server whose last pane has just closed takes a moment to go.
        for _ in range(MAX_OPEN_TRIES):
            if self._run("has-session", "-t", SESSION).returncode == 0:
                done = self._run("new-window", "-t", f"{SESSION}:", *pane)
            else:
                done = self._run("new-session", "-s", SESSION, "-x160", "-y48", *pane, *_SETUP)
            if done.returncode == 0:
                return
        raise PaneError(f"tmux cannot open a pane: {done.stderr.strip()}")

    def show(self, pane_id: str) -> None:
        """Attach this terminal to tmux at the pane, and wait until the person leaves."""
        attach = [*_TMUX, "select-window", "-t", pane_id, ";", "attach-session", "-E"]
        if subprocess.run(attach, cwd=self.folder, env=plain_environment()).returncode:
            raise PaneError("tmux could not attach this terminal. Its reason is above.")

    def _run(self, *args: str) -> subprocess.CompletedProcess[str]:
        """Run a tmux command on the project's server. Raises PaneError if it does not answer."""
        try:
            return subprocess.run(
                [*_TMUX, *args],
                cwd=self.folder,
                env=plain_environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=ANSWER_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise PaneError(f"tmux gave no answer in {ANSWER_SECONDS} seconds.") from None
