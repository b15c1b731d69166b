"""`factory retry`."""

from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.retry import named_cards, retry
from bandit_py.cli.options import (
    Accept,
    Allow,
    CardId,
    Checks,
    Repeat,
    given,
    open_current_factory,
)
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.cli.steer.daemon_notice import say_if_no_daemon
from bandit_py.core.errors import RefusedError


def retry_card(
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
    factory = open_current_factory()
    if words:
        _warn_if_note_names_cards(factory, number, words)
    retry(factory, number, "\n".join(filter(None, (words, note))), changes)
    say(f"Card {number} is back in the backlog.")
    say_if_no_daemon(factory)


def _warn_if_note_names_cards(factory: Factory, number: int, words: str) -> None:
    """Warn of a note that names cards, since `approve` and `cancel` take several numbers."""
    others = named_cards(factory, words)
    if not others:
        return
    warn(
        f"'{words}' is taken as a note for the actor of card {number}, which costs a turn. "
        f"`retry` takes one card at a time: factory retry {others[0]}"
    )
    if is_interactive() and not typer.confirm("Send it as a note?"):
        raise RefusedError("No card was retried.")
