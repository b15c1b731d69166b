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
    name: str  # The role; its second pane is `ROLE.2`.
    pid: int
    tty: str
    term: str
    multiplexer: str
    id: str

    @property
    def role(self) -> str:
        return self.name.partition(".")[0]


def multiplexer_name() -> str | None:
    chosen = os.environ.get("FACTORY_PANES", "").strip().lower()
    if chosen and chosen not in MULTIPLEXERS:
        raise PaneError(f"FACTORY_PANES is '{chosen}'. Set it to herdr or tmux, or unset it.")
    return next(filter(shutil.which, [chosen] if chosen else MULTIPLEXERS), None)


class Panes:
    def __init__(self, root: Path) -> None:
        key = project_key(root)
        # The sandbox hides this folder, and with it the socket of tmux.
        self._folder = cache_folder() / "panes" / key
        self._label = f"factory {root.name} {key[:4]}"

    def all(self) -> list[OpenPane]:
        names = sorted(path.stem for path in self._folder.glob("*.pane"))
        return [pane for name in names if (pane := self._find(name))]

    def turn_in(self, pane: OpenPane) -> str | None:
        """The card of the turn that is live there, which is empty for a turn with no card."""
        with self._lock("all"), self._lock(f"{pane.name}.turn", wait=False) as is_free:
            return None if is_free else (self._folder / f"{pane.name}.card").read_text()

    def open(self, role: str) -> bool:
        """False if the serf has one already."""
        with self._lock("all"):
            is_missing = all(pane.role != role for pane in self.all())
            if is_missing:
                self._open(role)
        return is_missing

    @contextmanager
    def borrow(self, role: str, card: str) -> Iterator[OpenPane]:
        """An idle pane of the serf, or else a new one. The claim dies with this process."""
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
        self._multiplexer(pane.multiplexer).show(pane.id)

    def close(self, pane: OpenPane) -> None:
        with suppress(psutil.Error, ProcessLookupError):
            holder = psutil.Process(pane.pid)
            os.killpg(pane.pid, signal.SIGTERM)
            reaper.wait_for([holder], ANSWER_SECONDS)

    def _open(self, name: str) -> OpenPane:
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
        """Pids and terminals are reused, so the process must be the very one that left the file."""
        with suppress(OSError, ValueError, psutil.Error):
            pid, tty, term, kind, pane_id = Path(self._file(name)).read_text().split()
            if self._file(name) in psutil.Process(int(pid)).cmdline():
                return OpenPane(name, int(pid), tty, term, kind, pane_id)
        return None

    def _file(self, name: str) -> str:
        return str(self._folder / f"{name}.pane")

    def _multiplexer(self, kind: str) -> Multiplexer:
        return Herdr(self._folder, self._label) if kind == "herdr" else Tmux(self._folder)

    @contextmanager
    def _lock(self, name: str, wait: bool = True) -> Iterator[bool]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / f"{name}.lock").open("w") as file:
            yield lock_descriptor(file.fileno(), blocking=wait, poll_interval=LOCK_POLL_SECONDS)
