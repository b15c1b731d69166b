"""Prints for all commands, so that nobody's text can send control codes to the terminal."""

import sys
from collections.abc import Callable
from contextlib import suppress

import orjson
import typer

from bandit_py.core import events as e
from bandit_py.core.describe.amounts import format_clock
from bandit_py.core.describe.events import describe_event
from bandit_py.core.text import printable

COLUMN_COLOURS = {"in-progress": "cyan", "review": "yellow", "done": "green"}


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    """Print a line with its control characters made harmless, to stderr if `err` is set."""
    text = printable(text)
    if colour or bold:
        text = typer.style(text, fg=colour, bold=bold)
    typer.echo(text, err=err)


def say_piece(text: str) -> None:
    """Print a piece of a streamed text with no newline, with control characters made harmless."""
    typer.echo(printable(text), nl=False)


def warn(text: str) -> None:
    """Print a line in yellow to stderr."""
    say(text, "yellow", err=True)


def say_json(value: object) -> None:
    """Print a value as one line of JSON."""
    say_bytes(orjson.dumps(value) + b"\n")


def say_bytes(content: bytes) -> None:
    """Print bytes exactly to a pipe or file, but with control characters harmless to a terminal."""
    if sys.stdout.isatty():
        typer.echo(printable(content.decode(errors="replace")), nl=False)
    else:
        typer.echo(content, nl=False)


def say_event(event: e.Event) -> None:
    """Print an event as one line: its time, its card and its description."""
    card = f"#{event.card}" if isinstance(event, e.CardEvent) else ""
    say(f"{format_clock(event.time)} {card:>4}  {describe_event(event)}", _event_colour(event))


def unfailing(printer: Callable[..., None]) -> Callable[..., None]:
    """Wrap a printer so that it ignores OSError, since the daemon must outlive its reader."""

    def attempt(*args: object) -> None:
        """Call the printer, and ignore a failure to write."""
        with suppress(OSError):
            printer(*args)

    return attempt


def is_interactive() -> bool:
    """Tell whether both standard input and standard output are a terminal."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def _event_colour(event: e.Event) -> str | None:
    """Return the colour to print an event in, or None for the terminal's own."""
    match event:
        case e.CardLanded():
            return "green"
        case e.GateFinished(result=result) if not result.green:
            return "red"
        case e.GateFinished(result=result) if result.concerns:
            return "yellow"
        case e.CardHeld() | e.LeverFrozen() | e.StepFailed() | e.CardReturned():
            return "yellow"
    return None
