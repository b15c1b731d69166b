"""`factory replay`."""

from bandit_py.actions.inspect.replay import replay
from bandit_py.cli.options import open_current_factory
from bandit_py.cli.output import say
from bandit_py.core.text import count


def replay_log() -> None:
    """Rebuild the board and the serfs' folders from the log."""
    say(f"Replayed {count(replay(open_current_factory()), 'event')}.")
