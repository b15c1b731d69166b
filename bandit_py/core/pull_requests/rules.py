"""The rules of `land: pr`: what a pull request's news means for its card."""

from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.results import Stack

MAX_PULL_RETURNS = 5


@dataclass(frozen=True)
class Objection:
    """A requested change, or a red CI run."""

    keys: tuple[str, ...]  # What it is made of, so that no part is answered twice.
    cause: str
    text: str


def remote_branch(card: Card) -> str:
    """Everybody's factory has a card 1, so the name ends in the random token of the first step."""
    since = max((landed.seq for landed in card.history(e.CardLanded)), default=0)
    first = next(step for step in card.history(e.StepStarted) if step.seq > since)
    name = card.history(e.CardCreated)[0].branch  # A pull request cannot change its branch.
    return f"{name}-{first.token[:8]}"


def own_stack(card: Card, commit: str | None) -> Stack | None:
    """A stack is in the log before it is pushed, so this knows it even after a crash."""
    stacks = (event.stack for event in card.history(e.CardStacked))
    return next((stack for stack in stacks if stack.push and stack.commit == commit), None)


def is_waiting(card: Card) -> bool:
    return bool(card.hold and card.hold.awaits_pull)


def answered(card: Card) -> set[str]:
    return {key for event in card.history(e.PullRequestReturned) for key in event.keys}


def hold_for_merge(card: Card) -> e.CardHeld:
    assert card.delivery.pull_request
    reason = f"Its pull request waits to be merged: {card.delivery.pull_request.url}"
    return _hold(card, reason, f"gh pr merge {card.delivery.pull_request.url}")


def hold_for_trouble(card: Card, trouble: str) -> e.CardHeld:
    """The pull request is still watched, so this ends by itself with its cause."""
    return _hold(card, trouble, f"factory retry {card.id}")


def describe_closed(card: Card, url: str) -> str:
    return (
        f"Its pull request {url} was closed unmerged. The work stays on the branch {card.branch}. "
        f"Reopen it, give it up with `factory cancel {card.id}`, or retry to open a new one."
    )


def knows_closed(card: Card, url: str) -> bool:
    """Only a person who was told of the closing can have meant a second pull request."""
    return any(hold.reason == describe_closed(card, url) for hold in card.history(e.CardHeld))


def after_objections(card: Card, objections: list[Objection], blob: str) -> e.CardEvent:
    assert card.delivery.pull_request
    cause = "; ".join(dict.fromkeys(objection.cause for objection in objections))
    since = max((retry.seq for retry in card.history(e.CardRetried)), default=0)
    returns = sum(event.seq > since for event in card.history(e.PullRequestReturned))
    if returns >= MAX_PULL_RETURNS:
        return hold_for_trouble(
            card, f"{card.delivery.pull_request.url} came back {returns} times; now {cause}."
        )
    keys = tuple(key for objection in objections for key in objection.keys)
    return e.PullRequestReturned(card=card.id, cause=cause, keys=keys, text=blob)


def is_news(then: e.PullRequestPushed, card: Card, event: e.CardEvent) -> bool:
    """Whether what was found out about `then` still changes the card as it is now."""
    if (
        card.delivery.pull_request != then
        or card.delivery.merge
        or card.is_landing
        or card.column in ("done", "cancelled")
    ):
        return False
    if isinstance(event, e.CardHeld) and card.hold and card.hold.reason == event.reason:
        return False
    return isinstance(event, e.PullRequestMerged) or is_waiting(card)


def _hold(card: Card, reason: str, command: str) -> e.CardHeld:
    return e.CardHeld(
        card=card.id, reason=reason, command=command, resumable=True, awaits_pull=True
    )
