"""Approves what a card waits for: a skill, its plan, or its work at one commit."""

from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.skills import answer, is_asking
from bandit_py.core.errors import RefusedError
from bandit_py.core.text import count, list_some, one_line
from bandit_py.steps.branch.card_branch import head_of
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git

SHORTEST_COMMIT_ID = 4  # As in git.


@dataclass(frozen=True)
class Shown:
    """What a person had in front of them when they approved. None accepts whatever is there."""

    commit: str | None = None  # An id, or the start of one.
    hold: int | None = None  # The `seq` of the event that put the card in review.


def approve(factory: Factory, number: int, shown: Shown | None = None) -> str:
    """Approve the card, unless it differs from what was shown, and return what was approved."""
    shown = shown or Shown()
    with factory.session(number) as state:
        card = state.card(number)
        _require_review(card, shown)
        if card.dialogue.skill_call and is_asking(card):
            _refuse_commit(card, shown, "a skill")
            grant = answer(card.dialogue.skill_call)
            factory.store.append(grant)
            return f"The {grant.role} of card {number} gets the skill {grant.name}."
        if _waits_with_plan(card):
            _refuse_commit(card, shown, "its plan")
            factory.store.append(e.CardApproved(card=number))
            return f"Approved the plan of card {number}. The work starts next."
        head = _approvable_head(factory.git, card)
        additions = describe_additions(factory.git, card, head)
        if shown.commit is not None and not _names(shown.commit, head):
            raise RefusedError(
                f"Nothing was approved: the work of card {number} is commit {head[:12]}, "
                f"not '{one_line(shown.commit, 12)}'. {additions}"
                f"Read its diff (`factory diff {number}`), then approve that commit."
            )
        factory.store.append(e.CardApproved(card=number, head=head))
    _warn_of_opened_edits(factory, card, head)
    return (
        f"Approved card {number} at commit {head[:12]}. {additions}"
        f"It lands on {card.spec.onto} if it is green there."
    )


def work_to_approve(card: Card) -> str | None:
    """Return the commit that the card was held with, or None if it waits for something else."""
    if card.attempt.work is None or is_asking(card) or _waits_with_plan(card):
        return None
    return card.attempt.work.head


def describe_additions(git: Git, card: Card, head: str) -> str:
    """Return a sentence, with a space after it, on how `head` differs from the card's own work."""
    if card.attempt.work is None or head == card.attempt.work.head:
        return ""
    held = git.resolve(card.attempt.work.head)
    if held is None:
        return f"{card.branch} was rewritten since the card was held. "
    paths = [commits.printable_path(change.path) for change in commits.changes(git, held, head)]
    files = f"changes to {list_some(paths)}" if paths else "no change to any file"
    if not git.is_ancestor(held, head):
        return f"{card.branch} was rewritten since the card was held, with {files}. "
    log = git.run(
        "rev-list", "--first-parent", "--no-commit-header", "--format=%s (%an)", head, f"^{held}"
    )
    subjects = [one_line(commits.printable_path(line), 80) for line in log.split("\n")]
    news = f"{count(len(subjects), 'commit')} with {files}: {list_some(subjects, 3)}"
    return f"New on {card.branch} since the card was held: {news}. "


def _require_review(card: Card, shown: Shown) -> None:
    if card.column != "review":
        raise RefusedError(f"Card {card.id} is in {card.column}, and waits for no approval.")
    if card.mirror and card.hold:
        raise RefusedError(f"Card {card.id} is decided in its child: {card.hold.command}")
    if card.hold and shown.hold not in (None, card.hold.seq):
        raise RefusedError(f"Nothing was approved: card {card.id} has moved on. Read it again.")


def _waits_with_plan(card: Card) -> bool:
    return card.attempt.work_turn is None and any(
        turn.step in ("plan", "consult") for turn in card.dialogue.turns
    )


def _refuse_commit(card: Card, shown: Shown, subject: str) -> None:
    if shown.commit is not None:
        raise RefusedError(
            f"Nothing was approved: card {card.id} waits with {subject}, not with a commit. "
            f"Read `factory card {card.id}`, then approve it without --commit."
        )


def _approvable_head(git: Git, card: Card) -> str:
    """Return the card's work with people's commits, unless there is none or it is red."""
    head = head_of(git, card) if card.attempt.work else ""
    if card.attempt.work is None or _is_blocked_with_nothing_done(git, card, head):
        raise RefusedError(f"Card {card.id} has no work to approve. Run: factory retry {card.id}")
    if (
        head == card.attempt.work.head
        and card.attempt.gate
        and card.attempt.gate.cause
        and not card.attempt.gate.waivable
    ):
        raise RefusedError(
            f"Card {card.id} is red: {card.attempt.gate.cause}. Approval never waives that. "
            f'Run `factory retry {card.id} "NOTE"`, with --check if the check is wrong.'
        )
    return head


def _is_blocked_with_nothing_done(git: Git, card: Card, head: str) -> bool:
    if (
        not (card.attempt.work and card.attempt.work_turn and card.attempt.work_turn.said.blocked)
        or card.spec.origin
    ):
        return False
    return len(set(commits.trees(git, card.attempt.work.base, head))) == 1


def _names(typed: str, commit: str) -> bool:
    """Say whether `typed` is the commit's id. A branch's name would match whatever came later."""
    typed = typed.strip().lower()
    return len(typed) >= SHORTEST_COMMIT_ID and commit.startswith(typed)


def _warn_of_opened_edits(factory: Factory, card: Card, head: str) -> None:
    from bandit_py.actions.inspect.open_card import describe_edits  # It loads the sandbox.

    for warning in describe_edits(factory, card, head):
        factory.store.warn(warning)
