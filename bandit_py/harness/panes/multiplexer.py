"""What the factory asks of the program that draws the panes."""

import os
import re
from collections.abc import Sequence
from typing import Protocol

from bandit_py.core.errors import FactoryError

ANSWER_SECONDS = 20
# A server keeps its environment for good and shows it to whoever asks, so it gets no key.
_PLAIN = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TERMINFO\w*|COLORTERM|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+"
    r"|HERDR_(SESSION|SOCKET_PATH|CONFIG_PATH)"
)


class PaneError(FactoryError):
    """A pane cannot be opened or shown."""


class Multiplexer(Protocol):
    """A program that draws terminal panes: herdr or tmux."""

    def open(self, name: str, argv: Sequence[str]) -> None:
        """Open a pane that runs `argv` and closes when that ends. It takes nobody's focus."""

    def show(self, pane_id: str) -> None:
        """Show the pane to the person. Where that takes this terminal, wait until they leave."""


def plain_environment() -> dict[str, str]:
    """Return the few harmless variables that a multiplexer's server is started with."""
    return {name: value for name, value in os.environ.items() if _PLAIN.fullmatch(name)}
