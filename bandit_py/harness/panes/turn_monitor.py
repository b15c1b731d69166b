"""How a turn in a pane is followed: by the files that the agent writes, never by its screen."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.harness.panes.file_follower import Follower
from bandit_py.harness.protocol import Sink, TurnRequest
from bandit_py.harness.streams.json_lines import EventStream
from bandit_py.harness.streams.pi import PiStream

HOOKS = Path(__file__).with_name("hooks")
REPLY_REQUEST = """

When you have finished, as your very last action, write your whole reply into this file: {path}
Nobody reads the screen, and the turn ends as soon as that file is there."""


def report_file(request: TurnRequest) -> Path:
    return request.scratch / f"report-{request.cancel_token.token}"


class TurnMonitor(EventStream):
    """Follows the file $FACTORY_REPORT, to which a hook adds one JSON object a line."""

    hook: str | None = None  # The file in hooks/ that the profile's command loads.
    is_live = True  # It tells of the turn's start and progress, and not only of its end.

    def __init__(self, sink: Sink, mark: Redact, request: TurnRequest) -> None:
        super().__init__(sink, mark)
        self._request = request
        self._file = Follower(report_file(request))
        self._replies: list[str] = []

    def prepare(self, env: Mapping[str, str]) -> None:
        """Before the agent starts with `env`."""
        if self.hook:
            shutil.copyfile(HOOKS / self.hook, self._request.scratch / self.hook)

    def poll(self) -> bool:
        """Whether there was any news."""
        chunk = self._file.more()
        self.read_stdout(chunk)
        return bool(chunk)

    def _finish(self, fault: Fault | None = None) -> None:
        """A person can make one turn hold several answers, and the first may have the verdict."""
        if self.reply and self.reply not in self._replies:
            self._replies.append(self.reply)
        super()._finish(fault)

    def _close(self, status: int | None) -> None:
        self.poll()
        super()._close(status)
        self.reply = "\n\n".join(self._replies) or self.reply


class PiMonitor(TurnMonitor, PiStream):
    hook = "pi.js"


class ReplyFile(TurnMonitor):
    """For an agent with no hook: the prompt asks it to write its reply there."""

    is_live = False

    def poll(self) -> bool:
        if is_new := bool(self._file.more()):
            whole = Follower(self._file.path).more()
            self._say(whole.decode("utf-8-sig", errors="replace").strip())
            self.is_finished = True
        return is_new
