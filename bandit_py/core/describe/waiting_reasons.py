"""Why a card, or the whole board, stands where it does."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.events import describe_pause, format_clock, tell_deferral
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.schedule.prerequisites import why_behind
from bandit_py.core.schedule.step_limiter import source_of
from bandit_py.core.state import State
from bandit_py.core.text import count, list_some, one_line


def full_reason(state: State, card: Card) -> str | None:
    """`reason`, and what only other cards can tell."""
    if not card.is_lost and (undoer := reverting_card(state, card)):
        return f"It was reverted by card {undoer}."
    child = state.family.children.get(card.spec.to or "") if card.is_active else None
    if child and (problem := child.report.problem):
        return f"It waits for the child factory {card.spec.to}. {problem}"
    return why_behind(state, card) or reason(card)


def reason(card: Card) -> str | None:
    """Why the card stands where it does, when that is not plain."""
    if card.hold:
        return f"{card.hold.reason} Next: {card.hold.command}"
    if card.landing.deferral:
        return tell_deferral(card.landing.deferral)
    if card.is_lost:
        lost = " ".join(commit[:12] for commit in card.lost_commits)
        return (
            f"Its commit is no longer on {card.spec.onto}. Bring it back there with "
            f"`git cherry-pick {lost}`, have it done again with `factory retry {card.id}`, "
            f"or give it up with `factory cancel {card.id}`."
        )
    if (
        card.column == "done"
        and isinstance(card.dialogue.last_event, e.CardLanded)
        and card.dialogue.last_event.left_behind
    ):
        return (
            f"The branch {card.dialogue.last_event.left_behind} holds a later "
            "commit, which did not land."
        )
    if card.column == "done" and not card.history(e.CardLanded) and card.history(e.CardMigrated):
        return "It was done before the migration, so it has no evidence here."
    if card.column == "done" and card.delivery.commit is None and card.spec.outputs:
        return "Its result is a document, so there is no commit."
    if card.column == "done" and card.delivery.commit is None and card.spec.origin:
        return "The phase was already implemented, so there is no commit."
    if (
        card.delivery.merge
        and card.delivery.pull_request
        and card.attempt.work
        and card.attempt.work.head != card.delivery.pull_request.head
    ):
        return f"It was merged without its last round, which stays on the branch {card.branch}."
    if card.column == "done" and card.delivery.commit is None:
        return "Nothing was changed: the card's own check was green already."
    if card.running.relayed and card.running.relayed.waits:
        return f"Waiting: {one_line(card.running.relayed.waits, 600)}"
    if card.is_active and card.counters.failures and not card.step:
        fault = card.counters.failures[-1].fault
        return f"Waiting after a failure ({fault.kind}): {one_line(fault.message, 400)}"
    return None


def reverting_card(state: State, card: Card) -> int | None:
    """The card that reverted this one, unless that was reverted in its turn."""
    return undoer_of_commit(state, card.delivery.commit)


def undoer_of_commit(state: State, commit: str | None) -> int | None:
    number = state.reverted.get(commit or "")
    return None if number and reverting_card(state, state.cards[number]) else number


def obstacles(state: State, now: float) -> list[str]:
    cards = state.open_cards()
    met = [(source_of(card.backoff), card.backoff) for card in cards if card.backoff]
    backoffs = state.backoffs | dict(met)
    lines = [
        describe_pause(state.pause) if state.pause else None,
        project_overrun(state, cards, now),
    ]
    frozen = ((name, bet.frozen) for name, bet in state.ledger.levers.items() if bet.frozen)
    lines += [f"The lever {name} is frozen: {why}. See: factory confidence" for name, why in frozen]
    if any(card.is_active for card in cards):
        lines += [describe_wait(name, trouble) for name, trouble in backoffs.items()]
    lines += dict.fromkeys(card.running.relayed.waits for card in cards if card.running.relayed)
    if lost := [f"#{number}" for number in sorted(state.lost_ids)]:
        lines.append(
            f"Done, but no longer on the target branch: {list_some(lost, 20)}. "
            f"See: factory card {min(state.lost_ids)}"
        )
    return list(filter(None, lines))


def describe_wait(name: str, trouble: Backoff) -> str:
    fault, until = trouble.fault, format_clock(trouble.resume_at)
    cause = one_line(fault.message, 400)
    if trouble.stopped:
        failures = count(trouble.failures, "failure")
        return f"STOPPED: {name} had {failures} in a row: {cause} A daemon tries again at {until}."
    if fault.kind == "limit":
        return f"Waiting until {until} for the usage limit of {name}: {cause}"
    return f"Paused until {until} for {name}: {cause}"
