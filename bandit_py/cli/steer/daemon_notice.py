"""The reminder that a steered card will not move until a daemon runs."""

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import pause_stop
from bandit_py.cli.options import NO_DAEMON
from bandit_py.cli.output import say


def say_if_no_daemon(factory: Factory) -> None:
    """Print how to start a daemon, if none is running."""
    if not pause_stop.is_running(factory):
        say(NO_DAEMON)
