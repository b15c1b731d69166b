"""`factory chat`."""

import sys
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer.chat import MAX_MESSAGE_CHARACTERS, card_in_question, guidance, history
from bandit_py.actions.steer.chat_input import PREFIXES, ChatSession, read_line
from bandit_py.cli.options import Agent, Model, Transport, given, open_current_factory, read_stdin
from bandit_py.cli.output import is_interactive, say, say_piece, warn
from bandit_py.core.config.settings import Seat
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import one_line

SHOWN_EXCHANGES = 3


def chat(
    role: Annotated[str, typer.Argument(metavar="ROLE", help="Such as critic, actor or master.")],
    message: Annotated[
        str | None, typer.Argument(metavar="MESSAGE", help="Say this, and return.")
    ] = None,
    card: Annotated[
        int | None, typer.Option(metavar="ID", help="By default, the only card in flight.")
    ] = None,
    now: Annotated[
        bool, typer.Option("--now", help="Interrupt the running turn. Its edits are kept.")
    ] = False,
    ask: Annotated[bool, typer.Option("--ask", help="Only ask: steer nothing.")] = False,
    always: Annotated[
        bool, typer.Option("--always", help="Make it guidance for every card.")
    ] = False,
    withdraw: Annotated[
        str | None, typer.Option(metavar="N|all", help="Withdraw standing guidance.")
    ] = None,
    agent: Agent = None,
    model: Model = None,
    transport: Transport = None,
) -> None:
    """Talk to a role. What you say steers the card; with no card it stands as guidance."""
    factory = open_current_factory()
    role = role.lower()
    seat = Seat.read(given(agent=agent, model=model, transport=transport), "The flag")
    number = card_in_question(factory, role, card)
    prefix = _read_prefix(
        {"/ask": ask, "/always": always, "/withdraw": withdraw is not None, "/now": now}
    )
    if always and card is not None:
        raise FactoryError("--always is for every card, so it cannot go with --card.")
    if withdraw is not None and message is not None:
        raise FactoryError("--withdraw takes no message. Send that with a command of its own.")
    session = ChatSession(None if always else number, seat)
    text = message if withdraw is None else withdraw
    if text is not None or not is_interactive():
        _send(factory, session, role, prefix, _read_piped_message() if text is None else text)
    else:
        from bandit_py.actions.agents.panes import show_live_pane

        if prefix or seat != Seat() or not show_live_pane(factory, role, number):
            _chat_at_prompt(factory, session, role, prefix)


def _read_prefix(flags: dict[str, bool]) -> str:
    """Return the chat prefix whose flag was given, or "" for none. Raise if several were."""
    prefixes = [prefix for prefix, is_given in flags.items() if is_given]
    if len(prefixes) > 1:
        first, second = prefixes[:2]
        raise FactoryError(f"--{first[1:]} {PREFIXES[first]}, so it cannot go with --{second[1:]}.")
    return prefixes[0] if prefixes else ""


def _read_piped_message() -> str:
    """Return standard input as the message, or raise if it is a terminal and not a pipe."""
    if sys.stdin.isatty():
        raise FactoryError(
            'There is no terminal to talk on. Give the message: factory chat ROLE "…"'
        )
    return read_stdin()


def _send(factory: Factory, session: ChatSession, role: str, prefix: str, text: str) -> None:
    """Send one message to a role and print the reply as it comes, or why none comes."""
    show_receipt = partial(say, colour="cyan")
    if why_unanswered := session.take(factory, role, prefix, text, show_receipt, say_piece):
        warn(why_unanswered)


def _chat_at_prompt(factory: Factory, session: ChatSession, role: str, default_prefix: str) -> None:
    """Print the role's guidance and recent chat, then send each typed line until the user leaves.

    `default_prefix` applies to a line that has no prefix of its own.
    """
    import readline

    number = session.number
    say(f"Talking to the {role}" + (f" about card {number}." if number else "."), bold=True)
    for entry in guidance(factory, role):
        say(f"Guidance {entry.seq}: {one_line(entry.text)}", "cyan")
    earlier = history(factory, role, session.number)
    for asked, _ in earlier:
        readline.add_history(one_line(asked, MAX_MESSAGE_CHARACTERS))
    for asked, reply in earlier[-SHOWN_EXCHANGES:]:
        say(f"> {asked}\n{reply}", "bright_black")
    for prefix, does in (PREFIXES | {"Ctrl+D": "leaves"}).items():
        say(f"{prefix:<11}{does}", "bright_black")
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input(f"{default_prefix}> ").strip()) not in ("/quit", "/exit"):
            try:
                if line:
                    prefix, text = read_line(line)
                    _send(factory, session, role, prefix or default_prefix, text)
            except FactoryError as error:
                warn(str(error))
            except KeyboardInterrupt:
                say("\nThe answer was stopped.", "bright_black")
    say()
