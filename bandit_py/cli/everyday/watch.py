"""`factory watch`."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.options import open_current_factory
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.core.errors import FactoryError

LIGHT_BACKGROUNDS = ("7", "15")  # As terminals give them in COLORFGBG.


def watch(
    web: Annotated[bool, typer.Option("--web", help="Serve it to a browser here.")] = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="For --web. By default a free one.")
    ] = 0,
    light: Annotated[bool, typer.Option("--light", help="Start in the light theme.")] = False,
) -> None:
    """Open the dashboard: see the run, and steer it. Quitting leaves the daemon running."""
    factory = open_current_factory()
    if web:
        from bandit_py.tui.web import serve

        serve(port, ["--light"] if light else [], _announce)
    elif is_interactive() or "TEXTUAL_DRIVER" in os.environ:
        run_dashboard(factory, light)
    else:
        raise FactoryError(
            "The dashboard needs a terminal. Use `factory watch --web`, or for a script "
            "`factory board --json` and `factory events --follow`."
        )


def run_dashboard(factory: Factory, light: bool = False, greeting: str | None = None) -> None:
    """Run the dashboard in this terminal until the user quits. `greeting` is shown as a toast."""
    from bandit_py.tui.app import Dashboard

    os.environ.pop("TEXTUAL_DRIVER", None)  # It has been read, and is not for agents to inherit.
    with suppress(FactoryError), factory.session():
        pass  # This records people's edits. A broken config must not keep the dashboard shut.
    if os.environ.get("COLORFGBG", "").rpartition(";")[2] in LIGHT_BACKGROUNDS:
        light = True
    dashboard = Dashboard(factory, light)
    dashboard.greeting = greeting
    dashboard.run()
    if dashboard.return_code:
        raise typer.Exit(dashboard.return_code)


def _announce(address: str) -> None:
    """Print the web dashboard's address, with a warning that it gives control of the factory."""
    say(f"The dashboard is at {address}", bold=True)
    warn("Whoever has that address on this machine can steer the factory. Ctrl+C stops serving.")
