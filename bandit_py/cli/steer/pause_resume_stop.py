"""`factory pause`, `factory resume` and `factory stop`."""

from bandit_py.actions.steer import pause_stop
from bandit_py.cli.options import open_current_factory
from bandit_py.cli.output import say


def pause() -> None:
    """Start no new step until `resume`. Running steps finish."""
    pause_stop.pause(open_current_factory())
    say("Paused. Running steps will finish. Go on with: factory resume")


def resume() -> None:
    """End a pause, and try again at once whatever had stopped."""
    factory = open_current_factory()
    pause_stop.resume(factory)
    say("Resumed." if pause_stop.is_running(factory) else "Resumed. Next: factory start")


def stop() -> None:
    """End the daemon. Running turns stop, and their edits are kept."""
    say(
        "The daemon has stopped."
        if pause_stop.stop(open_current_factory())
        else "No daemon was running."
    )
