"""Where each editor keeps its servers, commands and agents, and in what form."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Fields = Mapping[str, object]
SERVER_TIMEOUT_SECONDS = 120  # With the server, on a machine that agents keep busy.
# Codex gives a server no other variables than these and a few of its own choice.
CODEX_VARIABLES = [
    "FACTORY_ROLE",
    "CODEX_HOME",
    "CLAUDE_CONFIG_DIR",
    "SSH_AUTH_SOCK",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "CODEX_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
]


@dataclass(frozen=True)
class Editor:
    """Where one editor's files go, and what they must hold."""

    settings: Sequence[Path]  # The files that list its MCP servers.
    section: str  # The key of that list.
    entry: Fields  # The factory's entry in it.
    commands: tuple[Path, str]  # A folder, and a file in it, with * for the name.
    command_keys: Sequence[str]  # The front matter that it understands in a command.
    usage: str  # What to tell the user after the install.
    has_arguments: bool = False  # It fills in $ARGUMENTS.
    agents: tuple[Path, str] | None = None
    agent_fields: Fields = field(default_factory=dict)
    read_only_fields: Fields = field(default_factory=dict)


def _claude(root: Path | None, argv: list[str]) -> Editor:
    """Describe Claude Code's files for the project `root`, or for the user if that is None."""
    folder = root / ".claude" if root else _config_folder("CLAUDE_CONFIG_DIR", ".claude")
    return Editor(
        [root / ".mcp.json" if root else _config_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"],
        "mcpServers",
        {"type": "stdio", **_launch_fields(argv)},
        (folder / "commands", "factory/*.md"),
        ("description", "argument-hint", "disable-model-invocation"),
        "Start Claude Code anew, allow the server if it asks, and type /factory:task",
        has_arguments=True,
        agents=(folder / "agents", "factory-*.md"),
        read_only_fields={"tools": "Read, Grep, Glob, WebFetch, WebSearch"},
    )


def _codex(root: Path | None, argv: list[str]) -> Editor:
    """Describe Codex's files for the project `root`, or for the user if that is None."""
    folder = root / ".codex" if root else _config_folder("CODEX_HOME", ".codex")
    return Editor(
        [folder / "config.toml"],
        "mcp_servers",
        {
            **_launch_fields(argv),
            "startup_timeout_sec": SERVER_TIMEOUT_SECONDS,
            "env_vars": CODEX_VARIABLES,
        },
        ((root or Path.home()) / ".agents/skills", "factory-*/SKILL.md"),
        ("name", "description"),
        "Start Codex anew, trust the project if it asks, and type $factory-task",
        agents=(folder / "agents", "factory-*.toml"),
        read_only_fields={"sandbox_mode": "read-only"},
    )


def _opencode(root: Path | None, argv: list[str]) -> Editor:
    """Describe opencode's files for the project `root`, or for the user if that is None."""
    folder = (
        root / ".opencode" if root else _config_folder("XDG_CONFIG_HOME", ".config") / "opencode"
    )
    commented = (root or folder) / "opencode.jsonc"
    files = [path for path in (commented, commented.with_suffix(".json")) if path.exists()]
    return Editor(
        files or [commented.with_suffix(".json")],
        "mcp",
        {"type": "local", "command": argv, "timeout": SERVER_TIMEOUT_SECONDS * 1000},
        (folder / "commands", "factory-*.md"),
        ("description",),
        "Start opencode anew, and type /factory-task",
        has_arguments=True,
        agents=(folder / "agents", "factory-*.md"),
        agent_fields={"mode": "subagent"},
        read_only_fields={"permission": {"edit": "deny"}},
    )


def _cursor(root: Path | None, argv: list[str]) -> Editor:
    """Describe Cursor's files for the project `root`, or for the user if that is None."""
    folder = (root or Path.home()) / ".cursor"
    return Editor(
        [folder / "mcp.json"],
        "mcpServers",
        {"type": "stdio", **_launch_fields([*argv, "${workspaceFolder}"] if root else argv)},
        (folder / "skills", "factory-*/SKILL.md"),
        ("name", "description", "disable-model-invocation"),
        "Switch the server on in Cursor's settings, and type /factory-task",
        agents=(folder / "agents", "factory-*.md"),
        read_only_fields={"readonly": True},
    )


def _windsurf(root: Path | None, argv: list[str]) -> Editor:
    """Describe Windsurf's files, which are always the user's and never a project's.

    Under the name Devin Desktop, it keeps its servers in a second place.
    """
    folder = Path.home() / ".codeium/windsurf"
    settings = [folder / "mcp_config.json"]
    devin = _config_folder("XDG_CONFIG_HOME", ".config") / "devin"
    if devin.is_dir():
        settings.append(devin / "mcp_config.json")
    return Editor(
        settings,
        "mcpServers",
        _launch_fields(argv),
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


def _launch_fields(argv: list[str]) -> Fields:
    """Return a command line as the `command` and `args` of a server's entry."""
    return {"command": argv[0], "args": argv[1:]}


def _config_folder(variable: str, in_home: str) -> Path:
    """Return the folder that an environment variable names, or else `in_home` under home."""
    return Path(os.environ.get(variable) or Path.home() / in_home)
