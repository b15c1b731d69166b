"""Hands cards to child factories, starts their daemons, and brings back how the cards stand."""

import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.budgets import project_overrun
from bandit_py.core.card import Card
from bandit_py.core.errors import FactoryError
from bandit_py.core.family import Child
from bandit_py.core.order import is_for_child, is_with_child
from bandit_py.core.standing import full_reason
from bandit_py.core.state import State
from bandit_py.core.story import gate_lines, tell_pause, tell_wait
from bandit_py.core.text import one_line
from bandit_py.daemon.chores import Duty
from bandit_py.daemon.intake import create_card, take_in
from bandit_py.daemon.kin import open_child
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store
from bandit_py.system.git import Git, outside_git

LOOK_SECONDS = 0.25
RETRY_SECONDS = 300  # For a child whose daemon gave up, unless somebody has touched either factory.
OUTPUT_FILE = "daemon.log"
_NEWS = ("spent_usd", "claims", "problem", "child_seq")


def tend(duty: Duty) -> None:
    """Goes on for as long as a child can move a card."""
    tenders: dict[str, _Tender] = {}
    while True:
        with duty.store.locked() as state:
            for name, child in state.family.children.items():
                if name not in tenders or tenders[name].spawn != child.spawn:
                    tenders[name] = _Tender(duty.store, child)
                tenders[name].look(child)
            is_busy = any(is_with_child(state, card) for card in state.open_cards())
        if not is_busy or duty.leash.stop.wait(LOOK_SECONDS):
            return


