"""`factory edit`."""

from typing import Annotated

import typer

from bandit_py.actions.steer.edit import edit_card
from bandit_py.cli.options import (
    Accept,
    After,
    Allow,
    Attempts,
    Body,
    CardId,
    Checks,
    Repeat,
    given,
    open_current_factory,
    read_body,
)
from bandit_py.cli.output import say
from bandit_py.core.errors import FactoryError


def edit(
    number: CardId,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A new title.")] = None,
    body: Body = None,
    accept: Accept = None,
    checks: Checks = None,
    repeat: Repeat = None,
    attempts: Attempts = None,
    allow: Allow = None,
    priority: Annotated[int | None, typer.Option(metavar="N", help="Higher goes first.")] = None,
    after: After = None,
    no_after: Annotated[bool, typer.Option("--no-after", help="Wait for no other card.")] = False,
    review: Annotated[
        bool | None, typer.Option("--review/--no-review", help="Hold green work for you.")
    ] = None,
    once: Annotated[
        bool | None,
        typer.Option("--once/--no-once", help="Its checks end as it lands, or now if it has."),
    ] = None,
) -> None:
    """Change a card. Flags replace what it had, and its work is kept."""
    if after and no_after:
        raise FactoryError("--after and --no-after cannot go together. Give one.")
    if no_after:
        after = []
    changes = given(title=title, body=read_body(body), accept=accept, checks=checks, repeat=repeat)
    changes |= given(allow=allow, priority=priority, after=after, review=review, once=once)
    changes |= given(attempts=attempts)
    if not changes:
        raise FactoryError(f"Say what to change, as in: factory edit {number} --priority 1")
    is_changed = edit_card(open_current_factory(), number, changes)
    say(f"Card {number} is {'edited' if is_changed else 'as it was'}.")
