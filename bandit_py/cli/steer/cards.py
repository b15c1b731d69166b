"""The commands that change a card, or decide about it."""

from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import approve as approving
from bandit_py.actions.steer import pause_stop, retry_cancel_strike
from bandit_py.actions.steer.edit import edit_card
from bandit_py.cli.options import (
    NO_DAEMON,
    Accept,
    After,
    Allow,
    Body,
    CardId,
    CardIds,
    Checks,
    Repeat,
    given,
    here,
    read_body,
)
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.text import list_some


def approve(
    numbers: CardIds,
    commit: Annotated[
        str | None, typer.Option(metavar="SHA", help="Approve only if this is the card's work.")
    ] = None,
) -> None:
    """Accept the plan or the work of a card in review. This never waives a red check."""
    if commit is not None and len(numbers) > 1:
        raise FactoryError("--commit names the work of one card. Approve each by itself.")
    factory = here()
    for number in numbers:
        say(approving.approve(factory, number, approving.Shown(commit)))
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
    factory = here()
    if words:
        _question_numbers_as_note(factory, number, words)
    retry_cancel_strike.retry(factory, number, "\n".join(filter(None, (words, note))), changes)
    say(f"Card {number} is back in the backlog.")
    _say_if_idle(factory)


def edit(
    number: CardId,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A new title.")] = None,
    body: Body = None,
    accept: Accept = None,
    checks: Checks = None,
    repeat: Repeat = None,
    allow: Allow = None,
    priority: Annotated[int | None, typer.Option(metavar="N", help="Higher goes first.")] = None,
    after: After = None,
    no_after: Annotated[bool, typer.Option("--no-after", help="Wait for no other card.")] = False,
    review: Annotated[
        bool | None, typer.Option("--review/--no-review", help="Hold green work for you.")
    ] = None,
) -> None:
    """Change a card. Flags replace what it had, and its work is kept."""
    if after and no_after:
        raise FactoryError("--after and --no-after cannot go together. Give one.")
    after = [] if no_after else after
    changes = given(title=title, body=read_body(body), accept=accept, checks=checks, repeat=repeat)
    changes |= given(allow=allow, priority=priority, after=after, review=review)
    if not changes:
        raise FactoryError(f"Say what to change, as in: factory edit {number} --priority 1")
    say(f"Card {number} is {'edited' if edit_card(here(), number, changes) else 'as it was'}.")


def strike(
    number: CardId,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Which; by default all.")
    ] = None,
) -> None:
    """Drop tests that the examiner got wrong, and gate the card again without them."""
    struck = retry_cancel_strike.strike(factory := here(), number, paths or ())
    say(f"Struck {list_some(struck)}. The gate runs again.")
    _say_if_idle(factory)


def cancel(numbers: CardIds) -> None:
    """Take a card off the board. Its branch is kept."""
    factory = here()
    for number in numbers:
        card = retry_cancel_strike.cancel(factory, number)
        kept = (
            f" Its work stays on the branch {card.branch}."
            if card.attempt.work or card.step
            else ""
        )
        say(f"Cancelled card {number}.{kept}")


def _question_numbers_as_note(factory: Factory, number: int, words: str) -> None:
    """Warn of a note that names cards, since `approve` and `cancel` take several numbers."""
    others = retry_cancel_strike.named_cards(factory, words)
    if not others:
        return
    warn(
        f"'{words}' is taken as a note for the actor of card {number}, which costs a turn. "
        f"`retry` takes one card at a time: factory retry {others[0]}"
    )
    if is_interactive() and not typer.confirm("Send it as a note?"):
        raise RefusedError("No card was retried.")


def _say_if_idle(factory: Factory) -> None:
    if not pause_stop.is_running(factory):
        say(NO_DAEMON)
