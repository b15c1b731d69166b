"""One turn through the real harness. As a program, it takes and prints JSON."""

import dataclasses
import json
import os
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from bandit_py.core.config.settings import Settings
from bandit_py.harness.connect import connect
from bandit_py.harness.profiles import load_profiles
from bandit_py.harness.protocol import Message, ToolCalled, TurnRequest
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.process.watchdog import Watchdog
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.workspace import Workspace


@dataclasses.dataclass(frozen=True)
class PulsedRequest(TurnRequest):
    """Its limits count the ticks at which `pulse()` is true, a second each, and no real time.

    So a test of a short limit is not failed by a slow start.
    """

    pulse: Callable[[], object] = bool

    def watchdog(self):
        request = self

        class Pulsed(Watchdog):
            beats = 0

            def check(self, seconds, is_waiting=False):
                self.beats += bool(request.pulse())
                return super().check(self.beats, is_waiting)

        return Pulsed(self.workspace, self.cancel_token.id, self.turn_seconds, self.stall_seconds)


def run_turn(profile, workspace, sink=lambda update: None, **changes):
    with tempfile.TemporaryDirectory() as scratch:
        request = (PulsedRequest if "pulse" in changes else TurnRequest)(
            prompt="Do it.",
            workspace=workspace,
            scratch=Path(scratch),
            may_edit=True,
            model=None,
            env={"PATH": os.defpath},
            cancel_token=CancelToken(uuid.uuid4().hex),
            turn_seconds=120,
            stall_seconds=120,
        )
        return connect(profile, workspace.parent).run(dataclasses.replace(request, **changes), sink)


def confined(tree):
    """`tree` stands for a workspace of the repository in the current folder."""
    workspace = Workspace(Git(Path.cwd()), tree.parent)
    sandbox = choose_sandbox(workspace.project, Settings(sandbox="on"))
    workspace.scratch.mkdir(exist_ok=True)
    return {
        "scratch": workspace.scratch,
        "folders": sandbox.writable_folders(workspace),
        "confine": lambda command, state: sandbox.wrap(command, workspace, state=state),
    }


class Inbox(SimpleQueue):
    """Makes the file `taken` once the harness has a message, so that a tool can wait for that."""

    def get(self, block=True):
        message = super().get(block)
        self.taken.touch()
        return message

    def get_nowait(self):
        return self.get(block=False)


def main(agent, workspace):
    profile = load_profiles(Path(workspace, "no-profiles"))[agent]
    updates = []
    request = json.load(sys.stdin)
    if request.pop("sandbox", False):
        request |= confined(Path(workspace))
    inbox = Inbox()
    inbox.taken = Path(workspace).with_name("taken")
    unsent = [request.pop("at_first_tool")] if "at_first_tool" in request else []

    def sink(update):
        updates.append(update)
        if unsent and isinstance(update, ToolCalled):
            inbox.put(Message(1, unsent.pop()))

    result = run_turn(profile, Path(workspace), sink, env=os.environ, inbox=inbox, **request)
    report = vars(result) | {"updates": [{type(u).__name__: u} for u in updates]}
    json.dump(report, sys.stdout, default=vars)


if __name__ == "__main__":
    main(*sys.argv[1:])
