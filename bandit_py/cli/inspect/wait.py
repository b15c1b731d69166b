"""`factory wait`."""

from typing import Annotated

import typer

from bandit_py.actions.inspect.wait import wait_for
from bandit_py.cli.options import AsJson, CardIds, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.text import list_some


def wait(
    numbers: CardIds,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="Give up after this long.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Wait for cards. Exits 0 if all are done, and 1 if one cannot move without you."""
    factory = open_current_factory()
    cards = wait_for(factory, numbers, timeout, _say_awaited)
    if as_json:
        say_json([card_view(factory.store.state, card) for card in cards])
    else:
        for card in cards:
            why = full_reason(factory.store.state, card)
            say(f"Card {card.id}: {card.column}. {why or ''}".rstrip())
    if any(card.column != "done" for card in cards):
        raise typer.Exit(1)


def _say_awaited(numbers: list[int]) -> None:
    """Print to stderr which cards are still being waited for."""
    say(f"Waiting for {list_some([f'#{number}' for number in numbers], 20)}...", err=True)
