"""`factory demo`."""

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import pause_stop
from bandit_py.cli.everyday.start import run_daemon
from bandit_py.cli.everyday.watch import run_dashboard
from bandit_py.cli.options import Agent, Model, Transport, given
from bandit_py.cli.output import COLUMN_COLOURS, is_interactive, say, warn
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.waiting_reasons import own_reason
from bandit_py.core.text import count

SCRIPTED = "The agent here is a script, not a model. The daemon, git and the gate are real."
NEXT_STEPS = """On your own repository:

  cd your-project
  factory init
  factory task "fix the flaky login test" --accept "pytest tests/test_login.py passes 3x in a row"
  factory start"""


def demo(agent: Agent = None, model: Model = None, transport: Transport = None) -> None:
    """Run a few cards on a small scratch project. Needs no agent and no key."""
    from bandit_py.actions.inspect.board import read_card
    from bandit_py.actions.maintain.demo.demo_project import make_demo

    flags = given(agent=agent, model=model, transport=transport)
    run = RunOptions.read({"seat": flags}, "The flag")
    scripted = not flags
    factory, cards = make_demo(warn, scripted=scripted, slow=is_interactive())
    say(f"A small project is in {factory.project.root}", bold=True)
    if scripted:
        say(SCRIPTED)
    say()
    for number, planned in enumerate(cards, 1):
        plot = f"  ({planned.plot})" if scripted else ""
        say(f"  #{number}  {planned.title}{plot}")
    say()
    if is_interactive():
        _watch(factory, flags)
    else:
        run_daemon(factory, run, drain=True)
    say()
    results = [read_card(factory, number) for number in range(1, len(cards) + 1)]
    for card in results:
        outcome = _describe_outcome(card)
        say(f"  #{card.id}  {card.column}: {outcome}", COLUMN_COLOURS.get(card.column))
    say(f"\nLook around: cd {factory.project.root} && factory card 2\n\n{NEXT_STEPS}")
    expected = [planned.column if scripted else "done" for planned in cards]
    # In the dashboard a person may steer, or leave early.
    if not is_interactive() and [card.column for card in results] != expected:
        raise typer.Exit(1)


def _watch(factory: Factory, flags: dict[str, object]) -> None:
    """Show the dashboard over a background daemon, and stop the daemon when the user quits."""
    pause_stop.detach(factory, ["start", "--drain", *(f"--{k}={v}" for k, v in flags.items())])
    try:
        note = "" if flags else SCRIPTED
        greeting = f"{note} Enter opens a card, and q ends the demo."
        run_dashboard(factory, greeting=greeting)
    finally:
        pause_stop.stop(factory)


def _describe_outcome(card: Card) -> str:
    """Return why a card waits, or with what evidence and in how many rounds it was done."""
    if why := own_reason(card):
        return why
    if card.column == "done":
        return f"{card.evidence}, in {count(card.rounds, 'round')}"
    return "not finished"