class _Tender:
    """Locks are always taken from parent to child, so no two factories wait for each other."""

    def __init__(self, parent: Store, child: Child) -> None:
        self.spawn, self._parent = child.spawn, parent
        self._store: Store | None = None
        self._daemon: subprocess.Popen[bytes] | None = None
        self._started_at_seq = 0

    def look(self, child: Child) -> None:
        before = child.report
        try:
            if not (self._store and self._store.project.exists):
                self._store = open_child(self.spawn, lambda warning: None)
            with self._store.locked():
                report = self._exchange(self._store, before)
        except (FactoryError, OSError) as error:
            self._store, report = (
                None,
                before.model_copy(update={"problem": one_line(str(error), 500)}),
            )
        if any(getattr(report, k) != getattr(before, k) for k in _NEWS):
            self._parent.append(report)

    def _exchange(self, store: Store, before: e.ChildReported) -> e.ChildReported:
        parent, git = self._parent.state, Git(store.project.root)
        take_in(store, git)
        self._pass_on_cancels(store)
        waiting = []
        for card in (card for card in parent.open_cards() if card.spec.to == self.spawn.name):
            if is_for_child(parent, card) or (card.mirror and card.hold):
                twin = self._twin(store, git, card)
                self._parent.append(*self._mirror(store, card, twin))
                waiting += [twin] if twin.is_active and card.is_active else []
        problem = self._keep_running(store, waiting, before) if waiting else None
        state = store.state
        own = (state.spent.cost_usd or 0) - state.family.spent_before_usd
        return e.ChildReported(
            name=self.spawn.name,
            spent_usd=round(
                own + sum(c.report.spent_usd for c in state.family.children.values()), 6
            ),
            claims=(*_established(state), *state.family.claims),
            problem=problem,
            child_seq=state.seq if problem else 0,
        )

    def _twin(self, store: Store, git: Git, card: Card) -> Card:
        """Found by its mark, so that a crash between the two logs never makes it twice."""
        state, mark = store.state, f"{self.spawn.bond}:{card.id}"
        likely = [card.mirror.twin] if card.mirror and card.mirror.twin <= state.card_count else []
        cards = (state.cards[n] for n in (*likely, *range(state.card_count, 0, -1)))
        spec = card.spec.changed("The card", to=None, after=(), from_parent=mark)
        if (twin := next((c for c in cards if c.spec.from_parent == mark), None)) is None:
            for blob in spec.holdouts:
                store.blobs.put(self._parent.blobs.get(blob) or b"false")
            return create_card(store, git, spec)
        for event in (x for x in card.events if card.mirror and x.seq > card.mirror.seq):
            if isinstance(event, e.CardEdited):
                store.append(e.CardEdited(card=twin.id, spec=spec))
            elif isinstance(event, e.CardRetried | e.MessageSent):
                store.append(event.model_copy(update={"card": twin.id}))
        return twin

    def _pass_on_cancels(self, store: Store) -> None:
        for twin in store.state.open_cards():
            bond, _, number = (twin.spec.from_parent or "").partition(":")
            is_dropped = bond == self.spawn.bond and int(number) in self._parent.state.cancelled_ids
            is_landing = twin.step and twin.step.step == "land"
            if is_dropped and twin.column != "cancelled" and not is_landing:
                store.append(e.CardCancelled(card=twin.id))

    def _mirror(self, store: Store, card: Card, twin: Card) -> Iterator[e.CardEvent]:
        mirror = e.CardMirrored(
            card=card.id,
            twin=twin.id,
            column="in-progress"
            if twin.is_active
            else "done"
            if twin.column == "done"
            else "review",
            rounds=twin.rounds,
            usage=twin.settled_usage,
            commit=twin.commit,
            evidence=twin.evidence,
            receipt=() if twin.is_active else _receipt(twin),
        )
        old = card.mirror and card.mirror.model_copy(update={"seq": 0, "ts": ""})
        is_last = isinstance(card.events[-1], e.CardMirrored | e.CardHeld)
        if mirror != old or not is_last or card.column != mirror.column:
            yield mirror
            if mirror.column == "review":
                why = twin.hold.reason if twin.hold else "It was cancelled."
                step = twin.hold.command if twin.hold else f"factory retry {twin.id}"
                command = (
                    step
                    if step.startswith("cd ")
                    else f"cd {shlex.quote(self.spawn.path)} && {step}"
                )
                yield e.CardHeld(
                    card=card.id, reason=f"In {self.spawn.name}: {why}", command=command
                )

    def _keep_running(self, store: Store, twins: list[Card], before: e.ChildReported) -> str | None:
        """Why the child cannot move these cards, if it cannot."""
        state = store.state
        if daemon_runs(store.project) or (self._daemon and self._daemon.poll() is None):
            return None if self._daemon else _blocked(state)
        ended, self._daemon = self._daemon, None
        has_tried = any(twin.events[-1].seq <= self._started_at_seq or twin.turns for twin in twins)
        if ended and ended.returncode > 0 and has_tried:
            said = _last_line(store.project.home / OUTPUT_FILE) if ended.returncode > 1 else None
            return said or _blocked(state) or full_reason(state, twins[0]) or "Its daemon stopped."
        if before.problem and before.child_seq == state.seq:
            is_nudged = self._parent.state.nudged_at > before.time
            if not is_nudged and time.time() < before.time + RETRY_SECONDS:
                return before.problem
        with (store.project.home / OUTPUT_FILE).open("ab") as output:
            self._started_at_seq = state.seq
            self._daemon = subprocess.Popen(
                [sys.executable, "-P", "-m", "bandit_py", "start", "--drain"],
                cwd=store.project.root,
                env=outside_git(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        return None


def _blocked(state: State) -> str | None:
    """By what only a person can lift."""
    overrun = project_overrun(state, state.open_cards(), time.time())
    stopped = [
        tell_wait(name, trouble) for name, trouble in state.troubles.items() if trouble.stopped
    ]
    return tell_pause(state.pause) if state.pause else overrun or next(iter(stopped), None)


def _receipt(twin: Card) -> tuple[str, ...]:
    if twin.mirror:
        return twin.mirror.receipt
    agent = [f"by {twin.worked.turn.seat.label}"] if twin.worked else []
    return (*(gate_lines(twin.gate) if twin.gate else ()), *agent)


def _established(state: State) -> Iterator[str]:
    for bet in (bet for bet in state.ledger.bets.values() if bet.status == "established"):
        lever, measure = bet.lever, state.ledger.gauges[bet.lever.measure].measure
        words = f" ({one_line(lever.hypothesis)})" if lever.hypothesis else ""
        yield f"the lever {lever.name}{words} moves {measure.name}, by the source {measure.source}"


def _last_line(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2000, 0))
        return one_line(file.read().decode(errors="replace").strip().rpartition("\n")[2], 500)
