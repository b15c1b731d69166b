"""`factory migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.cli.output import say, warn
from bandit_py.core.text import count, one_line


def migrate_project(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
) -> None:
    """Read a .serf/ folder, or wisbech/bandit's .bandit/, into this factory. Safe to repeat."""
    from bandit_py.actions.maintain.migrate.migration import migrate

    done = migrate(Path.cwd(), warn, dry_run)
    found = done.found
    places = " and ".join(f"{source.name}/" for source in done.sources)
    verb = "Would carry over" if dry_run else "Carried over"
    say(f"{verb} {count(len(done.cards), 'new card')} from {places}", bold=True)
    for card in done.cards:
        say(f"  {card.column:<12}{one_line(card.spec.title, 80)}")
    for line in (*found.files, *(f"config.json: {key}" for key in found.config)):
        say(f"  {line}")
    if found.left:
        say("Not carried over", "yellow", bold=True)
    for line in dict.fromkeys(found.left):
        say(f"  {line.replace(f'{done.sources[0].parent}/', '')}")
    if dry_run:
        say("Nothing was changed. A real run moves an earlier .bandit/, whole, to .bandit.old/.")
    else:
        say(f"The source is intact in {places}. Next: factory init, to find the project's checks.")
