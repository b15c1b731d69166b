"""Runs a turn as the agent's own live interface, in the serf's pane."""

from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.profile import Profile, StreamFormat
from bandit_py.core.events.faults import FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.harness.launch import build_command, hiding_files, not_started
from bandit_py.harness.panes.claude import ClaudeMonitor
from bandit_py.harness.panes.codex import CodexMonitor
from bandit_py.harness.panes.multiplexer import PaneError
from bandit_py.harness.panes.opencode import OpencodeMonitor
from bandit_py.harness.panes.panes import Panes
from bandit_py.harness.panes.terminal_relay import relaying
from bandit_py.harness.panes.turn import PaneTurn
from bandit_py.harness.panes.turn_monitor import (
    REPLY_REQUEST,
    PiMonitor,
    ReplyFile,
    TurnMonitor,
    report_file,
)
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult

MAX_PROMPT_BYTES = 120_000  # It travels as one argument.
# With these, an agent would take the daemon's own terminal for its pane.
OUTER_TERMINAL = ("TMUX", "HERDR_ENV", "HERDR_PANE", "TERM_PROGRAM", "COLUMNS", "LINES")

REPORTS: dict[StreamFormat, type[TurnMonitor]] = {
    "text": ReplyFile,
    "claude": ClaudeMonitor,
    "codex": CodexMonitor,
    "opencode": OpencodeMonitor,
    "pi": PiMonitor,
}


@dataclass(frozen=True)
class Pane:
    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        try:
            return self._run(self._for_a_pane(request), sink)
        except PaneError as error:
            return not_started(self.profile, FaultError("launch", str(error)))
        except (FaultError, OSError, ValueError) as error:
            return not_started(self.profile, error)

    def _run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        profile, env = self.profile, request.env
        command = build_command(profile, self.root, request)
        report = REPORTS[profile.stream](sink, Secrets(env, command.env).mark, request)
        report.prepare(command.env)
        role, card = env.get("FACTORY_ROLE", "serf"), env.get("FACTORY_CARD", "")
        with (
            Panes(self.root).borrow(role, card) as pane,
            relaying(pane.tty, f"The turn is over. {pane.name} waits for the next.") as relay,
            hiding_files(profile, request),
        ):
            command = replace(command, env={**command.env, "TERM": pane.term}, own_terminal=True)
            turn = PaneTurn(request, sink, report, relay)
            return turn.run(request.confine(command, profile.state))

    def _for_a_pane(self, request: TurnRequest) -> TurnRequest:
        # Words come first: an interface reads a leading `/`, `!`, `@` or `-` as a command.
        prompt = f"Task:\n{request.prompt}"
        content = prompt.encode(errors="replace")
        if len(content) > MAX_PROMPT_BYTES or "\0" in prompt:
            task = request.scratch / "task.md"
            task.write_bytes(content)
            prompt = f"Read this file to its very end, and do the task that it gives: {task}"
        if self.profile.stream == "text":
            prompt += REPLY_REQUEST.format(path=report_file(request))
        env = {name: to for name, to in request.env.items() if not name.startswith(OUTER_TERMINAL)}
        return replace(
            request, prompt=prompt, env=env | {"FACTORY_REPORT": str(report_file(request))}
        )
