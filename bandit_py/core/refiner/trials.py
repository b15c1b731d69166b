"""When the refiner should run, and whether the cards since an edit show that it helped."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from bandit_py.core.refiner.edits import FileChange, RefinerEdit, Status
from bandit_py.core.refiner.state import RECURRING_CARDS, SignatureTally
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.schedule.prerequisites import is_ready
from bandit_py.core.state import State

MIN_TRIAL_CARDS = 5
MAX_TRIAL_CARDS = 20
EARLY_SHORTFALL = 3  # So many landings fewer than expected end a trial at once.
MAX_WAITING = 12


def is_pass_due(state: State, now: float) -> bool:
    """Tell whether the refiner should run: a failure recurs, no card can work, and budget is left.

    It never runs during a trial, whose cards could not tell two passes apart.
    """
    refiner = state.refiner
    if state.settings.refine == "off" or state.run.only or refiner.trials:
        return False
    if len(refiner.waiting) >= MAX_WAITING or not refiner.recurring():
        return False
    cards = state.open_cards()
    is_drained = not any(card.step or (card.is_active and is_ready(state, card)) for card in cards)
    return is_drained and not project_overrun(state, cards, now)


def finished_trials(state: State) -> Iterator[RefinerEdit]:
    """Yield each edit whose trial is over, marked as kept, rolled back or in conflict."""
    for trial in state.refiner.trials.values():
        edit = trial.edit
        verdict = judge_trial(trial.before, state.refiner.tally(edit.signature, trial.since))
        if verdict is None:
            continue
        status, why = verdict
        if status == "rolled back" and (cause := why_not_applicable(state, edit.reverse_changes)):
            yield edit.with_status("in conflict", f"{why}, but it stays, since {cause}")
        else:
            yield edit.with_status(status, why)


def judge_trial(before: SignatureTally, after: SignatureTally) -> tuple[Status, str] | None:
    """Compare the cards before and after an edit, and return its new status with the reason.

    Return None while too few cards have ended to tell.
    """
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
    """Return how many cards a trial needs: enough for the failure to recur at its old rate."""
    enough = math.ceil(RECURRING_CARDS * before.cards / max(before.hits, 1))
    return min(max(enough, MIN_TRIAL_CARDS), MAX_TRIAL_CARDS)


def why_not_applicable(state: State, changes: Sequence[FileChange]) -> str | None:
    """Return why making these file changes now would lose or break something, or else None."""
    for change in changes:
        _, serf, name, *_ = change.path.split("/")
        if state.files.get(change.path) not in (change.before.blob, change.after.blob):
            return f"{change.path} has changed meanwhile"
        if name != "prompt.md" and change.before.blob is None and serf not in state.crew:
            if not any(other.path == f"serfs/{serf}/prompt.md" for other in changes):
                return f"the serf {serf} is gone"
        elif name == "prompt.md" and change.after.blob is None and _is_named(state, serf):
            return f"a card or config.json names the serf {serf}"
    return None


def _is_named(state: State, serf: str) -> bool:
    """Tell whether the settings or an open card name the serf."""
    named = (card.spec.serf for card in state.open_cards())
    return serf in (*state.settings.roles, *state.settings.visible, *named)
