"""The argument types and helpers that several tools share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from bandit_py.actions.factory import Factory, open_factory
from bandit_py.core.describe.receipt import gate_lines
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import clip, without_colour

MAX_QUOTE_CHARACTERS = 4_000
MAX_RED_RUNS = 5

Result = dict[str, Any]
CardId = Annotated[int, Field(strict=True, description="The card's number.")]
Accept = Annotated[
    list[str] | None, Field(description="Criteria in prose, for the actor and the grader.")
]
Checks = Annotated[
    list[str] | None,
    Field(
        description="Shell commands that must exit 0, run at the top of the repository, with no "
        "Markdown around them. The best fail until the work is done."
    ),
]
Allow = Annotated[
    list[str] | None,
    Field(description="Globs of guarded files (tests, their settings) that the work may change."),
]

WARNINGS: list[str] = []  # Of this process's one call. They are added to its reply.


def open_current_factory() -> Factory:
    """Open the factory of the current folder. Its warnings go into the call's reply."""
    return open_factory(Path.cwd(), WARNINGS.append)


def without_none(**values: object) -> dict[str, object]:
    """Return the keyword arguments that are not None."""
    return {name: value for name, value in values.items() if value is not None}


def gate_view(result: GateResult, read: Callable[[str], str]) -> Result:
    """Return a gate run's summary, and the output of its first failed checks.

    `read` gives a stored output by its name. A hidden check's output is left out, since a model
    could pass it on to the actor.
    """
    shown = (run for run in result.runs if run.owner != "hidden" and "base" not in run.side)
    red = [run for run in shown if not run.green][:MAX_RED_RUNS]
    return {
        "summary": gate_lines(result),
        "red": [
            {"command": run.command or run.name, "output": excerpt(read(run.output))} for run in red
        ],
    }


def excerpt(text: str) -> str:
    """Return `text` without colour codes, and cut to a length that suits a reply."""
    return clip(without_colour(text).strip(), MAX_QUOTE_CHARACTERS)
