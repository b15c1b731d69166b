"""`factory worker`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from bandit_py.cli.options import given
from bandit_py.cli.output import say, unfailing
from bandit_py.core.config.settings import MAX_WORKERS
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.describe.amounts import format_clock


def _option(metavar: str, text: str) -> Any:
    """Return a Typer option with this placeholder for its value, and this help text."""
    return typer.Option(metavar=metavar, help=text)


def worker(
    address: Annotated[str, _option("HOST:PORT", "The Temporal server.")],
    git_remote: Annotated[str, _option("URL", "The repository that commits travel through.")],
    agent: Annotated[
        list[str] | None, _option("NAME", "Offer this agent. Default: all that are installed.")
    ] = None,
    gates_only: Annotated[
        bool, typer.Option("--gates-only", help="Run no actor, and so take hidden checks too.")
    ] = False,
    slots: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, max=MAX_WORKERS, help="Turns at once for each agent, and gates."
        ),
    ] = 2,
    folder: Annotated[Path | None, _option("DIR", "For its own clone and profiles.")] = None,
    namespace: Annotated[str | None, _option("NAME", "Temporal's namespace.")] = None,
    queue: Annotated[str | None, _option("NAME", "As in the project's config.json.")] = None,
    tls: Annotated[bool, typer.Option("--tls", help="Connect over TLS.")] = False,
    tls_ca: Annotated[str | None, _option("FILE", "The authority to trust.")] = None,
    tls_cert: Annotated[str | None, _option("FILE", "This machine's certificate.")] = None,
    tls_key: Annotated[str | None, _option("FILE", "Its private key.")] = None,
    tls_server_name: Annotated[str | None, _option("NAME", "The server's name for TLS.")] = None,
    api_key_env: Annotated[
        str | None, _option("VARIABLE", "The variable with the API key.")
    ] = None,
) -> None:
    """Take turns and gates from a daemon on another machine. Ctrl+C ends it, and keeps edits."""
    from bandit_py.actions.agents.remote_workers import run_worker

    flags = given(address=address, git_remote=git_remote, namespace=namespace, queue=queue)
    flags |= given(tls=tls, tls_ca=tls_ca, tls_cert=tls_cert, tls_key=tls_key)
    flags |= given(tls_server_name=tls_server_name, api_key_env=api_key_env)
    notice = unfailing(lambda text: say(f"{format_clock(time.time())} {text}"))
    run_worker(Temporal.read(flags, "The flag"), folder, agent or (), gates_only, slots, notice)
