"""`factory serf`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from bandit_py.actions.agents import serfs
from bandit_py.cli.options import Agent, AsJson, Model, given, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import list_some, one_line


def serf(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The new serf.")] = None,
    role: Annotated[
        str | None, typer.Option("--role", metavar="ROLE", help="Start from this role's prompt.")
    ] = None,
    mission: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    card: Annotated[
        int | None, typer.Option(metavar="ID", min=1, help="Give it this card.")
    ] = None,
    agent: Agent = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Make a serf that can be summoned or given cards. With no name, show the crew."""
    fields = given(role=role, mission=mission, agent=agent, model=model)
    if name is not None:
        serfs.add_serf(open_current_factory(), name.lower(), fields, card)
        task = f", and does card {card}" if card else ""
        say(f"The serf {name.lower()} is in .bandit/serfs/{name.lower()}/{task}.", err=as_json)
    elif fields or card:
        raise FactoryError("Name the serf, as in: factory serf db-expert --mission TEXT")
    elif not as_json:
        for member in serfs.crew_tree(open_current_factory()):
            say("\n".join(_tree_lines(member, "", "")))
    if as_json:
        say_json(list(map(_member_view, serfs.crew_tree(open_current_factory()))))


def _member_view(member: serfs.CrewMember) -> dict[str, object]:
    """Return a serf and those below it as `--json` prints them."""
    return {
        "name": member.name,
        "mission": member.serf.mission,
        "seat": member.seat or None,
        "called_for_one_card": member.one_shots,
        "children": list(map(_member_view, member.children)),
    }


def _tree_lines(member: serfs.CrewMember, lead: str, indent: str) -> Iterator[str]:
    """Yield the lines that draw a serf and those below it as a tree.

    `lead` starts its own line, and `indent` starts those below.
    """
    seat = f" [{member.seat}]" if member.seat else ""
    yield f"{lead}{member.name}{seat}  {one_line(member.serf.mission or '', 70)}".rstrip()
    for child in member.children:
        is_last = child is member.children[-1] and not member.one_shots
        if is_last:
            yield from _tree_lines(child, f"{indent}└─ ", f"{indent}   ")
        else:
            yield from _tree_lines(child, f"{indent}├─ ", f"{indent}│  ")
    if member.one_shots:
        yield f"{indent}└─ called for one card: {list_some(member.one_shots)}"
