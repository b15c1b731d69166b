"""`factory chat`."""

import re
import sys
from contextlib import suppress
from typing import Annotated

import typer

from bandit_py.actions import chatting
from bandit_py.actions.factory import Factory
from bandit_py.cli.common import Agent, Model, Transport, given, here
from bandit_py.cli.output import is_interactive, say, say_piece, warn
from bandit_py.core.errors import FactoryError
from bandit_py.core.settings import Seat
from bandit_py.core.text import count, one_line

SHOWN_EXCHANGES = 3
HELP = "Start a line with /now to interrupt, or /ask to steer nothing. Ctrl+D leaves."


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
    factory, role = here(), role.lower()
    seat = Seat.read(given(agent=agent, model=model, transport=transport), "The flag")
    number = chatting.subject(factory, role, card)
    if ask and (now or always):
        raise FactoryError("--ask steers nothing, so it cannot go with --now or --always.")
    if always and card is not None:
        raise FactoryError("--always is for every card, so it cannot go with --card.")
    number = None if always else number
    if withdraw is not None:
        say(f"Withdrew {count(chatting.withdraw(factory, role, withdraw), 'piece')} of guidance.")
    elif message is not None or not is_interactive():
        text = message if message is not None else _piped()
        _exchange(factory, role, text, number, seat, now, ask)
    else:
        from bandit_py.actions.panes import walk_in

        if seat != Seat() or not walk_in(factory, role, number):
            _converse(factory, role, number, seat)


def _piped() -> str:
    if sys.stdin.isatty():
        raise FactoryError(
            'There is no terminal to talk on. Give the message: factory chat ROLE "…"'
        )
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")


def _exchange(
    factory: Factory, role: str, text: str, number: int | None, seat: Seat, now: bool, ask: bool
) -> None:
    chatting.require_agent(factory, seat)
    receipt = None if ask else chatting.send(factory, role, text, number, now)
    if receipt:
        say(receipt.words, "cyan")
        if number is None and text.rstrip().endswith("?"):
            say("To ask a question and steer nothing, use --ask.", "cyan")
    try:
        if not (receipt and receipt.is_with_turn):
            chatting.answer(factory, role, text, number, seat, say_piece)
    except FactoryError as error:
        if receipt is None:
            raise
        warn(f"{error} Your message is recorded all the same.")


def _converse(factory: Factory, role: str, number: int | None, seat: Seat) -> None:
    import readline

    say(f"Talking to the {role}" + (f" about card {number}." if number else "."), bold=True)
    for standing in chatting.guidance(factory, role):
        say(f"Guidance {standing.seq}: {one_line(standing.text)}", "cyan")
    earlier = chatting.history(factory, role)
    for asked, _ in earlier:
        readline.add_history(one_line(asked, chatting.MAX_MESSAGE_CHARACTERS))
    for asked, reply in earlier[-SHOWN_EXCHANGES:]:
        say(f"> {asked}\n{reply}", "bright_black")
    say(HELP, "bright_black")
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input("> ").strip()) not in ("/quit", "/exit"):
            word, _, rest = line.partition(" ")
            text = rest if word in ("/now", "/ask") else line
            try:
                if re.fullmatch(r"/[a-z]+", word) and word not in ("/now", "/ask"):
                    warn(f"There is no {word}, and nothing was sent. {HELP}")
                elif line:
                    _exchange(factory, role, text, number, seat, word == "/now", word == "/ask")
            except FactoryError as error:
                warn(str(error))
            except KeyboardInterrupt:
                say("\nThe answer was stopped.", "bright_black")
    say()
