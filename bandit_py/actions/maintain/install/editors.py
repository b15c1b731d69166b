"""Where each editor keeps its servers, commands and agents, and in what form."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Fields = Mapping[str, object]
PATIENCE_SECONDS = 120  # With the server, on a machine that agents keep busy.
# Codex gives a server no other variables than these and a few of its own choice.
CODEX_VARIABLES = [
    *("FACTORY_ROLE", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "SSH_AUTH_SOCK"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"),
]


@dataclass(frozen=True)
class Editor:
    settings: Sequence[Path]
    section: str
    entry: Fields
    commands: tuple[Path, str]  # A folder, and a file in it, with * for the name.
    command_keys: Sequence[str]
    usage: str
    has_arguments: bool = False  # It fills in $ARGUMENTS.
    agents: tuple[Path, str] | None = None
    agent_fields: Fields = field(default_factory=dict)
    read_only_fields: Fields = field(default_factory=dict)


def _claude(root: Path | None, argv: list[str]) -> Editor:
    folder = root / ".claude" if root else _place("CLAUDE_CONFIG_DIR", ".claude")
    return Editor(
        [root / ".mcp.json" if root else _place("CLAUDE_CONFIG_DIR", "") / ".claude.json"],
        "mcpServers",
        {"type": "stdio", **_launch(argv)},
        (folder / "commands", "factory/*.md"),
        ("description", "argument-hint", "disable-model-invocation"),
        "Start Claude Code anew, allow the server if it asks, and type /factory:task",
        has_arguments=True,
        agents=(folder / "agents", "factory-*.md"),
        read_only_fields={"tools": "Read, Grep, Glob, WebFetch, WebSearch"},
    )


def _codex(root: Path | None, argv: list[str]) -> Editor:
    folder = root / ".codex" if root else _place("CODEX_HOME", ".codex")
    return Editor(
        [folder / "config.toml"],
        "mcp_servers",
        {**_launch(argv), "startup_timeout_sec": PATIENCE_SECONDS, "env_vars": CODEX_VARIABLES},
        ((root or Path.home()) / ".agents/skills", "factory-*/SKILL.md"),
        ("name", "description"),
        "Start Codex anew, trust the project if it asks, and type $factory-task",
        agents=(folder / "agents", "factory-*.toml"),
        read_only_fields={"sandbox_mode": "read-only"},
    )


def _opencode(root: Path | None, argv: list[str]) -> Editor:
    folder = root / ".opencode" if root else _place("XDG_CONFIG_HOME", ".config") / "opencode"
    commented = (root or folder) / "opencode.jsonc"
    files = [path for path in (commented, commented.with_suffix(".json")) if path.exists()]
    return Editor(
        files or [commented.with_suffix(".json")],
        "mcp",
        {"type": "local", "command": argv, "timeout": PATIENCE_SECONDS * 1000},
        (folder / "commands", "factory-*.md"),
        ("description",),
        "Start opencode anew, and type /factory-task",
        has_arguments=True,
        agents=(folder / "agents", "factory-*.md"),
        agent_fields={"mode": "subagent"},
        read_only_fields={"permission": {"edit": "deny"}},
    )


def _cursor(root: Path | None, argv: list[str]) -> Editor:
    folder = (root or Path.home()) / ".cursor"
    return Editor(
        [folder / "mcp.json"],
        "mcpServers",
        {"type": "stdio", **_launch([*argv, "${workspaceFolder}"] if root else argv)},
        (folder / "skills", "factory-*/SKILL.md"),
        ("name", "description", "disable-model-invocation"),
        "Switch the server on in Cursor's settings, and type /factory-task",
        agents=(folder / "agents", "factory-*.md"),
        read_only_fields={"readonly": True},
    )


def _windsurf(root: Path | None, argv: list[str]) -> Editor:
    """It has servers only for the user. As Devin Desktop it keeps them in a second place."""
    folder, later = (
        Path.home() / ".codeium/windsurf",
        _place("XDG_CONFIG_HOME", ".config") / "devin",
    )
    return Editor(
        [place / "mcp_config.json" for place in (folder, *([later] if later.is_dir() else []))],
        "mcpServers",
        _launch(argv),
        (folder / "global_workflows", "factory-*.md"),
        ("description",),
        "Refresh Windsurf's MCP servers, and type /factory-task",
    )


EDITORS: dict[str, Callable[[Path | None, list[str]], Editor]] = {
    "claude": _claude,
    "codex": _codex,
    "opencode": _opencode,
    "cursor": _cursor,
    "windsurf": _windsurf,
}
USER_ONLY = ("windsurf",)


def _launch(argv: list[str]) -> Fields:
    return {"command": argv[0], "args": argv[1:]}


def _place(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)
