"""Explains why a card, or the whole board, is waiting or ended as it did."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.amounts import format_clock
from bandit_py.core.describe.project_events import describe_pause
from bandit_py.core.describe.step_events import describe_deferral
from bandit_py.core.describe.work_ahead import describe_place_in_chain, describe_wait
from bandit_py.core.lasting.describe import describe_broken
from bandit_py.core.schedule.backoff import Backoff, source_of
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.schedule.collisions import describe_collision
from bandit_py.core.state import State
from bandit_py.core.text import count, list_some, one_line


def full_reason(state: State, card: Card) -> str | None:
    """Return why a card is where it is, or None if that is plain.

    It also knows of reverts, child factories and the cards that it comes after.
    """
    if not card.is_lost and (revert := reverting_card(state, card)):
        return f"It was reverted by card {revert}."
    if card.is_active and card.spec.to:
        child = state.family.children.get(card.spec.to)
        if child and child.report.problem:
            return f"It waits for the child factory {card.spec.to}. {child.report.problem}"
    reason = describe_wait(state, card) or describe_collision(state, card) or own_reason(card)
    return " ".join(filter(None, [*describe_place_in_chain(state, card), reason])) or None


def own_reason(card: Card) -> str | None:
    """Return why a card is where it is, from its own events alone, or None if that is plain."""
    if card.hold:
        gap = "\n" if "\n" in card.hold.reason else " "
        return f"{card.hold.reason}{gap}Next: {card.hold.command}"
    if closing := closing_of(card):
        return closing.reason
    if card.landing.deferral:
        return describe_deferral(card.landing.deferral)
    if card.column == "done" and (remark := _remark_on_done(card)):
        return remark
    if _was_merged_early(card):
        return f"It was merged without its last round, which stays on the branch {card.branch}."
    if card.column == "done" and card.delivery.commit is None:
        return "Nothing was changed: the card's own check was green already."
    if card.running.relayed and card.running.relayed.waits:
        return f"Waiting: {one_line(card.running.relayed.waits, 600)}"
    if card.is_active and card.counters.failures and not card.step:
        fault = card.counters.failures[-1].fault
        return f"Waiting after a failure ({fault.kind}): {one_line(fault.message, 400)}"
    return None


def closing_of(card: Card) -> e.CardClosed | None:
    """Return the event by which the card left the board by itself, if that is how it ended."""
    endings = card.history(e.CardCancelled) if card.column == "cancelled" else []
    return endings[-1] if endings and isinstance(endings[-1], e.CardClosed) else None


def _remark_on_done(card: Card) -> str | None:
    """Return what is unusual about a done card, such as a lost or missing commit, or None."""
    if card.is_lost:
        lost = " ".join(commit[:12] for commit in card.lost_commits)
        return (
            f"Its commit is no longer on {card.spec.onto}. Bring it back there with "
            f"`git cherry-pick {lost}`, have it done again with `factory retry {card.id}`, "
            f"or give it up with `factory cancel {card.id}`."
        )
    last = card.dialogue.last_event
    if isinstance(last, e.CardLanded) and last.left_behind:
        return f"The branch {last.left_behind} holds a later commit, which did not land."
    if not card.history(e.CardLanded) and card.history(e.CardMigrated):
        return "It was done before the migration, so it has no evidence here."
    if card.delivery.commit is None and card.spec.outputs:
        return "Its result is a document, so there is no commit."
    if card.delivery.commit is None and card.spec.origin:
        return "The phase was already implemented, so there is no commit."
    return None


def _was_merged_early(card: Card) -> bool:
    """Tell whether the card's pull request was merged before its latest work was pushed to it."""
    pushed = card.delivery.pull_request
    work = card.attempt.work
    return bool(card.delivery.merge and pushed and work and work.head != pushed.head)


def reverting_card(state: State, card: Card) -> int | None:
    """Return the number of the card that reverted this one, unless that was reverted too."""
    return card_that_reverted(state, card.delivery.commit)


def card_that_reverted(state: State, commit: str | None) -> int | None:
    """Return the number of the card that reverted a commit, unless that was reverted too."""
    number = state.reverted.get(commit or "")
    if number and reverting_card(state, state.cards[number]):
        return None
    return number


def obstacles(state: State, now: float) -> list[str]:
    """Return a line for each thing that holds up the board or needs a person.

    These are a pause, a spent budget, frozen levers, backoffs, remote workers and lost commits.
    """
    cards = state.open_cards()
    lines = []
    if state.pause:
        lines.append(describe_pause(state.pause))
    if overrun := project_overrun(state, cards, now):
        lines.append(overrun)
    for name, lever in state.ledger.levers.items():
        if lever.frozen:
            lines.append(f"The lever {name} is frozen: {lever.frozen}. See: factory confidence")
    if any(card.is_active for card in cards):
        of_cards = {source_of(card.backoff): card.backoff for card in cards if card.backoff}
        backoffs = state.backoffs | of_cards
        lines += [describe_backoff(name, backoff) for name, backoff in backoffs.items()]
    remote_waits = [card.running.relayed.waits for card in cards if card.running.relayed]
    lines += [wait for wait in dict.fromkeys(remote_waits) if wait]
    if state.lost_ids:
        lost = [f"#{number}" for number in sorted(state.lost_ids)]
        lines.append(
            f"Done, but no longer on the target branch: {list_some(lost, 20)}. "
            f"See: factory card {min(state.lost_ids)}"
        )
    return lines + describe_broken(state.lasting)


def describe_backoff(name: str, backoff: Backoff) -> str:
    """Return a sentence on why `name`, an agent or the project, is backed off and until when."""
    fault = backoff.fault
    until = format_clock(backoff.resume_at)
    cause = one_line(fault.message, 400)
    if backoff.stopped:
        failures = count(backoff.failures, "failure")
        return f"STOPPED: {name} had {failures} in a row: {cause} A daemon tries again at {until}."
    if fault.kind == "limit":
        return f"Waiting until {until} for the usage limit of {name}: {cause}"
    return f"Paused until {until} for {name}: {cause}"
