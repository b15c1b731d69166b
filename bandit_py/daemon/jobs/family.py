"""The job that keeps child factories in step, and records what each has to report."""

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

POLL_SECONDS = 0.25
_REPORTED_FIELDS = ("spent_usd", "claims", "problem", "child_seq")


def sync_children(job_context: JobContext) -> None:
    """Exchange cards and reports with each child factory, for as long as one can move a card."""
    links: dict[str, _ChildLink] = {}
    while True:
        with job_context.store.transaction() as parent:
            state = parent.state
            for name, child in state.family.children.items():
                if name not in links or links[name].spawn != child.spawn:
                    links[name] = _ChildLink(child)
                links[name].sync(parent, child)
            is_busy = any(is_with_child(state, card) for card in state.open_cards())
        if not is_busy or job_context.cancel_token.stop.wait(POLL_SECONDS):
            return


class _ChildLink:
    """The parent's connection to one child: its open store and its daemon.

    Locks are always taken from parent to child, so no two factories wait for each other.
    """

    def __init__(self, child: Child) -> None:
        self.spawn = child.spawn
        self._store: Store | None = None
        self._daemon = ChildDaemon()

    def sync(self, parent: Transaction, child: Child) -> None:
        """Exchange cards with the child, and record its report if that has changed."""
        before = child.report
        try:
            self._store = open_child(self.spawn, lambda warning: None, self._store)
            with self._store.transaction() as transaction:
                report = self._exchange(parent, transaction, before)
        except (FactoryError, OSError, sqlite3.Error) as error:
            # A child that goes in the middle of a sync fails with any error at all.
            cause = (
                str(error)
                if Path(self.spawn.path, ".git").exists()
                else describe_missing_child(self.spawn)
            )
            self._store = None
            report = e.ChildReported(
                name=before.name,
                spent_usd=before.spent_usd,
                claims=before.claims,
                problem=one_line(cause, 500),
                child_seq=0,
            )
        if any(getattr(report, k) != getattr(before, k) for k in _REPORTED_FIELDS):
            parent.append(report)

    def _exchange(
        self, parent: Transaction, child: Transaction, before: e.ChildReported
    ) -> e.ChildReported:
        """Sync the cards, start the child's daemon if they need it, and return a new report."""
        store = child.store
        with suppress(StillWrittenError):  # The next sync reads it.
            record_file_edits(child, Git(store.project.root))
        problem = None
        if waiting := CardSync(parent, child, self.spawn).exchange():
            nudged_at = parent.state.resumed_at
            problem = self._daemon.keep_running(store, waiting, before, nudged_at)
        state = store.state
        return e.ChildReported(
            name=self.spawn.name,
            spent_usd=state.family.drawn_usd(state.spent.cost_usd),
            claims=(*_established_claims(state), *state.family.claims),
            problem=problem,
            child_seq=state.seq if problem else 0,
        )


def _established_claims(state: State) -> Iterator[str]:
    """Yield a sentence for each lever whose effect this factory has established."""
    for lever_state in state.ledger.levers.values():
        if lever_state.status != "established":
            continue
        lever = lever_state.lever
        measure = state.ledger.measures[lever.measure].measure
        hypothesis = f" ({one_line(lever.hypothesis)})" if lever.hypothesis else ""
        effect = f"moves {measure.name}, by the source {measure.source}"
        yield f"the lever {lever.name}{hypothesis} {effect}"
