"""`factory spawn` and `factory tree`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.agents import family, family_spawn
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.text import one_line


def spawn(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The child's name, for --to.")],
    path: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Its repository; a new folder becomes one.")
    ] = None,
    mission: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="USD", help="Set aside from this factory's budget.")
    ] = None,
) -> None:
    """Make or adopt a factory in another repository. Run it again to change path or budget."""
    child, is_new = family_spawn.spawn(open_current_factory(), name.lower(), path, mission, budget)
    verb = "Made" if is_new else "Adopted"
    say(f"{verb} the child factory {child.name} in {child.path}", bold=True)
    say(f'Give it a card: factory task "TITLE" --to {child.name}')


def tree(as_json: AsJson = False) -> None:
    """Show this factory's family: cards, money and daemons."""
    factory = open_current_factory()
    top = family.family_tree(factory.store)
    parent = factory.store.state.family.parent
    lineage = parent.lineage if parent else ()
    if as_json:
        say_json(asdict(top) | {"lineage": lineage})
        return
    if lineage:
        say(f"Below: {' > '.join(lineage)}")
    for member, lead, indent in top.walk():
        say(f"{lead}{member.name}  {member.path}  ({member.facts})")
        for note in filter(None, (member.mission, member.problem)):
            say(indent + one_line(note, 400))
    if not (top.children or lineage):
        say("It has no children. Make one: factory spawn NAME --path DIR")
