"""The command reference."""

import inspect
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
| 2 | Bad usage or input. The cause and the next step are on stderr. |

Scripts can rely on commands, flags, `--json` and [the files](../start/board.md).
The Python modules are private."""


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    program: Any = typer.main.get_command(build_app())
    panels: dict[str, list[str]] = {}
    for name, command in program.commands.items():
        panel = panels.setdefault(command.rich_help_panel or "More", [])
        panel.extend(section(f"factory {name}", command))
    for panel, sections in panels.items():
        yield from (f"## {panel}", *sections)


def section(name: str, command: Any) -> Iterator[str]:
    if command.hidden:
        return
    shown = [parameter for parameter in command.params if not parameter.hidden]
    arguments = [spelling(p) for p in shown if p.param_type_name == "argument"]
    yield f"### `{' '.join([name, *arguments])}`"
    yield inspect.cleandoc(command.help or "")
    if rows := [f"`{spelling(p)}`: {p.help}" for p in shown if p.help]:
        yield "\n".join(f"- {row}" for row in rows)
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from section(f"{name} {child}", subcommand)


def spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return (value if parameter.required else f"[{value}]") + "..." * (parameter.nargs != 1)
    return ", ".join(parameter.opts + parameter.secondary_opts) + (
        "" if parameter.is_flag else f" {value}"
    )
