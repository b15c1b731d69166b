"""A card with `--to` has a twin in the child. People's words go down, and its standing comes up."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN, Card, is_same_task
from bandit_py.core.cards.spec import Spec
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.errors import FactoryError
from bandit_py.core.schedule.prerequisites import is_for_child
from bandit_py.core.state import State
from bandit_py.daemon.family.relatives import open_child
from bandit_py.daemon.file_edits import create_card
from bandit_py.store.store import Transaction
from bandit_py.system.git.repository import Git


def catch_up(parent: Transaction, card: Card) -> None:
    """For a command, since a child goes on while its parent's daemon is down."""
    spawn = parent.state.family.children[str(card.spec.to)].spawn
    store = open_child(spawn, lambda warning: None)
    with store.transaction() as child:
        twins = CardSync(parent, child, spawn)
        twins.pass_on_cancels()
        if card.column in OPEN and (twin := twins.find(card)):
            twins.follow(card, twin)


def find_child_card(child: State, spawn: e.ChildSpawned, card: Card) -> Card | None:
    """Return the child's card that does the work of the parent's `card`, if there is one."""
    mark = f"{spawn.bond}:{card.id}"
    likely = [card.mirror.twin] if card.mirror and card.mirror.twin <= child.card_count else []
    cards = (child.cards[n] for n in (*likely, *range(child.card_count, 0, -1)))
    return next((twin for twin in cards if twin.spec.from_parent == mark), None)


@dataclass(frozen=True)
class CardSync:
    """Only under both locks."""

    parent: Transaction
    child: Transaction
    spawn: e.ChildSpawned

    def exchange(self) -> list[Card]:
        """The twins that the parent waits for."""
        self.pass_on_cancels()
        state, waiting = self.parent.state, []
        for card in (card for card in state.open_cards() if card.spec.to == self.spawn.name):
            is_due = is_for_child(state, card)
            twin = self.find(card) if is_due or card.mirror else None
            if twin := twin or (self._create(card) if is_due else None):
                self.follow(card, twin)
                waiting += [twin] if twin.is_active and is_for_child(state, card) else []
        return waiting

    def find(self, card: Card) -> Card | None:
        """By its mark, so that a crash between the two logs never makes it twice."""
        return find_child_card(self.child.state, self.spawn, card)

    def follow(self, card: Card, twin: Card) -> None:
        if not twin.is_landing:
            self.child.append(*self._words(card, twin))
            self.parent.append(*self._mirror(card, twin))

    def pass_on_cancels(self) -> None:
        for twin in self.child.state.open_cards():
            bond, _, number = (twin.spec.from_parent or "").partition(":")
            is_dropped = bond == self.spawn.bond and int(number) in self.parent.state.cancelled_ids
            if is_dropped and not twin.is_landing:
                self.child.append(e.CardCancelled(card=twin.id))

    def _spec(self, card: Card) -> Spec:
        mark = f"{self.spawn.bond}:{card.id}"
        return card.spec.model_copy(update={"to": None, "after": (), "from_parent": mark})

    def _create(self, card: Card) -> Card | None:
        """One card that the child refuses must not hold up the others."""
        self._send_holdouts(card)
        try:
            return create_card(self.child, Git(self.child.store.project.root), self._spec(card))
        except FactoryError as error:
            reason, command = f"In {self.spawn.name}: {error}", f"factory retry {card.id}"
            self.parent.append(e.CardHeld(card=card.id, reason=reason, command=command))
            return None

    def _send_holdouts(self, card: Card) -> None:
        for blob in card.spec.holdouts:
            self.child.store.blobs.put(self.parent.store.blobs.get(blob) or b"false")

    def _words(self, card: Card, twin: Card) -> Iterator[e.CardEvent]:
        """What a person has done since the last mirror, less what a crash let through already."""
        news = [x for x in card.events if x.seq > (card.mirror.seq if card.mirror else 0)]
        spec = self._spec(card).model_copy(update={"after": twin.spec.after})
        if spec != twin.spec and any(isinstance(x, e.CardEdited) for x in news):
            self._send_holdouts(card)
            yield e.CardEdited(card=twin.id, spec=spec)
            if twin.column == "done" and not is_same_task(spec, twin.spec):
                yield e.CardRetried(card=twin.id)  # What has landed was another card.
        for event in (x for x in news if isinstance(x, e.CardRetried | e.MessageSent)):
            word = _unplaced(event, twin.id)
            if not any(x.time >= event.time and _unplaced(x, twin.id) == word for x in twin.events):
                yield word

    def _mirror(self, card: Card, twin: Card) -> Iterator[e.CardEvent]:
        is_done = twin.column == "done"
        mirror = e.CardMirrored(
            card=card.id,
            twin=twin.id,
            column="in-progress" if twin.is_active else "done" if is_done else "review",
            rounds=twin.rounds,
            usage=twin.settled_usage,
            commit=twin.delivery.commit,
            evidence=twin.evidence,
            receipt=() if twin.is_active else _receipt(twin),
            has_unread=bool(twin.unread),
        )
        events = [mirror, self._hold(card, twin)] if mirror.column == "review" else [mirror]
        if events != [_unplaced(event, card.id) for event in card.events[-len(events) :]]:
            yield from events

    def _hold(self, card: Card, twin: Card) -> e.CardHeld:
        why = twin.hold.reason if twin.hold else "It was cancelled."
        command = twin.hold.command if twin.hold else f"factory retry {twin.id}"
        if not command.startswith("cd "):
            command = f"cd {shlex.quote(self.spawn.path)} && {command}"
        return e.CardHeld(card=card.id, reason=f"In {self.spawn.name}: {why}", command=command)


def _unplaced(event: e.CardEvent, card: int) -> e.CardEvent:
    return event.model_copy(update={"card": card, "seq": 0, "ts": ""})


def _receipt(twin: Card) -> tuple[str, ...]:
    if twin.mirror:
        return twin.mirror.receipt
    agent = [f"by {twin.attempt.work_turn.turn.seat.label}"] if twin.attempt.work_turn else []
    return (*(gate_lines(twin.attempt.gate) if twin.attempt.gate else ()), *agent)
