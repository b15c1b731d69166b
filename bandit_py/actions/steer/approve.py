"""Approves what a card waits for: a skill, its plan, or its work at one commit."""

from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.edit import describe_column
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.plans import waits_for_plan_approval
from bandit_py.core.cards.skills import awaits_skill_approval, skill_answer
from bandit_py.core.errors import RefusedError
from bandit_py.core.text import count, list_some, one_line
from bandit_py.steps.branch.card_branch import head_of
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git

SHORTEST_COMMIT_ID = 4  # As in git.


@dataclass(frozen=True)
class ShownForApproval:
    """What a person had in front of them when they approved. None accepts whatever is there."""

    commit: str | None = None  # An id, or the start of one.
    hold: int | None = None  # The `seq` of the event that put the card in review.


def approve(factory: Factory, number: int, shown: ShownForApproval | None = None) -> str:
    """Approve the card, unless it differs from what was shown, and return what was approved."""
    shown = shown or ShownForApproval()
    with factory.transaction(number) as transaction:
        card = transaction.state.card(number)
        _require_review(card, shown)
        if card.dialogue.skill_call and awaits_skill_approval(card):
            _refuse_commit(card, shown, "a skill")
            grant = skill_answer(card.dialogue.skill_call)
            transaction.append(grant)
            return f"The {grant.role} of card {number} gets the skill {grant.name}."
        if waits_for_plan_approval(card):
            _refuse_commit(card, shown, "its plan")
            transaction.append(e.CardApproved(card=number))
            return f"Approved the plan of card {number}. The work starts next."
        head = _approvable_head(factory.git, card)
        additions = describe_additions(factory.git, card, head)
        if shown.commit is not None and not _is_id_of(shown.commit, head):
            raise RefusedError(
                f"Nothing was approved: the work of card {number} is commit {head[:12]}, "
                f"not '{one_line(shown.commit, 12)}'. {additions}"
                f"Read its diff (`factory diff {number}`), then approve that commit."
            )
        is_graded = card.grading is not None and head == work_to_approve(card)
        ungraded = "" if is_graded else "No grader has read this commit. "
        transaction.append(e.CardApproved(card=number, head=head))
        land = transaction.state.settings.land
    _warn_of_opened_edits(factory, card, head)
    return (
        f"Approved card {number} at commit {head[:12]}. {additions}{ungraded}"
        f"{_describe_next(card, land)}"
    )


def _describe_next(card: Card, land: str) -> str:
    """Return a sentence on what becomes of approved work, under this value of `land`."""
    onto = card.spec.onto
    if land == "pr":
        return f"It reaches {onto} only when its pull request is merged on GitHub."
    if land == "branch":
        return f"If it is green, it is done, and stays on {card.branch} for you to merge."
    return f"It lands on {onto} if it is green there."


def work_to_approve(card: Card) -> str | None:
    """Return the commit that the card was held with, or None if it waits for something else."""
    if card.attempt.work is None or awaits_skill_approval(card) or waits_for_plan_approval(card):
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


def _require_review(card: Card, shown: ShownForApproval) -> None:
    """Raise unless the card waits for approval in this factory, for the reason that was shown."""
    if card.column != "review":
        raise RefusedError(
            f"Card {card.id} is {describe_column(card)}, so it waits for no approval."
        )
    if card.hold and card.hold.code == "question":
        raise RefusedError(f"Card {card.id} waits for an answer. Run: {card.hold.command}")
    if card.mirror and card.hold:
        raise RefusedError(f"Card {card.id} is decided in its child: {card.hold.command}")
    if card.hold and shown.hold not in (None, card.hold.seq):
        raise RefusedError(f"Nothing was approved: card {card.id} has moved on. Read it again.")


def _refuse_commit(card: Card, shown: ShownForApproval, subject: str) -> None:
    """Raise if the person named a commit, though what waits for approval is `subject`."""
    if shown.commit is not None:
        raise RefusedError(
            f"Nothing was approved: card {card.id} waits with {subject}, not with a commit. "
            f"Read `factory card {card.id}`, then approve it without --commit."
        )


def _approvable_head(git: Git, card: Card) -> str:
    """Return the commit to approve, with people's additions. Raise if absent, lost or red."""
    work = card.attempt.work
    head = head_of(git, card) if work else ""
    # A person who rewrote the branch has replaced the held commit, which may then be gone.
    if work and head == work.head:
        _refuse_lost_work(git, card)
    gate = card.attempt.gate
    if (
        card.hold
        and card.hold.code == "no_change"
        and gate
        and gate.empty
        and work
        and head == work.head
    ):
        raise RefusedError(f"Card {card.id} has no work to approve. Run: {card.hold.command}")
    if work is None or _is_blocked_with_nothing_done(git, card, head):
        raise RefusedError(f"Card {card.id} has no work to approve. Run: factory retry {card.id}")
    if head == work.head and gate and gate.cause and not gate.waivable:
        raise RefusedError(
            f"Card {card.id} is red: {gate.cause}. Approval never waives that. "
            f'Run `factory retry {card.id} "NOTE"`, with --check if the check is wrong.'
        )
    return head


def _refuse_lost_work(git: Git, card: Card) -> None:
    """Raise, with the next step, if git has pruned the commit of the card's work."""
    from bandit_py.steps.fault_diagnosis import lost_work  # It loads the workspace pool.

    fault = lost_work(git, card)
    if fault is None or fault.lost_commit is None:
        return
    advice = f"Otherwise `factory retry {card.id}` starts the card again"
    if all(failed.fault.lost_commit != fault.lost_commit for failed in card.history(e.StepFailed)):
        # The daemon gives up work only after it has reported the loss itself.
        advice = (
            f"Otherwise run `factory retry {card.id}`. The daemon then reports the loss, "
            "and a second retry starts the card again"
        )
    raise RefusedError(
        f"Card {card.id} cannot be approved: git no longer has commit {fault.lost_commit[:8]} of "
        f"its work. If another clone has it, fetch it from there and approve again. {advice}."
    )


def _is_blocked_with_nothing_done(git: Git, card: Card, head: str) -> bool:
    """Tell whether the actor reported BLOCKED and changed no file. A phase's card is exempt."""
    work = card.attempt.work
    turn = card.attempt.work_turn
    if card.spec.origin or not (work and turn and turn.said.blocked):
        return False
    return len(set(commits.trees(git, work.base, head))) == 1


def _is_id_of(typed: str, commit: str) -> bool:
    """Tell whether `typed` is the commit's id or the start of it.

    A branch's name is not accepted, since it would match whatever was committed later.
    """
    typed = typed.strip().lower()
    return len(typed) >= SHORTEST_COMMIT_ID and commit.startswith(typed)


def _warn_of_opened_edits(factory: Factory, card: Card, head: str) -> None:
    """Warn of edits in the card's `factory open` folders that are not part of `head`."""
    from bandit_py.actions.inspect.open_card import describe_edits  # It loads the sandbox.

    for warning in describe_edits(factory, card, head):
        factory.store.warn(warning)
