"""`factory clean`."""

from typing import Annotated

import typer

from bandit_py.cli.options import open_current_factory
from bandit_py.cli.output import say
from bandit_py.core.text import count


def clean_up(
    days: Annotated[
        float,
        typer.Option("--older-than", metavar="DAYS", min=0, help="Spare cards done since then."),
    ] = 7,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Prune finished cards' transcripts, merged branches and idle workspaces."""
    from bandit_py.actions.maintain.clean import clean

    removed = clean(open_current_factory(), days, dry_run)
    verb = "Would remove" if dry_run else "Removed"
    kept = "Unlanded work stays"
    if days:
        kept += f", and so does all of a card done in the last {days:g} days"
    say(
        f"{verb} {count(len(removed.transcripts), 'transcript')}, "
        f"{count(len(removed.refs), 'git ref')} and "
        f"{count(len(removed.folders), 'cached folder')}. {kept}."
    )
    if removed.has_daemon:
        say("The daemon keeps its workspaces and package caches. They go if you stop it first.")
