"""The one interface to every agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bandit_py.core.faults import Fault
from bandit_py.core.usage import Usage
from bandit_py.system.process import Command, Leash


@dataclass(frozen=True)
class TurnRequest:
    prompt: str
    workspace: Path
    scratch: Path  # An empty folder outside the workspace, for this turn alone.
    may_edit: bool
    model: str | None  # `provider/id`; None leaves the choice to the profile and the agent.
    env: Mapping[str, str]  # The whole environment, before the profile's own changes.
    leash: Leash
    turn_seconds: float
    stall_seconds: float
    # Puts a command in the sandbox, given the profile's state folders.
    confine: Callable[[Command, Sequence[str]], Command] = lambda command, _state: command


@dataclass(frozen=True)
class Said:
    text: str


@dataclass(frozen=True)
class ToolCalled:
    name: str
    detail: str  # One line: the command, path or pattern.


@dataclass(frozen=True)
class Identified:
    model: str


# A Usage is the turn's running total.
Update = Said | ToolCalled | Identified | Usage
Sink = Callable[[Update], None]


@dataclass(frozen=True)
class TurnResult:
    reply: str
    usage: Usage
    fault: Fault | None = None
    model: str | None = None  # The model that the agent says it used.
    is_whole: bool = True  # False if the stream stopped before its last word.


class Harness(Protocol):
    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn. Every failure, a pulled leash included, comes back as the fault."""
