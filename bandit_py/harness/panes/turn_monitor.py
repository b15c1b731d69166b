"""How a turn in a pane is followed: by the files that the agent writes, never by its screen."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.harness.panes.file_follower import FileFollower
from bandit_py.harness.protocol import Sink, TurnRequest
from bandit_py.harness.streams.json_lines import EventStream
from bandit_py.harness.streams.pi import PiStream

HOOKS = Path(__file__).with_name("hooks")
REPLY_REQUEST = """

When you have finished, as your very last action, write your whole reply into this file: {path}
Nobody reads the screen, and the turn ends as soon as that file is there."""


def report_file(request: TurnRequest) -> Path:
    """Return the file to which the agent's hook, or the agent itself, reports this turn."""
    return request.scratch / f"report-{request.cancel_token.id}"


class TurnMonitor(EventStream):
    """Follows the file $FACTORY_REPORT, to which a hook adds one JSON object a line."""

    hook: str | None = None  # The file in hooks/ that the profile's command loads.
    is_live = True  # It reports the turn's start and progress, and not only its end.

    def __init__(self, sink: Sink, mark: Redact, request: TurnRequest) -> None:
        super().__init__(sink, mark)
        self._request = request
        self._file = FileFollower(report_file(request))
        self._replies: list[str] = []

    def prepare(self, env: Mapping[str, str]) -> None:
        """Copy the hook into the scratch folder, before the agent starts with `env`."""
        if self.hook:
            shutil.copyfile(HOOKS / self.hook, self._request.scratch / self.hook)

    def poll(self) -> bool:
        """Read what the report file has added, and tell whether there was any."""
        chunk = self._file.read_new()
        self.read_stdout(chunk)
        return bool(chunk)

    def _finish(self, fault: Fault | None = None) -> None:
        """Mark the turn as finished, and keep its reply.

        A person can make one turn hold several replies, and the first may have the verdict.
        """
        if self.reply and self.reply not in self._replies:
            self._replies.append(self.reply)
        super()._finish(fault)

    def _close(self, status: int | None) -> None:
        """Read the rest of the report, and join all the turn's replies into one."""
        self.poll()
        super()._close(status)
        self.reply = "\n\n".join(self._replies) or self.reply


class PiMonitor(TurnMonitor, PiStream):
    """Follows a turn of pi in a pane, by the events that its hook reports."""

    hook = "pi.js"


class ReplyFileMonitor(TurnMonitor):
    """Follows an agent that has no hook: the prompt asks it to write its reply to a file."""

    is_live = False

    def poll(self) -> bool:
        """Tell whether the reply file has grown, and if so finish the turn with all its text."""
        if not self._file.read_new():
            return False
        whole = FileFollower(self._file.path).read_new()
        self._report_message(whole.decode("utf-8-sig", errors="replace").strip())
        self.is_finished = True
        return True
