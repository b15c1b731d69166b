"""Which tools a turn gets."""

from collections.abc import Mapping

from bandit_py.harness.api.tools.files import Edit, Glob, Grep, Read, Write
from bandit_py.harness.api.tools.shell import Bash
from bandit_py.harness.api.tools.tool import Tool, ToolContext, Tools
from bandit_py.harness.api.tools.web import SEARCH_KEY, WebFetch, WebSearch
from bandit_py.harness.protocol import TurnRequest


class Delegate(Tool):
    """Have a sub-agent look into one question and report back, which spares your own context.
    It can read and search but not change anything, and knows only what you tell it."""

    task: str

    def run(self, context: ToolContext) -> str:
        """Run a sub-agent on the task, and return its report."""
        return context.delegate(self.task)


def reading_tools(request: TurnRequest, env: Mapping[str, str]) -> Tools:
    """Return the tools that change nothing, by name. Web tools come only where allowed."""
    tools: dict[str, type[Tool]] = {"read": Read, "glob": Glob, "grep": Grep}
    if request.web != "none":
        tools["web_fetch"] = WebFetch
        if env.get(SEARCH_KEY, "").strip():
            tools["web_search"] = WebSearch
    return tools


def all_tools(request: TurnRequest, env: Mapping[str, str]) -> Tools:
    """Return every tool that the turn's main agent may use, by name."""
    changing: Tools = {"write": Write, "edit": Edit, "bash": Bash} if request.may_edit else {}
    return {**reading_tools(request, env), **changing, "delegate": Delegate}
