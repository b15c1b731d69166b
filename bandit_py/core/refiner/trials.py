"""When the refiner is due, and what the cards since an edit say of it."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from bandit_py.core.refiner.edits import FileChange, RefinerEdit, Status
from bandit_py.core.refiner.state import RECURRING_CARDS, SignatureTally
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.schedule.prerequisites import is_ready
from bandit_py.core.state import State

MIN_TRIAL_CARDS, MAX_TRIAL_CARDS = 5, 20
EARLY_SHORTFALL = 3  # So many landings fewer than expected end a trial at once.
MAX_WAITING = 12


def is_pass_due(state: State, now: float) -> bool:
    """Never during a trial, whose cards could not tell two passes apart."""
    refiner = state.refiner
    if state.settings.refine == "off" or state.run.only or refiner.trials:
        return False
    if len(refiner.waiting) >= MAX_WAITING or not refiner.recurring():
        return False
    cards = state.open_cards()
    is_drained = not any(card.step or (card.is_active and is_ready(state, card)) for card in cards)
    return is_drained and not project_overrun(state, cards, now)


def verdicts(state: State) -> Iterator[RefinerEdit]:
    for trial in state.refiner.trials.values():
        edit = trial.edit
        if verdict := weigh(trial.before, state.refiner.tally(edit.signature, trial.since)):
            status, why = verdict
            if status == "rolled back" and (cause := obstacle(state, edit.undoing)):
                status, why = "in conflict", f"{why}, but it stays, since {cause}"
            yield edit.ruled(status, why)


def weigh(before: SignatureTally, after: SignatureTally) -> tuple[Status, str] | None:
    """None while the trial goes on."""
    scale = Fraction(after.cards, max(before.cards, 1))
    shortfall = before.landed * scale - after.landed
    if after.cards < trial_cards(before) and shortfall < EARLY_SHORTFALL:
        return None
    landed = f"{after.landed} of {after.cards} cards landed, {before.landed} of {before.cards}"
    hits = f"{after.hits} of {after.cards} cards showed it, {before.hits} of {before.cards}"
    if shortfall >= 1:
        return "rolled back", f"cards land less often ({landed} before)"
    if after.hits and after.hits >= before.hits * scale:
        return "rolled back", f"the failure is no rarer ({hits} before)"
    return "kept", f"the failure is rarer ({hits} before)"


def trial_cards(before: SignatureTally) -> int:
    """Enough for the failure to recur at its old rate."""
    enough = math.ceil(RECURRING_CARDS * before.cards / max(before.hits, 1))
    return min(max(enough, MIN_TRIAL_CARDS), MAX_TRIAL_CARDS)


def obstacle(state: State, changes: Sequence[FileChange]) -> str | None:
    """Why making these changes now would lose or break something."""
    for change in changes:
        _, serf, name, *_ = change.path.split("/")
        if state.files.get(change.path) not in (change.before.blob, change.after.blob):
            return f"{change.path} has changed meanwhile"
        if name != "prompt.md" and change.before.blob is None and serf not in state.crew:
            if not any(other.path == f"serfs/{serf}/prompt.md" for other in changes):
                return f"the serf {serf} is gone"
        elif name == "prompt.md" and change.after.blob is None and _is_needed(state, serf):
            return f"a card or config.json names the serf {serf}"
    return None


def _is_needed(state: State, serf: str) -> bool:
    named = (card.spec.serf for card in state.open_cards())
    return serf in (*state.settings.roles, *state.settings.visible, *named)
