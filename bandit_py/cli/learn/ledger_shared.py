"""What the ledger's commands share: the NAME argument, and the printing of claims."""

from collections.abc import Iterable
from typing import Annotated

import typer

from bandit_py.cli.output import say

Name = Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and -.")]


def say_claims(claims: Iterable[list[str]]) -> bool:
    """Print each claim's first line in bold and the rest indented. Tell whether there were any."""
    listed = list(claims)
    for title, *lines in listed:
        say(title, bold=True)
        say("\n".join(f"  {line}" for line in lines))
    return bool(listed)
