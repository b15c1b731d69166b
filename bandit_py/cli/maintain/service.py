"""`factory service`."""

from bandit_py.cli.options import open_current_factory
from bandit_py.cli.output import say


def write_service_file() -> None:
    """Write a systemd or launchd file that starts the daemon after a reboot."""
    from bandit_py.actions.maintain.service import write_service

    written = write_service(open_current_factory())
    say(f"Wrote {written.path}")
    say("It has this shell's PATH and no keys. If PATH changes, run this command again.")
    say("An agent's own sign-in needs nothing more. Put API keys and other variables, as lines")
    say(f"of NAME='value', in a file that only you can read: {written.keys_file}")
    for limit in written.limits:
        say(limit)
    for purpose, commands in written.commands.items():
        say(f"\n{purpose}:", bold=True)
        for command in commands:
            say(f"  {command}")
