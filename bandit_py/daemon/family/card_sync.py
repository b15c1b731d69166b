"""Keeps a card with `--to` in step with its copy in the child factory.

People's edits, retries and messages go down to the child's card, and its status comes back up.
"""

import shlex
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.attempts.findings import attempt_findings
from bandit_py.core.cards.card import OPEN_COLUMNS, Card, is_same_task
from bandit_py.core.cards.questions import hold_for_answer, open_question
from bandit_py.core.cards.spec import Spec
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.errors import FactoryError
from bandit_py.core.schedule.prerequisites import is_for_child
from bandit_py.core.state import State
from bandit_py.daemon.family.relatives import open_child
from bandit_py.daemon.file_edits import create_card
from bandit_py.store.store import Transaction
from bandit_py.system.git.repository import Git


def sync_with_child(parent: Transaction, card: Card) -> None:
    """Sync one card with its child factory now.

    A command needs this, since a child goes on while its parent's daemon is down.
    """
    spawn = parent.state.family.children[str(card.spec.to)].spawn
    store = open_child(spawn, lambda warning: None)
    with closing(store), store.transaction() as child:
        sync = CardSync(parent, child, spawn)
        sync.pass_on_cancels()
        if card.column in OPEN_COLUMNS and (child_card := sync.find(card)):
            sync.follow(card, child_card)


def find_child_card(child: State, spawn: e.ChildSpawned, card: Card) -> Card | None:
    """Return the child's copy of the parent's `card`, if there is one.

    It is found by its `from_parent`, so that a crash between the two logs never makes it twice.
    """
    mark = f"{spawn.bond}:{card.id}"
    likely = [card.mirror.twin] if card.mirror and card.mirror.twin <= child.card_count else []
    cards = (child.cards[n] for n in (*likely, *range(child.card_count, 0, -1)))
    return next((child_card for child_card in cards if child_card.spec.from_parent == mark), None)


@dataclass(frozen=True)
class CardSync:
    """Copies events between a parent's log and one child's, while both are locked."""

    parent: Transaction
    child: Transaction
    spawn: e.ChildSpawned

    def exchange(self) -> list[Card]:
        """Sync each card that is for this child, and return the copies that are still active."""
        self.pass_on_cancels()
        state = self.parent.state
        waiting = []
        for card in state.open_cards():
            if card.spec.to != self.spawn.name:
                continue
            is_due = is_for_child(state, card)
            if not (is_due or card.mirror):
                continue
            child_card = self.find(card)
            if child_card is None and is_due:
                child_card = self._create(card)
            if child_card:
                self.follow(card, child_card)
                if child_card.is_active and is_for_child(state, card):
                    waiting.append(child_card)
        return waiting

    def find(self, card: Card) -> Card | None:
        """Return the child's copy of the parent's `card`, if there is one."""
        return find_child_card(self.child.state, self.spawn, card)

    def follow(self, card: Card, child_card: Card) -> None:
        """Send people's changes down to the child's card, and record its status in the parent."""
        if not child_card.is_landing:
            self.child.append(*self._forwarded_events(card, child_card))
            self.parent.append(*self._status_events(card, child_card))

    def pass_on_cancels(self) -> None:
        """Cancel each of the child's cards whose original was cancelled in the parent."""
        for child_card in self.child.state.open_cards():
            bond, _, number = (child_card.spec.from_parent or "").partition(":")
            is_dropped = bond == self.spawn.bond and int(number) in self.parent.state.cancelled_ids
            if is_dropped and not child_card.is_landing:
                self.child.append(e.CardCancelled(card=child_card.id))

    def _child_spec(self, card: Card) -> Spec:
        """Return the card's spec as the child gets it, marked with where it came from."""
        return card.spec.for_child(f"{self.spawn.bond}:{card.id}")

    def _create(self, card: Card) -> Card | None:
        """Create the child's copy of the card, or hold the card if the child refuses it.

        One refused card must not hold up the others.
        """
        self._send_holdouts(card)
        try:
            return create_card(
                self.child, Git(self.child.store.project.root), self._child_spec(card)
            )
        except FactoryError as error:
            reason = f"In {self.spawn.name}: {error}"
            command = f"factory retry {card.id}"
            self.parent.append(e.CardHeld(card=card.id, reason=reason, command=command))
            return None

    def _send_holdouts(self, card: Card) -> None:
        """Copy the commands of the card's hidden checks into the child's blobs."""
        for blob in card.spec.holdouts:
            self.child.store.blobs.put(self.parent.store.blobs.get(blob) or b"false")

    def _forwarded_events(self, card: Card, child_card: Card) -> Iterator[e.CardEvent]:
        """Yield the edits, retries and messages that the child's card has not had yet."""
        new_events = [x for x in card.events if x.seq > (card.mirror.seq if card.mirror else 0)]
        spec = self._child_spec(card).with_after(child_card.spec.after)
        if spec != child_card.spec and any(isinstance(x, e.CardEdited) for x in new_events):
            self._send_holdouts(card)
            yield e.CardEdited(card=child_card.id, spec=spec)
            if child_card.column == "done" and not is_same_task(spec, child_card.spec):
                yield e.CardRetried(card=child_card.id)  # What has landed was another card.
        for event in (x for x in new_events if isinstance(x, e.CardRetried | e.MessageSent)):
            draft = event.as_draft_for(child_card.id)
            if not any(
                x.time >= event.time and x.as_draft_for(child_card.id) == draft
                for x in child_card.events
            ):
                yield draft

    def _status_events(self, card: Card, child_card: Card) -> Iterator[e.CardEvent]:
        """Yield the events that show the child's card in the parent, if its status has changed."""
        column: e.BoardColumn = "review"
        if child_card.is_active:
            column = "in-progress"
        elif child_card.column == "done":
            column = "done"
        mirror = e.CardMirrored(
            card=card.id,
            twin=child_card.id,
            column=column,
            rounds=child_card.rounds,
            usage=child_card.settled_usage,
            commit=child_card.delivery.commit,
            evidence=child_card.evidence,
            receipt=() if child_card.is_active else _receipt(child_card),
            has_unread=bool(child_card.unread),
        )
        events = [mirror, self._hold(card, child_card)] if mirror.column == "review" else [mirror]
        if events != [event.as_draft_for(card.id) for event in card.events[-len(events) :]]:
            yield from events

    def _hold(self, card: Card, child_card: Card) -> e.CardHeld:
        """Return the parent's hold for a child's card that is held or cancelled."""
        why = child_card.hold.reason if child_card.hold else "It was cancelled."
        if question := open_question(child_card):
            is_choice = child_card.attempts.stage == "comparing"
            return hold_for_answer(card.id, f"In {self.spawn.name}: {why}", question, is_choice)
        command = child_card.hold.command if child_card.hold else f"factory retry {child_card.id}"
        if not command.startswith("cd "):
            command = f"cd {shlex.quote(self.spawn.path)} && {command}"
        return e.CardHeld(card=card.id, reason=f"In {self.spawn.name}: {why}", command=command)


def _receipt(card: Card) -> tuple[str, ...]:
    """Return the lines that say how a child's card was checked, and by which agent it was done."""
    if card.mirror:
        return card.mirror.receipt
    lines: list[str] = []
    if card.attempt.gate:
        lines += gate_lines(card.attempt.gate)
    lines += [each.line for each in attempt_findings(card)]
    if card.attempt.work_turn:
        lines.append(f"by {card.attempt.work_turn.turn.credited_seat.label}")
    return tuple(lines)
