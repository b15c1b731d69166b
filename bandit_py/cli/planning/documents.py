"""The commands that write a project's own documents."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.planning.interaction import PipelineProgress
from bandit_py.cli.options import Agent, AsJson, Model, here
from bandit_py.cli.output import say, say_json, warn
from bandit_py.cli.planning.interaction import (
    Approve,
    Ask,
    Change,
    Size,
    Yes,
    read_options,
    read_word,
    say_progress,
)

OUTCOMES = {
    "written": "written",
    "confirmed": "its sources have changed, and it still holds",
    "current": "up to date",
    "hand-written": "has hand-written text, and is left alone. To fold that in: --adopt",
    "link": "is a link, and is left alone",
}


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

    options = read_options(agent, model, yes, size, read_word(approve, ask, change), as_json)
    if status or idea == ["status"]:
        progress = spec_principles.spec_status(here())
    else:
        factory = spec_principles.open_or_found(Path.cwd(), warn)
        progress = spec_principles.spec(factory, " ".join(idea or ()), options, step, Path.cwd())
    is_whole = all(document.approved for document in progress.documents)
    command = ["spec", "--step", step] if step else ["spec"]
    _conclude(progress, as_json, command, f"Next: factory {'run' if is_whole else 'spec'}")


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

    options = read_options(agent, model, yes, None, read_word(approve, ask, change), as_json)
    progress = spec_principles.principles(here(), " ".join(notes or ()), options, Path.cwd())
    _conclude(
        progress, as_json, ["principles"], "In force, and yours to edit: .bandit/principles.md"
    )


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

    results = update_context(here(), only or (), adopt, read_options(agent, model))
    if as_json:
        say_json(list(results))
        return
    for kept in results:
        say(f"{kept.path}: {OUTCOMES[kept.outcome]}")


def _conclude(progress: PipelineProgress, as_json: bool, command: list[str], ending: str) -> None:
    if as_json:
        say_json(progress)
    else:
        say_progress(progress, *command)
        if not progress.waiting and progress.answer is None:
            say(ending)
    raise typer.Exit(bool(progress.waiting))
