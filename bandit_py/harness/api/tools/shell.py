"""The built-in agent's shell tool."""

import shutil

from pydantic import Field

from bandit_py.harness.api.tools.tool import Tool, ToolContext
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.process.runner import Command
from bandit_py.system.workspace.environment import without_keys

DEFAULT_SECONDS = 300
MAX_SECONDS = 1800


class Bash(Tool):
    """Run a command at the top of the workspace, with no input. Each call gets a new shell, and
    whatever it leaves running is ended, so start a server and use it in one call."""

    command: str
    timeout_seconds: float = Field(default=DEFAULT_SECONDS, description=f"At most {MAX_SECONDS}")

    def run(self, context: ToolContext) -> str:
        """Run the command in the sandbox, without keys, and return its output and exit status."""
        env = {
            name: value
            for name, value in without_keys(context.env).items()
            if name not in context.key_names
        }
        # Not from the turn's PATH, which has folders of the workspace in it.
        shell = shutil.which("bash") or "/bin/sh"
        command = Command([shell, "-c", self.command], context.request.workspace, env)
        seconds = min(self.timeout_seconds, MAX_SECONDS)
        output = BoundedOutput()
        status = context.waiter.run_command(
            context.request.confine(command, context.state), seconds, output
        )
        ending = f"Ended after {seconds:g} seconds" if status is None else f"Exit status {status}"
        return f"{output.text()}\n[{ending}]".lstrip("\n")
