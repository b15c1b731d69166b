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
    """Its prefix, if any, and its text. A mistyped prefix must not steer a card."""
    word, _, rest = line.strip().partition(" ")
    if not re.fullmatch(r"/[a-z]+", word := word.lower()):
        return "", line.strip()
    require_known(word, PREFIXES, "prefix")
    return word, rest.strip()


@dataclass
class ChatSession:
    number: int | None  # The card in question.
    seat: Seat = field(default_factory=Seat)
    _leashes: list[CancelToken] = field(default_factory=list)
    _is_over: bool = False

    def take(
        self, factory: Factory, role: str, prefix: str, text: str, tell: Show, show: Show
    ) -> str | None:
        """`tell` gets the receipt, `show` the answer. Returns why a recorded message has none."""
        if prefix == "/withdraw":
            tell(f"Withdrew {count(chat.withdraw(factory, role, text), 'piece')} of guidance.")
        elif prefix == "/agent":
            names = dict(zip(("agent", "model"), text.split(maxsplit=1), strict=False))
            self.seat = _known(factory, Seat.read(names, prefix))
            tell(f"From here on, {self.seat.label or 'the usual agent'} answers.")
        else:
            return self._exchange(factory, role, prefix, text, tell, show)
        return None

    def end(self) -> None:
        """Stops the answers that are on their way, from any thread."""
        self._is_over = True
        for cancel_token in self._leashes:
            cancel_token.stop.set()

    def _exchange(
        self, factory: Factory, role: str, prefix: str, text: str, tell: Show, show: Show
    ) -> str | None:
        seat, number = _known(factory, self.seat), None if prefix == "/always" else self.number
        self._leashes.append(cancel_token := new_cancel_token())
        receipt = None
        if prefix != "/ask":
            receipt = chat.send(factory, role, text, number, now=prefix == "/now")
            tell(receipt.words)
        try:
            if not (self._is_over or (receipt and receipt.is_with_turn)):
                chat.answer(factory, role, text, number, seat, show, cancel_token)
        except FactoryError as error:
            if receipt is None:
                raise
            return f"{error} Your message is recorded all the same."
        return None


def _known(factory: Factory, seat: Seat) -> Seat:
    """A mistyped agent is refused before a message is recorded."""
    if seat.agent:
        choose_profile(load_profiles(factory.project.harnesses), seat)
    return seat
