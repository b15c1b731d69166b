"""`factory context`."""

from typing import Annotated

import typer

from bandit_py.cli.options import Agent, AsJson, Model, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.cli.planning.interaction import (
    read_options,
)

OUTCOMES = {
    "written": "written",
    "confirmed": "its sources have changed, and it still holds",
    "current": "up to date",
    "hand-written": "has hand-written text, and is left alone. To fold that in: --adopt",
    "link": "is a link, and is left alone",
}


def context(
    only: Annotated[
        list[str] | None,
        typer.Argument(metavar="DOCUMENT", help="Just these, such as agents or architecture."),
    ] = None,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Fold hand-written files in, and take them over.")
    ] = False,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Write AGENTS.md, CLAUDE.md and docs/agents/ from the code, or update what has drifted."""
    from bandit_py.actions.planning.context import update_context

    results = update_context(open_current_factory(), only or (), adopt, read_options(agent, model))
    if as_json:
        say_json(list(results))
        return
    for result in results:
        say(f"{result.path}: {OUTCOMES[result.outcome]}")
