"""`factory ask` and `factory review`."""

from typing import TYPE_CHECKING, Annotated

import typer

from bandit_py.cli.options import Agent, AsJson, Model, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.cli.planning.interaction import (
    read_options,
)

if TYPE_CHECKING:
    from bandit_py.actions.planning.ask_review import Review


def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help="Quotes are optional.")],
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Have a question about the project answered from its code. It changes nothing."""
    from bandit_py.actions.planning import ask_review

    answer = ask_review.ask(open_current_factory(), " ".join(question), read_options(agent, model))
    say_answer(answer, as_json)


def review(
    span: Annotated[
        str | None,
        typer.Argument(metavar="RANGE", help="As in main..HEAD. By default your latest work."),
    ] = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Have two reviewers read a change. Exits 1 unless both pass it."""
    from bandit_py.actions.planning import ask_review

    result = ask_review.review(open_current_factory(), span, read_options(agent, model))
    say_review(result, as_json)


def say_review(result: "Review", as_json: bool) -> None:
    """Print each reviewer's verdict and reasons, and exit with 1 unless both passed the change."""
    if as_json:
        say_json(result)
    else:
        for number, opinion in enumerate(result.opinions, 1):
            say(f"Reviewer {number}: {opinion.verdict}", bold=True)
            say(f"{opinion.text}\n")
    if not result.passes:
        raise typer.Exit(1)


def say_answer(answer: str, as_json: bool) -> None:
    """Print the answer to a question, as text or as JSON."""
    if as_json:
        say_json({"answer": answer})
    else:
        say(answer)
