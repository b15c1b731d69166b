"""`factory replay`."""

from bandit_py.actions.inspect import board
from bandit_py.cli.options import open_current_factory
from bandit_py.cli.output import say
from bandit_py.core.text import count


def replay() -> None:
    """Rebuild the board and the serfs' folders from the log."""
    say(f"Replayed {count(board.replay(open_current_factory()), 'event')}.")
