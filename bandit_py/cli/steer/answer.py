"""`factory answer`."""

from typing import Annotated

import typer

from bandit_py.actions.steer.answer import answer
from bandit_py.cli.options import CardId, open_current_factory
from bandit_py.cli.output import say
from bandit_py.cli.steer.daemon_notice import say_if_no_daemon


def answer_card(
    number: CardId,
    words: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="An option's number is enough.")
    ],
) -> None:
    """Answer a card's question, so that it goes on."""
    factory = open_current_factory()
    answer(factory, number, " ".join(words))
    say(f"Card {number} goes on with your answer.")
    say_if_no_daemon(factory)
