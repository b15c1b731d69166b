"""`factory demo`."""

import shlex
import textwrap
import time

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import pause_stop
from bandit_py.cli.everyday.start import run_daemon
from bandit_py.cli.everyday.watch import run_dashboard
from bandit_py.cli.options import Agent, Model, Transport, given
from bandit_py.cli.output import COLUMN_COLOURS, is_interactive, say, say_event, warn
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.amounts import format_clock
from bandit_py.core.describe.story import DEFAULT_HOURS
from bandit_py.core.events import Event, RunPaused

INTRODUCTION = """\
You write tasks, called cards, and a coding agent does them. The factory takes nothing on the
agent's word: it runs the checks itself, and lands only the work that holds up."""
SCRIPTED = "The agent here is a script, not a model. The daemon, git and the checks are real."
LONGEST_SECONDS = 3600
ANSWER = "Keep it short: leave out what is not a letter or a digit."
NEXT_STEPS = """On your own repository:

  cd your-project
  factory init
  factory task "fix the flaky login test" --accept "pytest tests/test_login.py passes 3x in a row"
  factory start"""


def demo(agent: Agent = None, model: Model = None, transport: Transport = None) -> None:
    """Run three cards on a scratch project, and tell what happened. Needs no agent or key."""
    from bandit_py.actions.inspect.board import read_card
    from bandit_py.actions.maintain.demo.demo_project import make_demo
    from bandit_py.actions.steer.answer import answer

    flags = given(agent=agent, model=model, transport=transport)
    run = RunOptions.read({"seat": flags}, "The flag")
    scripted = not flags
    factory, cards = make_demo(warn, scripted=scripted, slow=is_interactive())
    say(f"{INTRODUCTION}\n\nA small project is in {factory.project.root}")
    if scripted:
        say(SCRIPTED)
    say()
    for number, planned in enumerate(cards, 1):
        plot = f"  ({planned.plot})" if scripted else ""
        say(f"  #{number}  {planned.title}{plot}")
    numbers = range(1, len(cards) + 1)
    if is_interactive():
        _watch(factory, flags)
    else:
        say("\nWorking. With no terminal to ask in, the demo answers the agent's questions itself.")
        _drain(factory, run, is_quiet=scripted)
        if asking := [number for number in numbers if open_question(read_card(factory, number))]:
            for number in asking:
                answer(factory, number, ANSWER if scripted else "Decide that yourself.")
            _drain(factory, run, is_quiet=scripted)
    results = [read_card(factory, number) for number in numbers]
    for card in results:
        _say_card(card)
    _say_morning_page(factory)
    say(f"\n{NEXT_STEPS}")
    expected = [planned.column if scripted else "done" for planned in cards]
    # In the dashboard a person may steer, or leave early.
    if not is_interactive() and [card.column for card in results] != expected:
        raise typer.Exit(1)


def _watch(factory: Factory, flags: dict[str, object]) -> None:
    """Show the dashboard over a background daemon, and stop the daemon when the user quits."""
    # It has to outlast the scripted question, but not for long a terminal that was closed.
    end = "--drain" if flags else f"--until={format_clock(time.time() + LONGEST_SECONDS)}"
    pause_stop.detach(factory, ["start", end, *(f"--{k}={v}" for k, v in flags.items())])
    try:
        note = "" if flags else f"{SCRIPTED} Card 2 has a question: select it, and press a."
        greeting = f"{note} Enter opens a card, and q ends the demo and tells what happened."
        run_dashboard(factory, greeting=greeting)
    finally:
        pause_stop.stop(factory)


def _drain(factory: Factory, run: RunOptions, is_quiet: bool) -> None:
    """Run the daemon until no card can move. If `is_quiet`, print only what stops it."""
    from bandit_py.actions.everyday.start import start

    def say_pause(event: Event) -> None:
        """Print the event if it pauses the run."""
        if isinstance(event, RunPaused):
            say_event(event)

    if is_quiet:
        start(factory, run, True, say_pause, lambda notice: None)
    else:
        run_daemon(factory, run, drain=True)


def _say_card(card: Card) -> None:
    """Print what the agent and the factory did with a card, and where it ended."""
    from bandit_py.actions.maintain.demo.retelling import retell

    say(f"\n#{card.id}  {card.spec.title}", bold=True)
    for speaker, text in retell(card):
        lines = (part for line in text.splitlines() for part in textwrap.wrap(line, 84))
        say(f"    {speaker + ':':<9}" + f"\n{' ' * 13}".join(lines))
    say(f"    {_describe_outcome(card)}", COLUMN_COLOURS.get(card.column))


def _describe_outcome(card: Card) -> str:
    """Return whether a card is done, or how to move it on."""
    if card.column == "done":
        return "It is done."
    if card.hold:
        return f"Nothing landed. It waits for you in review: {card.hold.command}"
    return "It is not finished."


def _say_morning_page(factory: Factory) -> None:
    """Write the report as a web page, and print where it is and how to see more."""
    from bandit_py.actions.inspect.report import report
    from bandit_py.web.report_file import write_report

    root = factory.project.root
    page = root / "morning.html"
    story = report(factory, DEFAULT_HOURS, most_cards=None)
    write_report(story, root.name, page)
    say("\nIn the morning, one page shows what landed and what waits for you:", bold=True)
    say(f"\n  {page.as_uri()}  (from `factory report --html`)")
    say("\nOn the live page you can also answer, approve and retry:")
    say(f"\n  cd {shlex.quote(str(root))} && factory watch --web")
