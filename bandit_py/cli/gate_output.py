"""Prints a gate's result, and quoted output."""

import textwrap
from collections.abc import Callable, Iterable

from bandit_py.cli.output import say
from bandit_py.core.describe.findings import Finding
from bandit_py.core.describe.receipt import check_lines
from bandit_py.core.describe.sides import SIDES
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import clip, without_colour

QUOTE_CHARACTERS = 1_200

INDENT = " " * 17


def say_gate(
    read: Callable[[str], str], result: GateResult, full: bool, indent: str = INDENT
) -> None:
    """Print a gate's result and its checks' output, which `read` fetches by blob id.

    Without `full`, output is shortened, and that of hidden checks and of the base is left out.
    """
    for line in check_lines(result)[1:]:
        say(indent + line)
    for run in result.runs:
        output = without_colour(read(run.output)).strip()
        is_private = run.owner == "hidden" and not full
        if output and not is_private and (full or "base" not in run.side):
            how = f"{SIDES[run.side]}, {run.summary}, {run.seconds:.1f} s"
            say(f"{indent}$ {run.command or run.name}  ({how})")
            shown = output if full or not run.green else "\n".join(output.split("\n")[-3:])
            say_quote(shown, full, indent)


def say_findings(findings: Iterable[Finding], indent: str = INDENT) -> None:
    """Print each finding on a line, in yellow if it is a warning."""
    for each in findings:
        say(indent + each.line, "yellow" if each.is_warning else None)


def say_quote(text: str, full: bool, indent: str = INDENT) -> None:
    """Print a text indented behind a vertical bar, shortened unless `full` is set."""
    if text := text.strip():
        shown = text if full else clip(text, QUOTE_CHARACTERS)
        say(textwrap.indent(shown, f"{indent}│ ", lambda line: True))
