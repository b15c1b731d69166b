"""Everything that a step may use. It runs on its own thread, and never sees the live state."""

import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Seat, Settings
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.lasting.checks import LastingCheck
from bandit_py.core.ledger.measures import Measure
from bandit_py.core.secrets import Secrets
from bandit_py.harness.protocol import Message
from bandit_py.steps.fault_diagnosis import diagnose, project_fault
from bandit_py.store.blobs import Blobs
from bandit_py.store.paths import ProjectPaths
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import Sandbox, choose_sandbox
from bandit_py.system.workspace.pool import WorkspacePool

logger = logging.getLogger(__name__)

E = TypeVar("E", bound=e.StepEvent)


@dataclass(frozen=True)
class ProjectServices:
    """The project's paths, repository, workspaces, blobs and keys, which all steps share."""

    project: ProjectPaths
    git: Git
    pool: WorkspacePool
    blobs: Blobs
    secrets: Secrets


@dataclass(frozen=True)
class BranchTips:
    """The branches as the daemon saw them, for a remote worker, which has no copy of them."""

    target: str
    theirs: str | None  # What others have pushed to the card's pull request.


@dataclass(frozen=True)
class Assignee:
    """Who takes a turn: the role, and the agent and model that play it."""

    role: str
    seat: Seat


@dataclass(frozen=True)
class StepContext:
    """One step's inputs: a copy of its card and the config, and its link to the daemon."""

    services: ProjectServices
    started: e.StepStarted
    card: Card
    settings: Settings
    files: Mapping[str, str]  # The blob of each config, plan and serf file, by path.
    crew: Mapping[str, Serf]
    hidden_origins: tuple[Path, ...]
    prerequisites: tuple[str, ...]  # The commits of earlier cards that stayed on their branches.
    guidance: tuple[e.GuidanceGiven, ...]
    measures: tuple[Measure, ...]
    cancel_token: CancelToken
    inbox: SimpleQueue[Message]  # The user's messages to a running turn.
    report: Callable[[e.StepEvent], None]  # For the events of a step that is still running.
    skills: Path
    tips: BranchTips | None = None
    lasting: tuple[LastingCheck, ...] = ()  # For a gate: the earlier cards' checks.
    # For a work turn: what each card that landed meanwhile was for, by its commit.
    landed_cards: Mapping[str, str] = field(default_factory=dict)

    @property
    def sandbox(self) -> Sandbox:
        """Return the sandbox that confines the step's processes."""
        return choose_sandbox(self.services.git, self.settings, self.hidden_origins)

    @property
    def is_on_worker(self) -> bool:
        """Tell whether the step runs on a remote worker, and not in the daemon."""
        return self.tips is not None

    def event(self, kind: type[E], **fields: object) -> E:
        """Build an event of type `kind` that belongs to this step."""
        return step_event(kind, self.started, **fields)


def step_event(kind: type[E], started: e.StepStarted, **fields: object) -> E:
    """Build an event of type `kind` with the card, step and token of `started`."""
    return kind.model_validate(
        {"card": started.card, "step": started.step, "token": started.token, **fields}
    )


def fault_of(error: Exception, context: StepContext | None = None) -> Fault:
    """Turn an error into a fault whose kind says whether the card or the project has it.

    Whatever a step raises ends that step, never the daemon.
    """
    logger.debug("A step raised an error.", exc_info=error)
    if isinstance(error, FaultError):
        return error.fault
    if not isinstance(error, FactoryError | OSError):
        traceback.print_exception(error)
        return Fault(kind="card", message=f"The factory itself failed ({error!a}).")
    if context and isinstance(error, GitError | OSError):
        return diagnose(error, context.card, context.services.pool)
    return project_fault(error)
