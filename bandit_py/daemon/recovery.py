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
from bandit_py.system.git.repository import GitError
from bandit_py.system.process import reaper
from bandit_py.system.workspace.pool import LEASE_FILE
from bandit_py.system.workspace.workspace import Workspace

GIT_GRACE_SECONDS = 30
_DIED = Fault(kind="stopped", message="the daemon died during this step")


def recover(
    services: ProjectServices, state: State, warn: Callable[[str], None], has_relay: bool = False
) -> Iterator[e.StepEnded]:
    """With a relay, the steps that went to remote workers stay open, to be picked up again."""
    running = [(card, card.step) for card in state.open_cards() if card.step]
    orphans = [(card, step) for card, step in running if not (has_relay and step.queue)]
    for _, step in orphans:
        reaper.reap(step.token)
    for chore in JOBS if state.daemon and not state.has_stopped else ():
        reaper.reap(f"{state.daemon and state.daemon.token}_{chore}")
    if running and state.daemon:
        # Its git commands may finish: one that is cut off could leave the user's checkout torn.
        reaper.wait_for(reaper.marked(state.daemon.token), GIT_GRACE_SECONDS)
        reaper.reap(state.daemon.token)
    running_tokens = {step.token for _, step in orphans}
    failed_tokens = {token for card in state.open_cards() for token in saving.failed_tokens(card)}
    saving.adopt_workspaces(services.pool, running_tokens | failed_tokens)
    leased = _leased(services, running_tokens, failed_tokens, warn)
    for card, step in orphans:
        workspace, lease = leased.get(step.token, (None, None))
        if workspace and lease:
            yield _close_turn(services, card, step, workspace, lease, warn)
        else:
            yield _close(services, card, step, None)


def _leased(
    services: ProjectServices, running: set[str], failed: set[str], warn: Callable[[str], None]
) -> dict[str, tuple[Workspace, card_commits.Lease]]:
    """Return the leased workspaces by token, and warn of edits that no step will take up."""
    found = {}
    for workspace in services.pool.existing():
        if lease := card_commits.read_lease(workspace):
            found[lease.token] = (workspace, lease)
            is_waiting = lease.ending and lease.token in failed
            if not (lease.kept or is_waiting or lease.token in running):
                warn(f"{_left(workspace, lease)}: they were not committed. {_rescue(workspace)}")
        elif (workspace.folder / LEASE_FILE).exists():  # A power cut can leave it empty.
            warn(f"Edits of an unknown card are left in {workspace.path}. {_rescue(workspace)}")
    return found


def _close_turn(
    services: ProjectServices,
    card: Card,
    step: e.StepStarted,
    workspace: Workspace,
    lease: card_commits.Lease,
    warn: Callable[[str], None],
) -> e.StepEnded:
    """Keep an actor's edits. A turn that came to its end counts as if the daemon had lived."""
    try:
        publish = partial(card_branch.publish, services.git, card)
        work = lease.kept or saving.commit_turn(services.blobs, workspace, lease, publish)
    except (GitError, OSError) as error:
        if lease.ending:  # The card's next step tries again, and logs the turn then.
            return step_event(e.StepFailed, step, fault=_DIED)
        warn(f"{_left(workspace, lease)}: {error}. {_rescue(workspace)}")
        return _close(services, card, step, None)
    return saving.ending_with(lease, work) or _close(services, card, step, work)


def _left(workspace: Workspace, lease: card_commits.Lease) -> str:
    return f"Edits for {lease.branch} are left in {workspace.path}"


def _rescue(workspace: Workspace) -> str:
    return f"Take what you want of them, then delete {workspace.folder}."


def _close(
    services: ProjectServices, card: Card, step: e.StepStarted, work: Work | None
) -> e.StepEnded:
    if step.step == "land" and card.landing.stack and not card.landing.stack.push:
        branch = card.branch if card.landing.stack.stays else card.spec.onto
        with suppress(GitError, OSError):  # The next landing tries again.
            branches.repair(services.git, branch)
        if services.git.is_ancestor(card.landing.stack.commit, f"refs/heads/{branch}"):
            with suppress(FaultError):
                return land.finish(services.git, card, step)
    turn = None
    if step.role and step.seat:
        usage = card.running.progress.usage if card.running.progress else Usage()
        said = read_file(live := services.project.live / step.token)
        transcript = services.blobs.put_text(said.decode(errors="replace")) if said else None
        live.unlink(missing_ok=True)
        turn = e.Turn(
            role=step.role, seat=step.seat, round=step.round, usage=usage, transcript=transcript
        )
    return step_event(e.StepFailed, step, fault=_DIED, turn=turn, work=work)
