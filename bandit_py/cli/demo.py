"""`factory demo`."""

import typer

from bandit_py.cli.common import Agent, Model, given
from bandit_py.cli.output import COLUMN_COLOURS, say, warn
from bandit_py.cli.running import run_daemon
from bandit_py.core.settings import RunOptions
from bandit_py.core.story import reason
from bandit_py.core.text import count

NEXT_STEPS = """On your own repository:

  cd your-project
  factory init
  factory task "fix the flaky login test" --accept "pytest tests/test_login.py passes 3x in a row"
  factory start"""


def demo(agent: Agent = None, model: Model = None) -> None:
    """Run a few cards on a small scratch project. Needs no agent and no key."""
    from bandit_py.actions.demo import make_demo
    from bandit_py.actions.looking import read_card

    run = RunOptions.read({"seat": given(agent=agent, model=model)}, "The flag")
    factory, cards = make_demo(warn, scripted=agent is None)
    say(f"A small project is in {factory.project.root}", bold=True)
    if agent is None:
        say("The agent here is a script, not a model. The daemon, git and the gate are real.")
    say()
    for number, planned in enumerate(cards, 1):
        say(f"  #{number}  {planned.title}" + ("" if agent else f"  ({planned.plot})"))
    say()
    run_daemon(factory, run, drain=True)
    say()
    results = [read_card(factory, number) for number in range(1, len(cards) + 1)]
    for card in results:
        outcome = reason(card) or f"{card.evidence}, in {count(card.rounds, 'round')}"
        say(f"  #{card.id}  {card.column}: {outcome}", COLUMN_COLOURS.get(card.column))
    say(f"\nLook around: cd {factory.project.root} && factory card 2\n\n{NEXT_STEPS}")
    expected = ["done" if agent else planned.column for planned in cards]
    raise typer.Exit([card.column for card in results] != expected)
