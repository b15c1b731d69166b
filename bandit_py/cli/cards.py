"""The commands that decide about a card."""

from typing import Annotated

import typer

from bandit_py.actions import deciding, steering
from bandit_py.actions.factory import Factory
from bandit_py.cli.common import Accept, Allow, CardId, CardIds, Checks, Repeat, given, here
from bandit_py.cli.output import say
from bandit_py.core.events import SkillAnswered
from bandit_py.core.text import some


def approve(numbers: CardIds) -> None:
    """Accept the plan or the work of a card in review. This never waives a red check."""
    factory = here()
    for number in numbers:
        card = deciding.approve(factory, number)
        if isinstance(grant := card.events[-1], SkillAnswered):
            say(f"The {grant.role} of card {number} gets the skill {grant.name}.")
        elif not card.approved:
            say(f"Approved the plan of card {number}. The work starts next.")
        else:
            say(f"Approved card {number}. It lands on {card.spec.onto} if it is green there.")
    _say_if_idle(factory)


def retry(
    number: CardId,
    words: Annotated[str | None, typer.Argument(metavar="NOTE", help="For the actor.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="The same as NOTE.")] = None,
    accept: Accept = None,
    checks: Checks = None,
    repeat: Repeat = None,
    allow: Allow = None,
) -> None:
    """Send a card back to the backlog, with fresh rounds. Flags replace what the card had."""
    changes = given(accept=accept, checks=checks, repeat=repeat, allow=allow)
    deciding.retry(factory := here(), number, "\n".join(filter(None, (words, note))), changes)
    say(f"Card {number} is back in the backlog.")
    _say_if_idle(factory)


def strike(
    number: CardId,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Which; by default all.")
    ] = None,
) -> None:
    """Drop tests that the examiner got wrong, and gate the card again without them."""
    struck = deciding.strike(factory := here(), number, paths or ())
    say(f"Struck {some(struck)}. The gate runs again.")
    _say_if_idle(factory)


def cancel(numbers: CardIds) -> None:
    """Take a card off the board. Its branch is kept."""
    factory = here()
    for number in numbers:
        card = deciding.cancel(factory, number)
        kept = f" Its work stays on the branch {card.branch}." if card.work or card.step else ""
        say(f"Cancelled card {number}.{kept}")


def _say_if_idle(factory: Factory) -> None:
    if not steering.is_running(factory):
        say("No daemon runs. Start one: factory start")
