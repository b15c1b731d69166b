"""The rules of `land: pr`: what the state of a pull request means for its card."""

from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Stack

MAX_PULL_REQUEST_RETURNS = 5


@dataclass(frozen=True)
class Objection:
    """A reason to work on a pull request again: a requested change, or a red CI run."""

    keys: tuple[str, ...]  # One for each review, comment or run, so that none is answered twice.
    cause: str
    text: str


def remote_branch(card: Card) -> str:
    """Return the name of the branch on the remote that the card's pull request comes from.

    Everybody's factory has a card 1, so the name ends in the random token of the first step.
    """
    last_landing = max((landed.seq for landed in card.history(e.CardLanded)), default=0)
    first_step = next(step for step in card.history(e.StepStarted) if step.seq > last_landing)
    name = card.history(e.CardCreated)[0].branch  # A pull request cannot change its branch.
    return f"{name}-{first_step.token[:8]}"


def own_stack(card: Card, commit: str | None) -> Stack | None:
    """Return the stack that the factory made for the pull request as `commit`, if it made one.

    A stack is in the log before it is pushed, so this finds it even after a crash.
    """
    stacks = (event.stack for event in card.history(e.CardStacked))
    return next((stack for stack in stacks if stack.push and stack.commit == commit), None)


def is_waiting(card: Card) -> bool:
    """Tell whether the card is held until something happens to its pull request."""
    return bool(card.hold and card.hold.awaits_pull)


def answered_objections(card: Card) -> set[str]:
    """Return the keys of the objections that have already sent the card back for a round."""
    return {key for event in card.history(e.PullRequestReturned) for key in event.keys}


def hold_for_merge(card: Card) -> e.CardHeld:
    """Return the hold of a card whose pull request is open, with no objection to it."""
    url = _url_of(card)
    reason = f"Its pull request waits to be merged: {url}"
    return _watched_hold(card, "pull_request_open", url, reason, f"gh pr merge {url}")


def hold_for_closing(card: Card) -> e.CardHeld:
    """Return the hold of a card whose pull request was closed without a merge."""
    url = _url_of(card)
    return _watched_hold(card, "pull_request_closed", url, _describe_closed(card, url))


def hold_for_missing_gh(card: Card, problem: str) -> e.CardHeld:
    """Return the hold of a card whose pull request `gh` cannot look at, because of `problem`."""
    reason = f"{_url_of(card)} cannot be watched: {problem}"
    return _watched_hold(card, "pull_request_unwatched", problem, reason)


def closed_fault(card: Card, url: str) -> FaultError:
    """Return the error that ends a landing step which finds the pull request at `url` closed."""
    return FaultError("card", _describe_closed(card, url), closed_pull_request=url)


def _describe_closed(card: Card, url: str) -> str:
    """Return the message that says that the pull request was closed, and what a person can do."""
    return (
        f"Its pull request {url} was closed unmerged. The work stays on the branch {card.branch}. "
        f"Reopen it, give it up with `factory cancel {card.id}`, or retry to open a new one."
    )


def knows_closed(card: Card, url: str) -> bool:
    """Tell whether the card was ever held because the pull request at `url` was closed.

    Only a person who was told of the closing can have meant a second pull request by a retry.
    """
    holds = card.history(e.CardHeld)
    return any(hold.code == "pull_request_closed" and hold.subject == url for hold in holds)


def after_objections(
    card: Card, objections: list[Objection], blob: str, requested: str | None = None
) -> e.CardEvent:
    """Return the event that sends the card back to answer the objections, whose text is `blob`.

    `requested` is a blob of the reviewers' part of that text. A card that has come back too often
    since a person last retried it gets a hold instead.
    """
    cause = "; ".join(dict.fromkeys(objection.cause for objection in objections))
    last_retry = max((retry.seq for retry in card.history(e.CardRetried)), default=0)
    returns = [event for event in card.history(e.PullRequestReturned) if event.seq > last_retry]
    if len(returns) >= MAX_PULL_REQUEST_RETURNS:
        reason = f"{_url_of(card)} came back {len(returns)} times; now {cause}."
        return _watched_hold(card, "pull_request_return_limit", cause, reason)
    keys = tuple(key for objection in objections for key in objection.keys)
    return e.PullRequestReturned(
        card=card.id, cause=cause, keys=keys, text=blob, requested=requested
    )


def changes_card(pushed: e.PullRequestPushed, card: Card, event: e.CardEvent) -> bool:
    """Tell whether `event`, found by asking GitHub about `pushed`, should still be logged.

    It should not if the card has moved on since, or already has the same hold.
    """
    if card.delivery.pull_request != pushed or card.delivery.merge:
        return False
    if card.is_landing or card.column in ("done", "cancelled"):
        return False
    if isinstance(event, e.CardHeld) and _has_same_hold(card, event):
        return False
    return isinstance(event, e.PullRequestMerged) or is_waiting(card)


def _has_same_hold(card: Card, hold: e.CardHeld) -> bool:
    """Tell whether the card is held for the same cause as `hold`, however either is worded."""
    if card.hold is None:
        return False
    return card.hold.code == hold.code and card.hold.subject == hold.subject


def _url_of(card: Card) -> str:
    """Return the address of the card's pull request, which must exist."""
    assert card.delivery.pull_request
    return card.delivery.pull_request.url


def _watched_hold(
    card: Card, code: e.HoldCode, subject: str, reason: str, command: str | None = None
) -> e.CardHeld:
    """Return a hold that ends by itself with its cause, since the pull request is still watched."""
    return e.CardHeld(
        card=card.id,
        code=code,
        subject=subject,
        reason=reason,
        command=command or f"factory retry {card.id}",
        resumable=True,
        awaits_pull=True,
    )
