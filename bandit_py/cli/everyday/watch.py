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
    web: Annotated[bool, typer.Option("--web", help="Serve it as a web page.")] = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="For --web. By default a free one.")
    ] = 0,
    light: Annotated[bool, typer.Option("--light", help="Start in the light theme.")] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="For --web: also answer to this private host name."),
    ] = None,
) -> None:
    """Open the dashboard: see the run, and steer it. Quitting leaves the daemon running."""
    factory = open_current_factory()
    if web:
        from bandit_py.web.server import serve

        _record_file_edits(factory)
        serve(factory, port, allow_host or (), light, _announce, warn)
    elif allow_host:
        raise FactoryError("--allow-host is for the web page. Add --web.")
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
    _record_file_edits(factory)
    if os.environ.get("COLORFGBG", "").rpartition(";")[2] in LIGHT_BACKGROUNDS:
        light = True
    dashboard = Dashboard(factory, light)
    dashboard.greeting = greeting
    dashboard.run()
    if dashboard.return_code:
        raise typer.Exit(dashboard.return_code)


def _record_file_edits(factory: Factory) -> None:
    """Record people's edits to files. A broken config must not keep the dashboard shut."""
    with suppress(FactoryError), factory.session():
        pass


def _announce(addresses: list[str]) -> None:
    """Print the page's addresses, with a warning that each gives control of the factory."""
    local, *proxied = addresses
    say(f"The page is at {local}", bold=True)
    for address in proxied:
        say(f"Through your proxy to that port: {address}")
    warn("Whoever can reach that address can steer the factory. Ctrl+C stops serving.")
