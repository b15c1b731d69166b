"""Keeps each card on a branch of its own, whatever people and other boards name theirs."""

import itertools
from collections.abc import Collection, Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.results import Work
from bandit_py.store.other_boards import branches_of_other_boards
from bandit_py.store.paths import ProjectPaths
from bandit_py.system.git.repository import Git


def free_branch(number: int, branches: Collection[str]) -> str:
    """Return the first name for this card that clashes with none of `branches`."""
    # A branch named `factory` rules out every `factory/…`.
    stem = f"factory{'-' if 'factory' in branches else '/'}{number}"
    names = itertools.chain([stem], (f"{stem}-{suffix}" for suffix in itertools.count(2)))
    return next(name for name in names if not _clashes(name, branches))


def own_commits(card: Card) -> set[str]:
    """Return the commits that the card's own steps put on its branch."""
    stacked = {event.stack.commit for event in card.history(e.CardStacked)}
    adopted = {event.adopted.head for event in card.history(e.AttemptAdopted) if event.adopted}
    return stacked | adopted | {work.head for work in _own_works(card)}


def leave_shared_branch(project: ProjectPaths, git: Git, card: Card) -> Iterator[e.CardEvent]:
    """Yield the events that give the card another branch, if its own is someone else's too.

    Call it only between the card's steps. The old branch stays as it is.
    """
    others = branches_of_other_boards(project)
    if card.attempt.work is None:
        if card.branch in others.named or _is_taken(git, card):
            branch = _next_branch(git, card, others.named)
            yield e.BranchChanged(card=card.id, branch=branch, previous=card.branch)
    elif card.branch in others.written:
        yield from _move_work(git, card, card.attempt.work, _next_branch(git, card, others.named))


def _next_branch(git: Git, card: Card, named: set[str]) -> str:
    """Return a free name that the card never had: git lists `Factory/1` apart, a disk may not."""
    left = {event.previous for event in card.history(e.BranchChanged)}
    return free_branch(card.id, {*git.branches(), *named, *left, card.branch})


def _is_taken(git: Git, card: Card) -> bool:
    """Tell whether a branch that this card did not make is in the way of its first work."""
    if tip := git.tip(card.branch):
        return tip not in own_commits(card)
    return git.may_block_branch(card.branch) and _clashes(card.branch, git.branches())


def _move_work(git: Git, card: Card, current: Work, branch: str) -> Iterator[e.CardEvent]:
    """Create `branch` at the card's last turn, and yield the events that record the move.

    An earlier release let the cards of two worktrees share a branch. A card whose work may be mixed
    is held.
    """
    works = _own_works(card) or [current]
    head = works[-1].head
    # If git refuses, the card's next step makes the branch, or says that the work is gone.
    is_made = git.ask("update-ref", f"refs/heads/{branch}", head, "") is not None
    work = works[-1].with_branch_tip(head if is_made else "")
    yield e.BranchChanged(card=card.id, branch=branch, previous=card.branch, work=work)
    # A later turn began from the shared branch, and a gate or an approval may have taken its tip.
    if {each.head for each in works} != {current.head}:
        yield e.CardHeld(
            card=card.id,
            reason=f"A card of another worktree used its branch {card.branch} too, so their work "
            f"may be mixed. Read `factory diff {card.id}` before you approve or retry it.",
            command=f"factory diff {card.id}",
        )


def _own_works(card: Card) -> list[Work]:
    """Return the work that the actor's turns and the card's `revert` steps left, oldest first."""
    endings = (
        event for event in card.history(e.StepEnded) if event.step in (*WORK_STEPS, "revert")
    )
    return [work for event in endings if (work := getattr(event, "work", None))]


def _clashes(name: str, branches: Collection[str]) -> bool:
    """Tell whether `name` is taken, or is a folder of a branch or within one, as git forbids."""
    return any(f"{b}/".startswith(f"{name}/") or name.startswith(f"{b}/") for b in branches)
