"""`factory mcp`."""

from pathlib import Path
from typing import Annotated

import typer

WAIT_SECONDS = 45


def mcp(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The project; by default this folder.")
    ] = Path(),
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="A longer call goes on in the background."),
    ] = WAIT_SECONDS,
) -> None:
    """Serve the factory's tools to an editor, by MCP over stdio."""
    from bandit_py.mcp.server import build_server

    build_server(folder.absolute(), wait).run()
