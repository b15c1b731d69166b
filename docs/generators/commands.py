"""The command reference."""

import inspect
from collections import Counter
from collections.abc import Iterator
from typing import Any

import typer

from bandit_py.cli.main import build_app

INTRODUCTION = """\
# Commands

<!-- Written by bin/generate-docs. Change the commands' help and run it again. -->

`factory` finds `.bandit/` from any subfolder, and with no terminal it asks no question. With no
command it shows the board. `--version` prints the version, and `--install-completion` sets up
completion for your shell. `-v`, before the command, turns on the
[debug log](../guides/troubleshooting.md#the-debug-log).

| Exit status | Meaning |
|---|---|
| 0 | Success. |
| 1 | The answer is no, as with a card in review. |
| 2 | Bad usage or input. The cause and the next step are on stderr. |"""


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


def paragraphs() -> Iterator[str]:
    program: Any = typer.main.get_command(build_app())
    panels: dict[str, list[tuple[str, Any]]] = {}
    for name, command in program.commands.items():
        panel = panels.setdefault(command.rich_help_panel or "More", [])
        panel.extend(family(f"factory {name}", command))
    common = common_parameters([command for panel in panels.values() for _, command in panel])
    yield INTRODUCTION
    yield "## Common parameters"
    yield "These mean the same wherever a command names them with no explanation."
    yield "\n".join(f"- `{name}`: {meaning}" for name, meaning in sorted(common.items()))
    for title, panel in panels.items():
        yield f"## {title}"
        for name, command in panel:
            yield from section(name, command, common)


def family(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    """Yield the command and its subcommands, each with its full name, unless it is hidden."""
    if command.hidden:
        return
    yield name, command
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from family(f"{name} {child}", subcommand)


def common_parameters(commands: list[Any]) -> dict[str, str]:
    """Return the most usual help of each parameter that several commands share, by spelling."""
    uses = Counter((spelling(p), p.help) for command in commands for p in shown(command) if p.help)
    common: dict[str, str] = {}
    for (name, meaning), count in uses.most_common():
        if count > 1:
            common.setdefault(name, meaning)
    return common


def section(name: str, command: Any, common: dict[str, str]) -> Iterator[str]:
    arguments = [spelling(p) for p in shown(command) if p.param_type_name == "argument"]
    helps = {spelling(p): p.help for p in shown(command) if p.help}
    own = {key: meaning for key, meaning in helps.items() if common.get(key) != meaning}
    flags = [f"`{key}`" for key in helps if key not in own and key not in arguments]
    yield f"### `{' '.join([name, *arguments])}`"
    yield inspect.cleandoc(command.help or "") + (f" Takes {', '.join(flags)}." if flags else "")
    if own:
        yield "\n".join(f"- `{key}`: {meaning}" for key, meaning in own.items())


def shown(command: Any) -> list[Any]:
    return [parameter for parameter in command.params if not parameter.hidden]


def spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return (value if parameter.required else f"[{value}]") + "..." * (parameter.nargs != 1)
    return ", ".join(parameter.opts + parameter.secondary_opts) + (
        "" if parameter.is_flag else f" {value}"
    )
