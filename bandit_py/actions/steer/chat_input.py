"""What each line of a chat does. It is the same in the terminal and in the dashboard."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import chat
from bandit_py.core.config.settings import Seat
from bandit_py.core.errors import FactoryError, require_known
from bandit_py.core.text import count
from bandit_py.harness.profiles import choose_profile, load_profiles
from bandit_py.system.process.runner import CancelToken, new_cancel_token

PREFIXES = {
    "/now": "interrupts the running turn, and keeps its edits",
    "/ask": "only asks, and steers nothing",
    "/always": "makes it guidance for every card",
    "/withdraw": "ends guidance, by its number or `all`",
    "/agent": "NAME [MODEL] chooses who answers here",
}

Show = Callable[[str], None]


def read_line(line: str) -> tuple[str, str]:
    """Split a chat line into its prefix, such as /ask or "", and its text.

    An unknown prefix raises, since a mistyped one must not steer a card.
    """
    word, *rest = line.split(maxsplit=1) or [""]
    word = word.lower()
    if not re.fullmatch(r"/[a-z]+", word):
        return "", line.strip()
    require_known(word, PREFIXES, "prefix")
    return word, "".join(rest).strip()


@dataclass
class ChatSession:
    """One person's open chat: the card that it is about, and the agent that answers."""

    number: int | None  # The card in question.
    seat: Seat = field(default_factory=Seat)
    _cancel_tokens: list[CancelToken] = field(default_factory=list)
    _is_over: bool = False

    def take(
        self, factory: Factory, role: str, prefix: str, text: str, notify: Show, show: Show
    ) -> str | None:
        """Carry out one chat line. `notify` gets the confirmation, and `show` the role's answer.

        Return a warning if the message was recorded but could not be answered.
        """
        if prefix == "/withdraw":
            notify(f"Withdrew {count(chat.withdraw(factory, role, text), 'piece')} of guidance.")
        elif prefix == "/agent":
            names = dict(zip(("agent", "model"), text.split(maxsplit=1), strict=False))
            self.seat = _require_known_agent(factory, Seat.read(names, prefix))
            notify(f"From here on, {self.seat.label or 'the usual agent'} answers.")
        else:
            return self._exchange(factory, role, prefix, text, notify, show)
        return None

    def end(self) -> None:
        """Stop the answers that are under way. Any thread may call this."""
        self._is_over = True
        for cancel_token in self._cancel_tokens:
            cancel_token.stop.set()

    def _exchange(
        self, factory: Factory, role: str, prefix: str, text: str, notify: Show, show: Show
    ) -> str | None:
        """Record the message, unless it only asks, and get an answer unless a running turn has it.

        Return a warning if the message was recorded but could not be answered.
        """
        seat = _require_known_agent(factory, self.seat)
        number = None if prefix == "/always" else self.number
        cancel_token = new_cancel_token()
        self._cancel_tokens.append(cancel_token)
        receipt = None
        if prefix != "/ask":
            receipt = chat.send(factory, role, text, number, now=prefix == "/now")
            notify(receipt.text)
        try:
            if not (self._is_over or (receipt and receipt.is_with_turn)):
                chat.answer(factory, role, text, number, seat, show, cancel_token)
        except FactoryError as error:
            if receipt is None:
                raise
            return f"{error} Your message is recorded all the same."
        return None


def _require_known_agent(factory: Factory, seat: Seat) -> Seat:
    """Return the seat, or raise if its agent is unknown, before any message is recorded."""
    if seat.agent:
        choose_profile(load_profiles(factory.project.harnesses), seat)
    return seat
