"""The chore that looks after child factories, and records what each has to report."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.family import Child
from bandit_py.core.schedule.prerequisites import is_with_child
from bandit_py.core.state import State
from bandit_py.core.text import one_line
from bandit_py.daemon.family.card_sync import CardSync
from bandit_py.daemon.family.child_daemon import ChildDaemon
from bandit_py.daemon.family.relatives import describe_missing_child, open_child
from bandit_py.daemon.file_edits import record_file_edits
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.store.files import StillWrittenError
from bandit_py.store.store import Store, Transaction
from bandit_py.system.git.repository import Git

LOOK_SECONDS = 0.25
_NEWS = ("spent_usd", "claims", "problem", "child_seq")


def tend(job_context: JobContext) -> None:
    """Goes on for as long as a child can move a card."""
    tenders: dict[str, _Tender] = {}
    while True:
        with job_context.store.transaction() as parent:
            state = parent.state
            for name, child in state.family.children.items():
                if name not in tenders or tenders[name].spawn != child.spawn:
                    tenders[name] = _Tender(child)
                tenders[name].look(parent, child)
            is_busy = any(is_with_child(state, card) for card in state.open_cards())
        if not is_busy or job_context.cancel_token.stop.wait(LOOK_SECONDS):
            return


class _Tender:
    """Locks are always taken from parent to child, so no two factories wait for each other."""

    def __init__(self, child: Child) -> None:
        self.spawn = child.spawn
        self._store: Store | None = None
        self._daemon = ChildDaemon()

    def look(self, parent: Transaction, child: Child) -> None:
        before = child.report
        try:
            self._store = open_child(self.spawn, lambda warning: None, self._store)
            with self._store.transaction() as transaction:
                report = self._exchange(parent, transaction, before)
        except (FactoryError, OSError, sqlite3.Error) as error:
            # A child that goes in the middle of a look fails with any error at all.
            cause = (
                str(error)
                if Path(self.spawn.path, ".git").exists()
                else describe_missing_child(self.spawn)
            )
            trouble = {"problem": one_line(cause, 500), "child_seq": 0}
            self._store, report = None, before.model_copy(update=trouble)
        if any(getattr(report, k) != getattr(before, k) for k in _NEWS):
            parent.append(report)

    def _exchange(
        self, parent: Transaction, child: Transaction, before: e.ChildReported
    ) -> e.ChildReported:
        store = child.store
        with suppress(StillWrittenError):  # The next look reads it.
            record_file_edits(child, Git(store.project.root))
        problem = None
        if waiting := CardSync(parent, child, self.spawn).exchange():
            nudged_at = parent.state.nudged_at
            problem = self._daemon.keep_running(store, waiting, before, nudged_at)
        state = store.state
        return e.ChildReported(
            name=self.spawn.name,
            spent_usd=state.family.drawn_usd(state.spent.cost_usd),
            claims=(*_established(state), *state.family.claims),
            problem=problem,
            child_seq=state.seq if problem else 0,
        )


def _established(state: State) -> Iterator[str]:
    for bet in (bet for bet in state.ledger.levers.values() if bet.status == "established"):
        lever, measure = bet.lever, state.ledger.measures[bet.lever.measure].measure
        words = f" ({one_line(lever.hypothesis)})" if lever.hypothesis else ""
        yield f"the lever {lever.name}{words} moves {measure.name}, by the source {measure.source}"
