"""Closes the steps of a daemon that died: ends their processes and keeps their edits."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.faults import Fault, FaultError
from bandit_py.core.results import Work
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.daemon import card_branch, landings, saving
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Site, step_event
from bandit_py.daemon.chores import CHORES
from bandit_py.store.files import read_file
from bandit_py.system import reaper
from bandit_py.system.git import GitError
from bandit_py.system.pool import LEASE_FILE
from bandit_py.system.workspace import Workspace

GIT_GRACE_SECONDS = 30


def recover(
    site: Site, state: State, warn: Callable[[str], None], has_relay: bool = False
) -> Iterator[e.StepEnded]:
    """With a relay, the steps that went to remote workers stay open, to be picked up again."""
    running = [(card, card.step) for card in state.open_cards() if card.step]
    orphans = [(card, step) for card, step in running if not (has_relay and step.queue)]
    for _, step in orphans:
        reaper.reap(step.token)
    for chore in CHORES if state.daemon and not state.has_stopped else ():
        reaper.reap(f"{state.daemon and state.daemon.token}_{chore}")
    if running and state.daemon:
        # Its git commands may finish: one that is cut off could leave the user's checkout torn.
        reaper.wait_for(reaper.marked(state.daemon.token), GIT_GRACE_SECONDS)
        reaper.reap(state.daemon.token)
    cards = {step.token: card for card, step in orphans}
    waiting = set().union(*(saving.failed_tokens(card) for card in state.open_cards()))
    saving.adopt_workspaces(site.pool, cards.keys() | waiting)
    kept = dict(_keep_edits(site, cards, waiting, warn))
    for card, step in orphans:
        ending, work = kept.get(step.token, (None, None))
        yield ending or _close(site, card, step, work)


def _keep_edits(
    site: Site, cards: dict[str, Card], waiting: set[str], warn: Callable[[str], None]
) -> Iterator[tuple[str, tuple[e.StepEnded | None, Work | None]]]:
    """Yield, by token, how each turn ended if it did, and its edits if they can be committed."""
    for workspace in site.pool.existing():
        if (lease := works.read_lease(workspace)) is None:
            if (workspace.folder / LEASE_FILE).exists():  # A power cut can leave it empty.
                warn(f"Edits of an unknown card are left in {workspace.path}. {_rescue(workspace)}")
        elif card := cards.get(lease.token):
            try:
                work = saving.commit_turn(site.blobs, workspace, lease)
                work = card_branch.publish(site.git, card, work)
            except (GitError, OSError) as error:
                if not lease.ending:  # Otherwise the card's next step tries again.
                    warn(f"{_left(workspace, lease)}: {error}. {_rescue(workspace)}")
                continue
            yield lease.token, (saving.ending_with(lease, work), work)
        elif not (lease.kept or (lease.ending and lease.token in waiting)):
            warn(f"{_left(workspace, lease)}: they could not be committed. {_rescue(workspace)}")


def _left(workspace: Workspace, lease: works.Lease) -> str:
    return f"Edits for {lease.branch} are left in {workspace.path}"


def _rescue(workspace: Workspace) -> str:
    return f"Take what you want of them, then delete {workspace.folder}."


def _close(site: Site, card: Card, step: e.StepStarted, work: Work | None) -> e.StepEnded:
    if step.step == "land" and card.stack and not card.stack.push:
        branch = card.branch if card.stack.stays else card.spec.onto
        if site.git.is_ancestor(card.stack.commit, f"refs/heads/{branch}"):
            with suppress(FaultError):
                return landings.finish(site.git, card, step)
    turn = None
    if step.role and step.seat:
        usage = card.progress.usage if card.progress else Usage()
        said = read_file(live := site.project.live / step.token)
        transcript = site.blobs.put_text(said.decode(errors="replace")) if said else None
        live.unlink(missing_ok=True)
        turn = e.Turn(
            role=step.role, seat=step.seat, round=step.round, usage=usage, transcript=transcript
        )
    fault = Fault(kind="stopped", message="the daemon died during this step")
    return step_event(e.StepFailed, step, fault=fault, turn=turn, work=work)
