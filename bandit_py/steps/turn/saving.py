"""Stores an actor's finished turn, or keeps it beside its workspace until that can be done.

A full disk or a renamed project can keep a turn out of git and out of the log. Its lease then holds
how it ended, and the card's next step or the next daemon stores it without asking the actor again.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import Work
from bandit_py.core.secrets import Secrets
from bandit_py.steps import fault_diagnosis
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import StepContext, fault_of
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import write_file
from bandit_py.store.paths import ProjectPaths
from bandit_py.system import disk, disk_space
from bandit_py.system.git.repository import GitError
from bandit_py.system.workspace.pool import WorkspacePool
from bandit_py.system.workspace.pruning import LEASE_FILE
from bandit_py.system.workspace.workspace import Workspace

RESERVE_FILE = "reserve"  # Deleting it makes room for the turn's ending on a full disk.
RESERVE_BYTES = 128_000
UNSAVED_FOLDER = "unsaved"  # The blobs that the project had no room for.


class BufferingBlobs(Blobs):
    """A blob store that keeps in memory what it cannot write, so that the turn still ends."""

    def __init__(self, project: ProjectPaths, secrets: Secrets) -> None:
        super().__init__(project, secrets)
        self.unsaved: list[bytes] = []

    def put(self, content: bytes, *, durable: bool = True) -> str:
        """Return the content's digest, after writing it or else adding it to `unsaved`."""
        try:
            return super().put(content, durable=durable)
        except OSError:
            self.unsaved.append(content)
            return digest(content)


def begin_turn(workspace: Workspace, lease: card_commits.Lease) -> None:
    """Write the workspace's lease.

    Raise if the disk is too full for a turn to be worth its price.
    """
    disk.remove(workspace.folder / UNSAVED_FOLDER)
    (workspace.folder / RESERVE_FILE).write_bytes(bytes(RESERVE_BYTES))
    disk_space.require_room(workspace.folder)
    card_commits.take_lease(workspace, lease)


def end_turn(
    workspace: Workspace, lease: card_commits.Lease, ending: e.TurnEnded, blobs: BufferingBlobs
) -> card_commits.Lease:
    """Write how the turn ended into the lease, with its unsaved blobs, and return the new lease."""
    work = lease.work.with_full_disk(disk_space.is_full(workspace.folder))
    lease = lease.with_ending(ending).with_work(work)
    with suppress(OSError):  # The turn may yet be stored at once.
        (workspace.folder / RESERVE_FILE).unlink(missing_ok=True)
        card_commits.take_lease(workspace, lease)
        for content in sorted(blobs.unsaved, key=len):
            write_file(workspace.folder / UNSAVED_FOLDER / digest(content), content)
    return lease


def save_turn(
    context: StepContext, workspace: Workspace, lease: card_commits.Lease, ending: e.TurnEnded
) -> e.StepEnded:
    """Commit the turn's edits, and return its ending as that of the running step."""
    is_outdated = lease.token != context.started.token and _has_changed_since(
        context.card, lease.token
    )
    lease = lease.with_token(context.started.token)
    try:
        work = commit_turn(
            context.services.blobs, workspace, lease, partial(card_commits.publish, context)
        )
    except (GitError, OSError) as error:
        return _save_failure(context, workspace, lease, ending, error)
    ending = ending_with(lease, ending, work)
    if is_outdated:
        fault = Fault(kind="stopped", message="the card changed before this turn could be stored")
        return context.event(e.StepFailed, fault=fault, turn=ending.turn, work=work)
    return ending


def commit_turn(
    blobs: Blobs, workspace: Workspace, lease: card_commits.Lease, publish: Callable[[Work], Work]
) -> Work:
    """Store the turn's unsaved blobs, commit its edits, and return the work after `publish`."""
    for path in workspace.folder.glob(f"{UNSAVED_FOLDER}/*"):
        blobs.put(path.read_bytes(), durable=False)
    return card_commits.keep_edits(workspace, lease, publish)


def ending_with(lease: card_commits.Lease, ending: e.TurnEnded, work: Work) -> e.TurnEnded:
    """Return the turn's last event with its committed work and the lease's token.

    A failure to launch counts as a crash if there are edits, and either is the project's fault on a
    full disk.
    """
    has_edits = work.head != lease.work.head
    if isinstance(ending, e.StepFailed) and ending.fault.kind in ("launch", "crash"):
        if work.met_full_disk:
            message = f"The disk is full ({ending.fault.message}). Free some space."
            ending = ending.with_fault(Fault(kind="project", message=message))
        elif has_edits:
            ending = ending.with_fault(ending.fault.with_kind("crash"))
    return ending.with_token(lease.token).with_work(work)


def failed_tokens(card: Card) -> set[str]:
    """Return the tokens of the card's failed turns since its last finished one."""
    finished = (event for event in card.history(e.TurnFinished) if event.step in WORK_STEPS)
    counted = [event.seq for event in finished if event.seq not in card.discarded_results]
    since = max(counted, default=0)
    failures = (event for event in card.history(e.StepFailed) if event.seq > since)
    return {event.token for event in failures if event.step in WORK_STEPS and event.work is None}


def unsaved_turn(
    pool: WorkspacePool, card: Card
) -> tuple[Workspace, card_commits.Lease, e.TurnEnded] | None:
    """Find a turn of this card that ended, and could not be stored then."""
    if tokens := failed_tokens(card):
        for workspace in pool.existing():
            lease = card_commits.read_lease(workspace)
            if lease and lease.ending and lease.token in tokens:
                return workspace, lease, lease.ending
    return None


def adopt_workspaces(pool: WorkspacePool, tokens: Collection[str]) -> None:
    """Take over the workspaces of these steps from the pool of the project's former name."""
    if not tokens:
        return
    for path in list(pool.folder.parent.glob(f"*/*/{LEASE_FILE}")):
        # Another project's lease may be of another version, or out of reach.
        with suppress(OSError, ValueError):
            lease = card_commits.read_lease(Workspace(pool.git, path.parent))
            if not lease or lease.token not in tokens or path.parent.parent == pool.folder:
                continue
            if not (lease.repository and Path(lease.repository).exists()):
                pool.folder.mkdir(exist_ok=True)
                path.parent.rename(pool.folder / f"work-{lease.token}")


def _has_changed_since(card: Card, token: str) -> bool:
    """Tell whether the card got a decision or a message since the step with `token` began."""
    began = next(event.seq for event in card.history(e.StepStarted) if event.token == token)
    return card.dialogue.last_event.seq > began or any(
        message.seq > began for message in card.unread
    )


def _save_failure(
    context: StepContext,
    workspace: Workspace,
    lease: card_commits.Lease,
    ending: e.TurnEnded,
    error: Exception,
) -> e.StepFailed:
    """Return the failure of a turn whose edits could not be committed.

    A fault of the project passes, so the turn waits in its workspace. The card's own fault needs a
    person.
    """
    pool = context.services.pool
    can_wait = fault_diagnosis.is_disk_full(error, pool) or not fault_diagnosis.is_project_sound(
        pool, context.card
    )
    with suppress(OSError, ValueError):
        written = card_commits.read_lease(workspace)
        if can_wait and written and written.ending and not context.is_on_worker:
            cause = fault_of(error, context).message
            message = f"{cause} The actor's turn waits in {workspace.path}."
            return context.event(e.StepFailed, fault=Fault(kind="project", message=message))
        card_commits.take_lease(workspace, lease.with_ending(None))
    message = f"Its edits could not be committed, and stay in {workspace.path} ({error})."
    return context.event(e.StepFailed, fault=Fault(kind="card", message=message), turn=ending.turn)
