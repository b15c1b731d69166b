"""Closes the steps of a daemon that died: ends their processes and keeps their edits."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.events.results import Work
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.daemon.jobs.runner import JOBS
from bandit_py.steps import land
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.context import ProjectServices, step_event
from bandit_py.steps.turn import saving
from bandit_py.store.files import read_file
from bandit_py.system.git import branches
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.process import reaper
from bandit_py.system.workspace.pruning import LEASE_FILE
from bandit_py.system.workspace.workspace import Workspace

GIT_GRACE_SECONDS = 30
_DIED = Fault(kind="stopped", message="the daemon died during this step")


def recover(
    services: ProjectServices,
    state: State,
    warn: Callable[[str], None],
    has_remote_workers: bool = False,
) -> Iterator[e.StepEnded]:
    """End the processes of the steps that a dead daemon left open, and yield each step's end.

    With remote workers, the steps that went to them stay open, to be picked up again.
    """
    running = [(card, card.step) for card in state.open_cards() if card.step]
    orphans = [(card, step) for card, step in running if not (has_remote_workers and step.queue)]
    for _, step in orphans:
        reaper.reap(step.token, workspace=services.pool.folder)
    if state.daemon and not state.has_stopped:
        for name in JOBS:
            reaper.reap(f"{state.daemon.token}_{name}")
    if running and state.daemon:
        # Its git commands may finish: one that is cut off could leave the user's checkout torn.
        reaper.wait_for(reaper.marked(state.daemon.token), GIT_GRACE_SECONDS)
        reaper.reap(state.daemon.token)
    running_tokens = {step.token for _, step in orphans}
    failed_tokens = {token for card in state.open_cards() for token in saving.failed_tokens(card)}
    saving.adopt_workspaces(services.pool, running_tokens | failed_tokens)
    leased = _leased_workspaces(services, running_tokens, failed_tokens, warn)
    for card, step in orphans:
        if step.token in leased:
            workspace, lease = leased[step.token]
            yield _close_turn(services, card, step, workspace, lease, warn)
        else:
            yield _close_step(services, card, step, None)


def _leased_workspaces(
    services: ProjectServices, running: set[str], failed: set[str], warn: Callable[[str], None]
) -> dict[str, tuple[Workspace, card_commits.Lease]]:
    """Return the leased workspaces by token, and warn of edits that no step will take up."""
    found = {}
    for workspace in services.pool.existing():
        if lease := card_commits.read_lease(workspace):
            found[lease.token] = (workspace, lease)
            is_waiting = lease.ending and lease.token in failed
            if not (lease.kept or is_waiting or lease.token in running):
                leftover = _describe_leftover(workspace, lease)
                warn(f"{leftover}: they were not committed. {_advice(workspace)}")
        elif (workspace.folder / LEASE_FILE).exists():  # A power cut can leave it empty.
            warn(f"Edits of an unknown card are left in {workspace.path}. {_advice(workspace)}")
    return found


def _close_turn(
    services: ProjectServices,
    card: Card,
    step: e.StepStarted,
    workspace: Workspace,
    lease: card_commits.Lease,
    warn: Callable[[str], None],
) -> e.StepEnded:
    """Commit an interrupted actor's edits, and return the event that ends its step.

    A turn that came to its end counts as if the daemon had lived.
    """
    try:
        publish = partial(card_branch.publish, services.git, card)
        work = lease.kept or saving.commit_turn(services.blobs, workspace, lease, publish)
    except (GitError, OSError) as error:
        if lease.ending:  # The card's next step tries again, and logs the turn then.
            return step_event(e.StepFailed, step, fault=_DIED)
        warn(f"{_describe_leftover(workspace, lease)}: {error}. {_advice(workspace)}")
        return _close_step(services, card, step, None)
    if lease.ending:
        return saving.ending_with(lease, lease.ending, work)
    return _close_step(services, card, step, work)


def _describe_leftover(workspace: Workspace, lease: card_commits.Lease) -> str:
    """Return the start of a warning that says where uncommitted edits lie."""
    return f"Edits for {lease.branch} are left in {workspace.path}"


def _advice(workspace: Workspace) -> str:
    """Return the sentence that tells the user what to do with a leftover workspace."""
    return f"Take what you want of them, then delete {workspace.folder}."


def _close_step(
    services: ProjectServices, card: Card, step: e.StepStarted, work: Work | None
) -> e.StepEnded:
    """Return the event that ends an interrupted step: a failure, unless its commit has landed."""
    if step.step == "land":
        landed = _completed_landing(services.git, card, step)
        if landed:
            return landed
    turn = _interrupted_turn(services, card, step)
    return step_event(e.StepFailed, step, fault=_DIED, turn=turn, work=work)


def _completed_landing(git: Git, card: Card, step: e.StepStarted) -> e.CardLanded | None:
    """Repair an interrupted landing, and return its event if the commit is on the branch."""
    stack = card.landing.stack
    if not stack or stack.push or not card.attempt.work:
        return None
    branch = card.branch if stack.stays else card.spec.onto
    with suppress(GitError, OSError):  # The next landing tries again.
        branches.repair(git, branch)
    if git.is_ancestor(stack.commit, f"refs/heads/{branch}"):
        with suppress(FaultError):
            return land.finish_landing(git, card, step, card.attempt.work, stack)
    return None


def _interrupted_turn(services: ProjectServices, card: Card, step: e.StepStarted) -> e.Turn | None:
    """Return the record of the step's turn, if it had one, from its progress and its live file."""
    if not (step.role and step.seat):
        return None
    usage = card.running.progress.usage if card.running.progress else Usage()
    live_file = services.project.live / step.token
    output = read_file(live_file)
    transcript = services.blobs.put_text(output.decode(errors="replace")) if output else None
    live_file.unlink(missing_ok=True)
    return e.Turn(
        role=step.role, seat=step.seat, round=step.round, usage=usage, transcript=transcript
    )
