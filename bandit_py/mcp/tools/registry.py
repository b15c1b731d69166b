"""Lists the tools and their MCP annotations. No tool approves: only a person may."""

from collections.abc import Callable
from typing import Any

from bandit_py.mcp.tools import cards, daemon, inspect, planning
from bandit_py.mcp.tools.common import Result

READS: dict[str, Any] = {"read_only_hint": True, "open_world_hint": False}
ADDS: dict[str, Any] = READS | {"read_only_hint": False, "destructive_hint": False}
REPLACES: dict[str, Any] = ADDS | {"destructive_hint": True}
RUNS_PROGRAMS: dict[str, Any] = ADDS | {"open_world_hint": True}  # Agents, or checks.

_KINDS: list[tuple[dict[str, Any], tuple[Callable[..., Result], ...]]] = [
    (READS, (inspect.status, inspect.board, inspect.card, inspect.config)),
    (ADDS, (daemon.init, cards.task, cards.answer, daemon.stop)),
    (REPLACES, (cards.retry,)),
    (RUNS_PROGRAMS, (daemon.run, daemon.check, cards.chat)),
    (RUNS_PROGRAMS, (planning.plan, planning.spec, planning.principles, planning.context)),
]
TOOLS = {tool.__name__: tool for _, tools in _KINDS for tool in tools}
ANNOTATIONS = {tool.__name__: kind for kind, tools in _KINDS for tool in tools}
