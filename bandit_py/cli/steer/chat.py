"""`factory chat`."""

import sys
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import chat as chatting
from bandit_py.actions.steer.chat_input import PREFIXES, ChatSession, read_line
from bandit_py.cli.options import Agent, Model, Transport, given, here, read_stdin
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
    factory, role = here(), role.lower()
    seat = Seat.read(given(agent=agent, model=model, transport=transport), "The flag")
    number = chatting.subject(factory, role, card)
    flags = {"/ask": ask, "/always": always, "/withdraw": withdraw is not None, "/now": now}
    prefix, *others = [name for name, is_given in flags.items() if is_given] or [""]
    if others:
        does = f"--{prefix[1:]} {PREFIXES[prefix]}"
        raise FactoryError(f"{does}, so it cannot go with --{others[0][1:]}.")
    if always and card is not None:
        raise FactoryError("--always is for every card, so it cannot go with --card.")
    if withdraw is not None and message is not None:
        raise FactoryError("--withdraw takes no message. Send that with a command of its own.")
    conversation = ChatSession(None if always else number, seat)
    text = message if withdraw is None else withdraw
    if text is not None or not is_interactive():
        _take(factory, conversation, role, prefix, _piped() if text is None else text)
    else:
        from bandit_py.actions.agents.panes import walk_in

        if prefix or seat != Seat() or not walk_in(factory, role, number):
            _converse(factory, conversation, role, prefix)


def _piped() -> str:
    if sys.stdin.isatty():
        raise FactoryError(
            'There is no terminal to talk on. Give the message: factory chat ROLE "…"'
        )
    return read_stdin()


def _take(factory: Factory, conversation: ChatSession, role: str, prefix: str, text: str) -> None:
    tell = partial(say, colour="cyan")
    if why_unanswered := conversation.take(factory, role, prefix, text, tell, say_piece):
        warn(why_unanswered)


def _converse(factory: Factory, conversation: ChatSession, role: str, usual: str) -> None:
    """`usual` is the prefix of a line that has none."""
    import readline

    number = conversation.number
    say(f"Talking to the {role}" + (f" about card {number}." if number else "."), bold=True)
    for guidance in chatting.guidance(factory, role):
        say(f"Guidance {guidance.seq}: {one_line(guidance.text)}", "cyan")
    earlier = chatting.history(factory, role)
    for asked, _ in earlier:
        readline.add_history(one_line(asked, chatting.MAX_MESSAGE_CHARACTERS))
    for asked, reply in earlier[-SHOWN_EXCHANGES:]:
        say(f"> {asked}\n{reply}", "bright_black")
    for prefix, does in (PREFIXES | {"Ctrl+D": "leaves"}).items():
        say(f"{prefix:<11}{does}", "bright_black")
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input(f"{usual}> ").strip()) not in ("/quit", "/exit"):
            try:
                if line:
                    prefix, text = read_line(line)
                    _take(factory, conversation, role, prefix or usual, text)
            except FactoryError as error:
                warn(str(error))
            except KeyboardInterrupt:
                say("\nThe answer was stopped.", "bright_black")
    say()
