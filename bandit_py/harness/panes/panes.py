"""A project's panes. Each runs only a shell that waits; a turn borrows the pane's terminal."""

import itertools
import os
import re
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import lock_descriptor

from bandit_py.harness.panes.herdr import Herdr
from bandit_py.harness.panes.multiplexer import ANSWER_SECONDS, Multiplexer, PaneError
from bandit_py.harness.panes.tmux import Tmux
from bandit_py.system.process import reaper
from bandit_py.system.workspace.pool import cache_folder, project_key

MULTIPLEXERS = ("herdr", "tmux")
LOCK_POLL_SECONDS = 0.005
POLL_SECONDS = 0.02
# $0 is the pane's file, $1 its multiplexer and $2 its name.
HOLDER = """trap '' INT QUIT TSTP; stty -echo; echo "$2 waits for a turn."
echo "$$ $(tty) ${TERM:-xterm} $1 ${TMUX_PANE:-$HERDR_PANE_ID}" >"$0"
while sleep 86400; do :; done"""


@dataclass(frozen=True)
class OpenPane:
    """A pane that exists, with the pid and terminal of the shell that waits in it."""

    name: str  # The role; its second pane is `ROLE.2`.
    pid: int
    tty: str
    term: str
    multiplexer: str
    id: str

    @property
    def role(self) -> str:
        """Return the role that the pane belongs to: its name without any number."""
        return self.name.partition(".")[0]


def multiplexer_name() -> str | None:
    """Return the installed multiplexer to use, as $FACTORY_PANES chooses, or None."""
    chosen = os.environ.get("FACTORY_PANES", "").strip().lower()
    if chosen and chosen not in MULTIPLEXERS:
        raise PaneError(f"FACTORY_PANES is '{chosen}'. Set it to herdr or tmux, or unset it.")
    candidates = (chosen,) if chosen else MULTIPLEXERS
    return next((name for name in candidates if shutil.which(name)), None)


class Panes:
    """Opens, lends, shows and closes the terminal panes of the project at `root`."""

    def __init__(self, root: Path) -> None:
        key = project_key(root)
        # The sandbox hides this folder, and with it the socket of tmux.
        self._folder = cache_folder() / "panes" / key
        self._label = f"factory {root.name} {key[:4]}"

    def all(self) -> list[OpenPane]:
        """Return the panes that are open, sorted by name."""
        names = sorted(path.stem for path in self._folder.glob("*.pane"))
        found = [self._find(name) for name in names]
        return [pane for pane in found if pane]

    def running_card(self, pane: OpenPane) -> str | None:
        """Return the card whose turn runs in the pane: "" if the turn has no card, None if idle."""
        with self._lock("all"), self._lock(f"{pane.name}.turn", wait=False) as is_free:
            return None if is_free else (self._folder / f"{pane.name}.card").read_text()

    def open(self, role: str) -> bool:
        """Open a pane for the role unless it has one, and tell whether one was opened."""
        with self._lock("all"):
            is_missing = all(pane.role != role for pane in self.all())
            if is_missing:
                self._open(role)
        return is_missing

    @contextmanager
    def borrow(self, role: str, card: str) -> Iterator[OpenPane]:
        """Claim an idle pane of the role, or else a new one, for the card's turn.

        The claim ends on exit, or when this process dies.
        """
        role = re.sub(r"[^\w-]", "-", role)
        with ExitStack() as claims:
            with self._lock("all"):
                existing = [pane.name for pane in self.all() if pane.role == role]
                numbered = (f"{role}.{number}" for number in itertools.count(2))
                for name in itertools.chain(existing, [role], numbered):
                    if claims.enter_context(self._lock(f"{name}.turn", wait=False)):
                        break
                (self._folder / f"{name}.card").write_text(card)
                pane = self._find(name) or self._open(name)
            yield pane

    def show(self, pane: OpenPane) -> None:
        """Show the pane to the person, through its multiplexer."""
        self._multiplexer(pane.multiplexer).show(pane.id)

    def close(self, pane: OpenPane) -> None:
        """Close the pane by ending the shell that waits in it."""
        with suppress(psutil.Error, ProcessLookupError):
            holder = psutil.Process(pane.pid)
            os.killpg(pane.pid, signal.SIGTERM)
            reaper.wait_for([holder], ANSWER_SECONDS)

    def _open(self, name: str) -> OpenPane:
        """Open a new pane, and wait until its shell has written its file.

        Raises PaneError if not.
        """
        kind = multiplexer_name()
        if kind is None:
            raise PaneError(
                "A visible serf needs herdr or tmux on PATH. Install one, or use `--visible none`."
            )
        self._multiplexer(kind).open(name, ["/bin/sh", "-c", HOLDER, self._file(name), kind, name])
        deadline = time.monotonic() + ANSWER_SECONDS
        while not (pane := self._find(name)):
            if time.monotonic() > deadline:
                raise PaneError(f"{kind} opened a pane for {name}, but nothing started in it.")
            time.sleep(POLL_SECONDS)
        return pane

    def _find(self, name: str) -> OpenPane | None:
        """Return the open pane of this name, or None.

        Pids and terminals are reused, so the process must be the very one that wrote the pane's
        file.
        """
        with suppress(ValueError, *reaper.UNREADABLE):
            pid, tty, term, kind, pane_id = Path(self._file(name)).read_text().split()
            if self._file(name) in psutil.Process(int(pid)).cmdline():
                return OpenPane(name, int(pid), tty, term, kind, pane_id)
        return None

    def _file(self, name: str) -> str:
        """Return the path of the file in which a pane's shell records its pid and terminal."""
        return str(self._folder / f"{name}.pane")

    def _multiplexer(self, kind: str) -> Multiplexer:
        """Return the client for "herdr" or "tmux"."""
        return Herdr(self._folder, self._label) if kind == "herdr" else Tmux(self._folder)

    @contextmanager
    def _lock(self, name: str, wait: bool = True) -> Iterator[bool]:
        """Hold the named file lock, and yield whether it was acquired, which with `wait` it is."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / f"{name}.lock").open("w") as file:
            yield lock_descriptor(file.fileno(), blocking=wait, poll_interval=LOCK_POLL_SECONDS)
