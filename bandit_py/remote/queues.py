"""Which steps leave the daemon, on which task queue, and who is there to take them."""

from collections.abc import Sequence
from functools import cache
from importlib import metadata

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Seat
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.record import Record
from bandit_py.core.state import State
from bandit_py.core.text import list_some, one_line
from bandit_py.harness.profiles import TRANSPORTS

ACTIVITY = "step"
GATES = "gates"
HIDDEN = "hidden/"  # Only workers that run no actor take the kinds that begin so.


@cache
def version() -> str:
    """Return the installed version of the factory."""
    return metadata.version("bandit-py")


class WorkerIdentity(Record):
    """What a worker announces. It is the worker's identity at the server."""

    name: str
    version: str
    takes: tuple[str, ...]


def task_queue(temporal: Temporal, kind: str) -> str:
    """Return the name of the Temporal task queue for steps of this kind.

    With the version in its name, a worker of another version never gets a step.
    """
    return f"{temporal.queue}/{version()}/{kind}"


def presence_queue(temporal: Temporal) -> str:
    """Return the name of the queue that every worker polls, however busy, so as to be seen.

    No step goes to it, and it is the same for all versions.
    """
    return f"{temporal.queue}/roll"


def kinds_taken(agents: Sequence[str], gates_only: bool) -> tuple[str, ...]:
    """Return the kinds of step that a worker takes: gates, and the turns of its agents.

    A `gates_only` worker takes the hidden kinds, and no turn of an actor.
    """
    kinds = (GATES, *(f"agent/{agent}" for agent in agents))
    return (GATES, *(HIDDEN + kind for kind in kinds)) if gates_only else kinds


def kind_of(state: State, started: e.StepStarted, temporal: Temporal) -> str | None:
    """Return the kind of worker that the step goes to, or None if it stays with the daemon."""
    card = state.cards[started.card]
    if started.seat:
        return turn_kind(started.seat, started.step == "examine", temporal)
    if started.step == "compare":  # It runs no hidden check.
        return GATES
    if started.step in ("gate", "recheck", "vet") and not _lands_exam(state, card, started):
        has_hidden_checks = card.spec.holdouts or card.spec.holdout_files or card.attempt.exam
        return hidden_kind(GATES, temporal) if has_hidden_checks or started.step == "vet" else GATES
    return None


def turn_kind(seat: Seat, is_hidden: bool, temporal: Temporal) -> str | None:
    """Return the kind of worker that runs a turn of `seat`, or None if the daemon must."""
    if seat.transport == "herdr":  # A pane is for the person at the daemon's machine.
        return None
    profile = None if seat.transport in TRANSPORTS else seat.transport
    kind = f"agent/{profile or seat.agent or seat.transport}"
    return hidden_kind(kind, temporal) if is_hidden else kind


def hidden_kind(kind: str, temporal: Temporal) -> str | None:
    """Return the hidden variant of `kind`, or None if hidden checks stay with the daemon."""
    return HIDDEN + kind if temporal.hidden_checks == "workers" else None


def _lands_exam(state: State, card: Card, started: e.StepStarted) -> bool:
    """Tell whether the step rechecks a commit that may contain the examiner's tests.

    A stack holds those of its own card, and of the cards ahead of it or in its batch.
    """
    if not (started.step == "recheck" and card.landing.stack):
        return False
    holds_others = card.landing.stack.speculative or started.batch
    stacked = state.open_cards() if holds_others else [card]
    return any(each.attempt.exam for each in stacked)


def why_no_worker(kind: str, workers: Sequence[WorkerIdentity]) -> str | None:
    """Return why none of `workers` can take steps of this kind, or None if one can."""
    able = [worker for worker in workers if kind in worker.takes]
    if any(worker.version == version() for worker in able):
        return None
    if able:
        return describe_version_mismatch(able)
    command = "factory worker"
    lack = "takes gates"
    if kind.startswith(HIDDEN):
        command += " --gates-only"
        lack = "takes hidden checks"
    _, _, agent = kind.partition("agent/")
    if agent:
        command += f" --agent {agent}"
        lack = f"has the agent {agent}"
    return f"No worker {lack}. Start one: {command}"


def describe_version_mismatch(workers: Sequence[WorkerIdentity]) -> str:
    """Return the message that these workers run another version of the factory."""
    named = one_line(list_some([f"{worker.name} ({worker.version})" for worker in workers]), 300)
    return f"Refused for its version: the worker {named}. Install factory {version()} there."
