"""`factory plan` and `factory run`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.interaction import PipelineProgress
from bandit_py.cli.everyday.start import NOT_ALL_DONE, Workers, run_daemon
from bandit_py.cli.options import Agent, AsJson, Model, given, open_current_factory
from bandit_py.cli.output import say, say_json, warn
from bandit_py.cli.planning.ask_review import say_answer, say_review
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
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.errors import FactoryError

if TYPE_CHECKING:
    from bandit_py.actions.planning.ask_review import Review

Request = Annotated[
    list[str] | None,
    typer.Argument(metavar="REQUEST", help="Words, a file, or a planned feature's name."),
]
Document = Annotated[
    str | None,
    typer.Option(metavar="spec|plan|phases", help="For --approve, --ask or --change: which one."),
]
OneCard = Annotated[
    bool | None,
    typer.Option("--one-card/--full-plan", help="Make one card, or a spec and a plan first."),
]


def plan_request(
    request: Request = None,
    size: Size = None,
    one_card: OneCard = None,
    yes: Yes = False,
    approve: Approve = False,
    ask: Ask = None,
    change: Change = None,
    document: Document = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Turn a request into a spec, a plan and cards. With none: list the features."""
    from bandit_py.actions.planning.plan import list_features, plan

    decision = read_decision(approve, ask, change, document)
    factory = open_current_factory()
    if request is None and decision:
        raise FactoryError(f"Name the feature, as in: factory plan NAME --{decision.kind}")
    if request is None:
        _say_features(list_features(factory), as_json)
        return
    options = read_options(agent, model, yes, size, decision, as_json)
    options = replace(options, one_card=one_card)
    result = plan(factory, " ".join(request), options, Path.cwd())
    cards = _say_result(factory, result, "plan", as_json)
    if cards and not as_json:
        say("Planning wrote no code and committed nothing. Next: factory start")


def run_request(
    request: Request = None,
    size: Size = None,
    one_card: OneCard = None,
    yes: Yes = False,
    approve: Approve = False,
    ask: Ask = None,
    change: Change = None,
    document: Document = None,
    agent: Agent = None,
    model: Model = None,
    workers: Workers = None,
) -> None:
    """Plan a request and do its cards. With none: the phases that `factory spec` wrote."""
    from bandit_py.actions.everyday.init_repository import make_first_commit
    from bandit_py.actions.inspect.wait import wait_for
    from bandit_py.actions.planning import spec_principles
    from bandit_py.actions.planning.plan import plan
    from bandit_py.actions.steer.pause_stop import is_running

    decision = read_decision(approve, ask, change, document)
    options = read_options(agent, model, yes, size, decision)
    options = replace(options, one_card=one_card, keeps_small=True)
    flags = RunOptions.read(given(seat=options.seat, workers=workers), "The flag")
    if request is None and decision:
        raise FactoryError(
            f"Name the feature, or for a new project: factory spec --{decision.kind}"
        )
    if request is None:
        factory = open_current_factory()
        cards = _say_result(factory, spec_principles.spec_cards(factory, yes), "run")
    else:
        factory = spec_principles.open_or_create(Path.cwd(), warn)
        make_first_commit(factory)
        result = plan(factory, " ".join(request), options, Path.cwd())
        cards = _say_result(factory, result, "run")
    if not cards:
        return
    if is_running(factory):
        say("The running daemon will do these cards. Ctrl+C stops only the waiting.")
        is_done = all(card.column == "done" for card in wait_for(factory, list(cards), None))
    else:
        run = RunOptions(seat=flags.seat, workers=flags.workers, only=cards)
        is_done = run_daemon(factory, run, drain=True)
    if not is_done:
        warn(NOT_ALL_DONE)
        raise typer.Exit(1)


def _say_result(
    factory: Factory, result: "PipelineProgress | Review | str", command: str, as_json: bool = False
) -> tuple[int, ...]:
    """Print the plan, review or answer that a request led to, and return the cards to do.

    Exits with 1 if a plan needs the user, or a review fails.
    """
    if isinstance(result, PipelineProgress):
        _say_progress_and_cards(factory, result, command, as_json)
        return result.cards
    if isinstance(result, str):
        say_answer(result, as_json)
    else:
        say_review(result, as_json)
    return ()


def _say_progress_and_cards(
    factory: Factory, progress: PipelineProgress, command: str, as_json: bool = False
) -> None:
    """Print a feature's planning progress and its cards, and exit with 1 if the user is needed."""
    if as_json:
        say_json(progress)
    else:
        say_progress(progress, command, Path(progress.folder).name)
        for number in progress.cards:
            say(f"Card {number}: {factory.store.state.card(number).spec.title}")
    if progress.waiting:
        raise typer.Exit(1)


def _say_features(features: list[PipelineProgress], as_json: bool) -> None:
    """Print each planned feature, with the status of its documents."""
    if as_json:
        say_json(features)
        return
    for feature in features:
        say(Path(feature.folder).name, bold=True)
        say_progress(feature)
    say('Plan a feature: factory plan "WHAT YOU WANT". Go on with one: factory plan NAME')
