"""Keeps track of whose checks last, which are broken or retired, and which targets to check."""

from pydantic import BaseModel, ConfigDict

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.lasting import BrokenCheck


class LastingState(BaseModel):
    """The project-wide facts on lasting checks. The checks themselves are in their cards."""

    model_config = ConfigDict(defer_build=True)

    cards: dict[str, set[int]] = {}  # By target: the done cards whose checks last.
    origins: dict[int, tuple[str, ...]] = {}  # Where the user keeps those cards' hidden files.
    retired: dict[int, tuple[BrokenCheck, ...]] = {}  # By the card that was approved to break them.
    broken: dict[str, tuple[BrokenCheck, ...]] = {}  # By target, as it was last checked.
    tips: dict[str, str] = {}  # Where each of those targets was last seen.
    unchecked: dict[str, int] = {}  # The `seq` of each target's change since it was last checked.

    def fold_card_event(self, card: Card, event: e.CardEvent) -> None:
        """Take in an event that has just been applied to its card."""
        target = card.spec.onto
        had_lasted = card.id in self.cards.get(target, ())
        if lasts(card):
            self.cards.setdefault(target, set()).add(card.id)
            if origins := tuple(file.origin for file in card.spec.holdout_files if file.origin):
                self.origins[card.id] = origins
        elif had_lasted:
            self.origins.pop(card.id, None)
            self.cards[target].remove(card.id)
        if isinstance(event, e.CardLanded):
            self._fold_landing(card, event)
        elif lasts(card) and (not had_lasted or isinstance(event, e.CardEdited)):
            self.unchecked[target] = event.seq

    def fold_move(self, target: str, tip: str, seq: int) -> None:
        """Record that a target is at `tip`, and needs checking if that is news."""
        if target in self.cards and self.tips.get(target) != tip:
            self.tips[target] = tip
            self.unchecked[target] = seq

    def fold_result(self, event: e.LastingChecked) -> None:
        """Record what is broken on a target. One that has changed meanwhile stays unchecked."""
        self.broken[event.branch] = event.broken
        if self.unchecked.get(event.branch, 0) <= event.seen:
            self.unchecked.pop(event.branch, None)

    def _fold_landing(self, card: Card, event: e.CardLanded) -> None:
        """Renew the card's own checks, and retire those that a person has let it break."""
        target = card.spec.onto
        self.retired = {by: _not_of(card, checks) for by, checks in self.retired.items()}
        self.broken = {on: _not_of(card, checks) for on, checks in self.broken.items()}
        gate = card.attempt.gate
        if gate and gate.breaks and card.attempt.approval:
            red = tuple(check for check in gate.breaks if not check.needs_edits)
            self.retired[card.id] = self.retired.get(card.id, ()) + red
        if event.commit in card.holders:
            self.fold_move(target, str(event.commit), event.seq)
        elif lasts(card):
            self.unchecked[target] = event.seq


def lasts(card: Card) -> bool:
    """Tell whether the card is done, its change is not lost, and its checks are to last."""
    landing = card.dialogue.last_event
    is_meant_to = isinstance(landing, e.CardLanded) and landing.lasting is not None
    return is_meant_to and card.column == "done" and not (card.spec.once or card.is_lost)


def _not_of(card: Card, checks: tuple[BrokenCheck, ...]) -> tuple[BrokenCheck, ...]:
    """Return the checks that belong to other cards."""
    return tuple(check for check in checks if check.card != card.id)
