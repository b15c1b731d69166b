"""Runs a turn as the agent's own live interface, in the serf's pane."""

from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.profile import Profile, StreamFormat
from bandit_py.core.events.faults import FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.harness.launch import build_command, hide_files, launch_failure
from bandit_py.harness.panes.claude import ClaudeMonitor
from bandit_py.harness.panes.codex import CodexMonitor
from bandit_py.harness.panes.multiplexer import PaneError
from bandit_py.harness.panes.opencode import OpencodeMonitor
from bandit_py.harness.panes.panes import Panes
from bandit_py.harness.panes.terminal_relay import open_relay
from bandit_py.harness.panes.turn import PaneTurn
from bandit_py.harness.panes.turn_monitor import (
    REPLY_REQUEST,
    PiMonitor,
    ReplyFileMonitor,
    TurnMonitor,
    report_file,
)
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult

MAX_PROMPT_BYTES = 120_000  # It travels as one argument.
# With these, an agent would take the daemon's own terminal for its pane.
OUTER_TERMINAL = ("TMUX", "HERDR_ENV", "HERDR_PANE", "TERM_PROGRAM", "COLUMNS", "LINES")

MONITORS: dict[StreamFormat, type[TurnMonitor]] = {
    "text": ReplyFileMonitor,
    "claude": ClaudeMonitor,
    "codex": CodexMonitor,
    "opencode": OpencodeMonitor,
    "pi": PiMonitor,
}


@dataclass(frozen=True)
class PaneHarness:
    """Runs each turn in a terminal pane, where a person can watch the agent and type to it."""

    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`. Failures come back in the result."""
        try:
            return self._run(self._adapt_request(request), sink)
        except PaneError as error:
            return launch_failure(self.profile, FaultError("launch", str(error)))
        except (FaultError, OSError, ValueError) as error:
            return launch_failure(self.profile, error)

    def _run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Borrow one of the role's panes, and run the agent's interface in it."""
        profile = self.profile
        env = request.env
        command = build_command(profile, self.root, request)
        monitor = MONITORS[profile.stream](sink, Secrets(env, command.env).mark, request)
        monitor.prepare(command.env)
        role = env.get("FACTORY_ROLE", "serf")
        card = env.get("FACTORY_CARD", "")
        with (
            Panes(self.root).borrow(role, card) as pane,
            open_relay(pane.tty, f"The turn is over. {pane.name} waits for the next.") as relay,
            hide_files(profile, request),
        ):
            command = replace(command, env={**command.env, "TERM": pane.term}, own_terminal=True)
            turn = PaneTurn(request, sink, monitor, relay)
            return turn.run(request.confine(command, profile.state))

    def _adapt_request(self, request: TurnRequest) -> TurnRequest:
        """Return the request with its prompt and environment fit for an interface in a pane."""
        # Words come first: an interface reads a leading `/`, `!`, `@` or `-` as a command.
        prompt = f"Task:\n{request.prompt}"
        content = prompt.encode(errors="replace")
        if len(content) > MAX_PROMPT_BYTES or "\0" in prompt:
            task = request.scratch / "task.md"
            task.write_bytes(content)
            prompt = f"Read this file to its very end, and do the task that it gives: {task}"
        if self.profile.stream == "text":
            prompt += REPLY_REQUEST.format(path=report_file(request))
        env = {
            name: value
            for name, value in request.env.items()
            if not name.startswith(OUTER_TERMINAL)
        }
        return replace(
            request, prompt=prompt, env=env | {"FACTORY_REPORT": str(report_file(request))}
        )
