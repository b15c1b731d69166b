"""Starts a child's daemon when there is work for it, and says why if that is of no use."""

import subprocess
import sys
import time
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.budgets import project_overrun
from bandit_py.core.card import Card
from bandit_py.core.standing import full_reason
from bandit_py.core.state import State
from bandit_py.core.story import tell_pause, tell_wait
from bandit_py.core.text import one_line
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store
from bandit_py.system.git import outside_git

RETRY_SECONDS = 300  # For a child whose daemon gave up, unless somebody has touched either factory.
MAX_DEATHS = 3  # In a row, by a signal.
OUTPUT_FILE = "daemon.log"
_NEW_WORK = e.CardCreated | e.CardEdited | e.CardRetried | e.CardApproved | e.MessageSent


class ChildDaemon:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at_seq = self._deaths = 0

    def keep_running(
        self, store: Store, twins: list[Card], before: e.ChildReported, nudged_at: float
    ) -> str | None:
        """Why the child cannot move these cards, if it cannot."""
        state, ended = store.state, self._process
        if ended and ended.poll() is None:
            return None
        self._process = None
        if daemon_runs(store.project):  # A person's, which may never end.
            return None if any(twin.step for twin in twins) else _blocked(state)
        # A new daemon would lift the factory's own pause, which only a person may do.
        if state.pause and (state.pause.by == "person" or nudged_at <= state.pause.time):
            return tell_pause(state.pause)
        if ended and (problem := self._why_ended(store, twins, ended.returncode)):
            return problem
        is_untouched = before.problem and before.child_seq == state.seq and nudged_at <= before.time
        if is_untouched and time.time() < before.time + RETRY_SECONDS:
            return before.problem
        self._start(store)
        return None

    def _why_ended(self, store: Store, twins: list[Card], status: int) -> str | None:
        """None if another start may help."""
        self._deaths = self._deaths + 1 if status < 0 else 0
        if status < 0:
            words = f"Its daemon was killed {self._deaths} times in a row, by signal {-status}."
            return words if self._deaths >= MAX_DEATHS else None
        news = (x for twin in twins for x in twin.events if x.seq > self._started_at_seq)
        if status == 0 or any(isinstance(event, _NEW_WORK) for event in news):
            return None  # The work may have come as it was leaving.
        state = store.state
        said = _last_line(store.project.home / OUTPUT_FILE) if status > 1 else None
        return said or _blocked(state) or full_reason(state, twins[0]) or "Its daemon stopped."

    def _start(self, store: Store) -> None:
        with (store.project.home / OUTPUT_FILE).open("ab") as output:
            self._started_at_seq = store.state.seq
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "bandit_py", "start", "--drain"],
                cwd=store.project.root,
                env=outside_git(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )


def _blocked(state: State) -> str | None:
    """By what only a person can lift."""
    overrun = project_overrun(state, state.open_cards(), time.time())
    stopped = [
        tell_wait(name, trouble) for name, trouble in state.troubles.items() if trouble.stopped
    ]
    return tell_pause(state.pause) if state.pause else overrun or next(iter(stopped), None)


def _last_line(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2000, 0))
        return one_line(file.read().decode(errors="replace").strip().rpartition("\n")[2], 500)
