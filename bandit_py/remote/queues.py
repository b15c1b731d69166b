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
    return metadata.version("bandit-py")


class WorkerIdentity(Record):
    """What a worker announces. It is the worker's identity at the server."""

    name: str
    version: str
    takes: tuple[str, ...]


def task_queue(temporal: Temporal, kind: str) -> str:
    """With the version in its name, a worker of another version never gets a step."""
    return f"{temporal.queue}/{version()}/{kind}"


def roll_queue(temporal: Temporal) -> str:
    """No step goes here. Workers of every version poll it, however busy, so as to be seen."""
    return f"{temporal.queue}/roll"


def kinds_taken(agents: Sequence[str], gates_only: bool) -> tuple[str, ...]:
    kinds = (GATES, *(f"agent/{agent}" for agent in agents))
    return (GATES, *(HIDDEN + kind for kind in kinds)) if gates_only else kinds


def kind_of(state: State, started: e.StepStarted, temporal: Temporal) -> str | None:
    """None for a step that stays with the daemon."""
    card = state.cards[started.card]
    if started.seat:
        return turn_kind(started.seat, started.step == "examine", temporal)
    if started.step in ("gate", "recheck", "vet") and not _lands_exam(state, card, started):
        secrets = card.spec.holdouts or card.spec.holdout_files or card.attempt.exam
        return hidden_kind(GATES, temporal) if secrets or started.step == "vet" else GATES
    return None


def turn_kind(seat: Seat, is_hidden: bool, temporal: Temporal) -> str | None:
    if seat.transport == "herdr":  # A pane is for the person at the daemon's machine.
        return None
    profile = None if seat.transport in TRANSPORTS else seat.transport
    kind = f"agent/{profile or seat.agent or seat.transport}"
    return hidden_kind(kind, temporal) if is_hidden else kind


def hidden_kind(kind: str, temporal: Temporal) -> str | None:
    return HIDDEN + kind if temporal.hidden_checks == "workers" else None


def _lands_exam(state: State, card: Card, started: e.StepStarted) -> bool:
    """A stack holds the examiner's tests of its card, and of the cards ahead of it."""
    if not (started.step == "recheck" and card.landing.stack):
        return False
    return any(
        c.attempt.exam for c in (state.open_cards() if card.landing.stack.speculative else [card])
    )


def why_untaken(kind: str, badges: Sequence[WorkerIdentity]) -> str | None:
    able = [badge for badge in badges if kind in badge.takes]
    if any(badge.version == version() for badge in able):
        return None
    if able:
        return refusal(able)
    _, _, agent = kind.partition("agent/")
    flags = " --gates-only" * kind.startswith(HIDDEN) + f" --agent {agent}" * bool(agent)
    what = "hidden checks" if kind.startswith(HIDDEN) else "gates"
    lack = f"has the agent {agent}" if agent else f"takes {what}"
    return f"No worker {lack}. Start one: factory worker{flags}"


def refusal(badges: Sequence[WorkerIdentity]) -> str:
    named = one_line(list_some([f"{badge.name} ({badge.version})" for badge in badges]), 300)
    return f"Refused for its version: the worker {named}. Install factory {version()} there."
