"""`factory retry`."""

import re
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.steer.retry import named_cards, retry_all
from bandit_py.cli.options import (
    Accept,
    Allow,
    Checks,
    Repeat,
    given,
    open_current_factory,
)
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.cli.steer.daemon_notice import say_if_no_daemon
from bandit_py.core.cards.questions import open_question
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import one_line


def _supply_id(context: typer.Context, cards: list[int] | None) -> list[int] | None:
    """Let the first `--card` stand for the ID argument, which is required otherwise."""
    if cards:
        context.default_map = {"first": str(cards[0])}
    return cards


def retry_card(
    first: Annotated[str, typer.Argument(metavar="ID", help="The card's number, or use --card.")],
    words: Annotated[str | None, typer.Argument(metavar="NOTE", help="For the actor.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="The same as NOTE.")] = None,
    cards: Annotated[
        list[int] | None,
        typer.Option(
            "--card",
            metavar="ID",
            help="A card to retry. Repeatable.",
            is_eager=True,
            callback=_supply_id,
        ),
    ] = None,
    accept: Accept = None,
    checks: Checks = None,
    repeat: Repeat = None,
    allow: Allow = None,
) -> None:
    """Send a card back to the backlog, with fresh rounds. Flags replace what the card had."""
    changes = given(accept=accept, checks=checks, repeat=repeat, allow=allow)
    numbers = cards or []
    if re.fullmatch(r"\s*[+-]?[0-9]{1,30}\s*", first):
        numbers = [int(first), *numbers]
    elif numbers and words is None:
        words = first  # With --card, the note is the only argument.
    else:
        raise FactoryError(f"'{one_line(first, 40)}' is not a card's number. See: factory board")
    factory = open_current_factory()
    if words and not cards:
        _warn_if_note_names_cards(factory, numbers[0], words)
    for card in retry_all(factory, numbers, "\n".join(filter(None, (words, note))), changes):
        say(f"Card {card.id} is back in the backlog.")
    say_if_no_daemon(factory)


def _warn_if_note_names_cards(factory: Factory, number: int, words: str) -> None:
    """Warn of a note that names cards, since `approve` and `cancel` take several numbers."""
    others = named_cards(factory, words)
    if not others or open_question(read_card(factory, number)):  # An answer is often a number.
        return
    flags = " ".join(f"--card {each}" for each in (number, *others))
    warn(
        f"'{words}' is taken as a note for the actor of card {number}, which costs a turn. "
        f"To retry several cards: factory retry {flags}"
    )
    if is_interactive() and not typer.confirm("Send it as a note?"):
        raise RefusedError("No card was retried.")
