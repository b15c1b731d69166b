"""The one interface to every agent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Literal, Protocol

from bandit_py.core.events.faults import Fault
from bandit_py.core.usage import Usage
from bandit_py.system.process.runner import CancelToken, Command
from bandit_py.system.process.watchdog import Watchdog


@dataclass(frozen=True)
class Message:
    """What a person says to a turn that is running."""

    number: int
    text: str


@dataclass(frozen=True)
class TurnRequest:
    """Everything that a harness needs to run one turn: one prompt, answered by one reply."""

    prompt: str
    workspace: Path
    scratch: Path  # An empty folder outside the workspace, for this turn alone.
    may_edit: bool
    model: str | None  # `provider/id`; None leaves the choice to the profile and the agent.
    env: Mapping[str, str]  # The whole environment, before the profile's own changes.
    cancel_token: CancelToken
    turn_seconds: float
    stall_seconds: float
    # Puts a command in the sandbox, given the profile's state folders.
    confine: Callable[[Command, Sequence[str]], Command] = lambda command, _state: command
    folders: Sequence[Path] = ()  # What the sandbox opens besides the workspace and its scratch.
    web: Literal["none", "public", "any"] = "none"  # What tools of the factory's own may fetch.
    # Tells whether those tools may reach a host, given as `name:port`.
    admit_host: Callable[[str], bool] = lambda _host: True
    # A harness with a way to pass these on does so, and reports each as Delivered.
    inbox: SimpleQueue[Message] = field(default_factory=SimpleQueue)

    def watchdog(self) -> Watchdog:
        """Return a new watchdog that detects when this turn stalls or runs out of time."""
        return Watchdog(self.workspace, self.cancel_token.id, self.turn_seconds, self.stall_seconds)


@dataclass(frozen=True)
class Said:
    """The agent has written one whole message."""

    text: str


@dataclass(frozen=True)
class Typed:
    """The next piece of a message that is still arriving. Said repeats all of it.

    It may end in the middle of a key, so it is for the transcript to redact.
    """

    text: str


@dataclass(frozen=True)
class ToolCalled:
    """The agent has called a tool."""

    name: str
    detail: str  # One line: the command, path or pattern.


@dataclass(frozen=True)
class Identified:
    """The agent has named the model that it uses."""

    model: str


@dataclass(frozen=True)
class Advertised:
    """What the agent says it is and can do."""

    agent: str  # Its name and version.
    features: tuple[str, ...]


@dataclass(frozen=True)
class Permitted:
    """The answer to the agent's request for a permission."""

    action: str
    allowed: bool


@dataclass(frozen=True)
class Delivered:
    """A person's message has reached the agent."""

    number: int  # The Message's.


# A Usage is the turn's running total.
Update = Said | Typed | ToolCalled | Identified | Advertised | Permitted | Delivered | Usage
Sink = Callable[[Update], None]


@dataclass(frozen=True)
class TurnResult:
    """How a turn ended: its reply, what it used, and its fault if it failed."""

    reply: str
    usage: Usage
    fault: Fault | None = None
    model: str | None = None  # The model that the agent says it used.
    is_whole: bool = True  # False if the stream stopped before the agent had finished.
    # The reply with markers for keys, so that the commands and tests in it keep their meaning.
    marked_reply: str = field(default="", compare=False)
    substitute: str | None = None  # The model that a host ran in place of the one asked for.


class Harness(Protocol):
    """One way to run a turn on an agent."""

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`.

        Every failure, a cancellation included, comes back as the result's fault.
        """
