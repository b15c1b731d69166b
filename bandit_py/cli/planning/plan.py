"""The commands that turn a request into an answer, a review or cards."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.planning.interaction import PipelineProgress
from bandit_py.cli.everyday.start import NOT_ALL_DONE, Workers, run_daemon
from bandit_py.cli.options import Agent, AsJson, Model, given, here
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
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.errors import FactoryError

if TYPE_CHECKING:
    from bandit_py.actions.planning.ask_review import Review

Request = Annotated[
    list[str] | None,
    typer.Argument(metavar="REQUEST", help="Words, a file, or a planned feature's name."),
]
Which = Annotated[
    str | None,
    typer.Option(metavar="spec|plan|phases", help="For --approve, --ask or --change: which one."),
]


def plan(
    request: Request = None,
    size: Size = None,
    yes: Yes = False,
    approve: Approve = False,
    ask: Ask = None,
    change: Change = None,
    document: Which = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Turn a request into a spec, a plan and cards. With none: list the features."""
    from bandit_py.actions.planning import plan as features

    word, factory = read_word(approve, ask, change, document), here()
    if request is None and word:
        raise FactoryError(f"Name the feature, as in: factory plan NAME --{word.kind}")
    if request is None:
        _list(features.list_features(factory), as_json)
        return
    options = read_options(agent, model, yes, size, word, as_json)
    result = features.plan(factory, " ".join(request), options, Path.cwd())
    if _conclude(factory, result, "plan", as_json) and not as_json:
        say("Planning wrote no code and committed nothing. Next: factory start")


def run(
    request: Request = None,
    size: Size = None,
    yes: Yes = False,
    approve: Approve = False,
    ask: Ask = None,
    change: Change = None,
    document: Which = None,
    agent: Agent = None,
    model: Model = None,
    workers: Workers = None,
) -> None:
    """Plan a request and do its cards. With none: the phases that `factory spec` wrote."""
    from bandit_py.actions.everyday.init_repository import make_first_commit
    from bandit_py.actions.inspect.board import wait_for
    from bandit_py.actions.planning import plan as features
    from bandit_py.actions.planning import spec_principles
    from bandit_py.actions.steer.pause_stop import is_running

    word = read_word(approve, ask, change, document)
    options = read_options(agent, model, yes, size, word)
    flags = RunOptions.read(given(seat=options.seat, workers=workers), "The flag")
    if request is None and word:
        raise FactoryError(f"Name the feature, or for a new project: factory spec --{word.kind}")
    factory = here() if request is None else spec_principles.open_or_found(Path.cwd(), warn)
    if request is None:
        cards = _conclude(factory, spec_principles.spec_cards(factory, yes), "run")
    else:
        make_first_commit(factory)
        cards = _conclude(
            factory, features.plan(factory, " ".join(request), options, Path.cwd()), "run"
        )
    if not cards:
        return
    if is_running(factory):
        say("The daemon that runs takes them. Ctrl+C stops only the waiting.")
        is_done = all(card.column == "done" for card in wait_for(factory, list(cards), None))
    else:
        is_done = run_daemon(factory, flags.model_copy(update={"only": cards}), drain=True)
    if not is_done:
        warn(NOT_ALL_DONE)
        raise typer.Exit(1)


def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help="Quotes are optional.")],
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Have a question about the project answered from its code. It changes nothing."""
    from bandit_py.actions.planning import ask_review

    answer = ask_review.ask(factory := here(), " ".join(question), read_options(agent, model))
    _conclude(factory, answer, "ask", as_json)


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

    result = ask_review.review(factory := here(), span, read_options(agent, model))
    _conclude(factory, result, "review", as_json)


def _conclude(
    factory: Factory, result: "PipelineProgress | Review | str", command: str, as_json: bool = False
) -> tuple[int, ...]:
    """The cards that there are to do. Exits 1 if a person is needed."""
    if isinstance(result, str):
        say_json({"answer": result}) if as_json else say(result)
        return ()
    if as_json:
        say_json(result)
    elif isinstance(result, PipelineProgress):
        say_progress(result, command, Path(result.folder).name)
        for number in result.cards:
            say(f"Card {number}: {factory.store.state.card(number).spec.title}")
    else:
        for number, opinion in enumerate(result.opinions, 1):
            say(f"Reviewer {number}: {opinion.verdict}", bold=True)
            say(f"{opinion.text}\n")
    if result.waiting if isinstance(result, PipelineProgress) else not result.passes:
        raise typer.Exit(1)
    return result.cards if isinstance(result, PipelineProgress) else ()


def _list(features: list[PipelineProgress], as_json: bool) -> None:
    if as_json:
        say_json(features)
        return
    for feature in features:
        say(Path(feature.folder).name, bold=True)
        say_progress(feature)
    say('Plan a feature: factory plan "WHAT YOU WANT". Go on with one: factory plan NAME')
