"""All printing goes through here, so that nobody's text can steer the terminal."""

import sys
from collections.abc import Callable
from contextlib import suppress

import orjson
import typer

from bandit_py.core import events as e
from bandit_py.core.describe.events import describe_event, format_clock
from bandit_py.core.text import printable

COLUMN_COLOURS = {"in-progress": "cyan", "review": "yellow", "done": "green"}


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    text = printable(text)
    typer.echo(typer.style(text, fg=colour, bold=bold) if colour or bold else text, err=err)


def say_piece(text: str) -> None:
    typer.echo(printable(text), nl=False)


def warn(text: str) -> None:
    say(text, "yellow", err=True)


def say_json(value: object) -> None:
    say_bytes(orjson.dumps(value) + b"\n")


def say_bytes(content: bytes) -> None:
    """Exact for a program, made safe for a terminal."""
    if sys.stdout.isatty():
        typer.echo(printable(content.decode(errors="replace")), nl=False)
    else:
        typer.echo(content, nl=False)


def say_event(event: e.Event) -> None:
    card = f"#{event.card}" if isinstance(event, e.CardEvent) else ""
    say(f"{format_clock(event.time)} {card:>4}  {describe_event(event)}", _colour(event))


def unfailing(printer: Callable[..., None]) -> Callable[..., None]:
    """For the daemon, whose work must outlive whoever reads its output."""

    def attempt(*args: object) -> None:
        with suppress(OSError):
            printer(*args)

    return attempt


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _colour(event: e.Event) -> str | None:
    match event:
        case e.CardLanded():
            return "green"
        case e.GateFinished(result=result) if not result.green:
            return "red"
        case e.CardHeld() | e.LeverFrozen() | e.StepFailed() | e.CardReturned():
            return "yellow"
    return None
