"""`factory spec` and `factory principles`."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.planning.interaction import PipelineProgress
from bandit_py.cli.options import Agent, AsJson, Model, open_current_factory
from bandit_py.cli.output import say, say_json, warn
from bandit_py.cli.planning.interaction import (
    Approve,
    Ask,
    Change,
    Size,
    Yes,
    read_decision,
    read_options,
    say_progress,
)


def spec(
    idea: Annotated[
        list[str] | None,
        typer.Argument(metavar="IDEA", help="What to build: words or a file."),
    ] = None,
    step: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="description, stories, schema or phases; else the next."),
    ] = None,
    status: Annotated[bool, typer.Option("--status", help="Only show where it stands.")] = False,
    size: Size = None,
    yes: Yes = False,
    approve: Approve = False,
    ask: Ask = None,
    change: Change = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Lead a new project from an idea to phases, by interview, one step each run."""
    from bandit_py.actions.planning import spec_principles

    options = read_options(agent, model, yes, size, read_decision(approve, ask, change), as_json)
    if status or idea == ["status"]:
        progress = spec_principles.spec_status(open_current_factory())
    else:
        factory = spec_principles.open_or_create(Path.cwd(), warn)
        progress = spec_principles.spec(factory, " ".join(idea or ()), options, step, Path.cwd())
    all_approved = all(document.approved for document in progress.documents)
    command = ["spec", "--step", step] if step else ["spec"]
    _say_result(progress, as_json, command, f"Next: factory {'run' if all_approved else 'spec'}")


def principles(
    notes: Annotated[
        list[str] | None, typer.Argument(metavar="NOTES", help="Rough notes: words or a file.")
    ] = None,
    yes: Yes = False,
    approve: Approve = False,
    ask: Ask = None,
    change: Change = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Turn notes into the project's standards, which actor, critic and grader all get."""
    from bandit_py.actions.planning import spec_principles

    options = read_options(agent, model, yes, None, read_decision(approve, ask, change), as_json)
    progress = spec_principles.principles(
        open_current_factory(), " ".join(notes or ()), options, Path.cwd()
    )
    _say_result(
        progress, as_json, ["principles"], "In force, and yours to edit: .bandit/principles.md"
    )


def _say_result(progress: PipelineProgress, as_json: bool, command: list[str], ending: str) -> None:
    """Print the progress, then `ending` if nothing is left. Exit with 1 if the user is needed."""
    if as_json:
        say_json(progress)
    else:
        say_progress(progress, *command)
        if not progress.waiting and progress.answer is None:
            say(ending)
    if progress.waiting:
        raise typer.Exit(1)
