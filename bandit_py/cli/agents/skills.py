"""`factory skill`."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.agents import skills
from bandit_py.cli.options import AsJson, listing_group, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.text import one_line


def list_skills(as_json: AsJson = False) -> None:
    """List the skills, with their versions and who may call them."""
    found = skills.list_skills(open_current_factory())
    if as_json:
        say_json(found)
        return
    for skill in found:
        policies = ", ".join(f"{serf}: {policy}" for serf, policy in skill.policies.items())
        version = (skill.version or "unreadable")[:12]
        say(f"{skill.name} {version} ({policies or 'no serf'})", bold=True)
        if skill.problem:
            say(f"  {skill.problem}", "red")
        else:
            say(f"  {one_line(skill.description or '')}")
    if not found:
        say("No skills yet. Add one: factory skill add DIR")


skill_group = listing_group("SKILL.md folders that serfs can call.", list_skills)


@skill_group.command()
def add(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It holds a SKILL.md.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace another version.")] = False,
) -> None:
    """Copy a skill into .bandit/skills/."""
    added = skills.add_skill(open_current_factory(), folder, replace)
    say(f"The skill {added.name} is at version {(added.version or '')[:12]}.", bold=True)
    say(f"Give it to a serf: factory skill give {added.name} actor")


@skill_group.command()
def give(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The skill.")],
    serf: Annotated[str, typer.Argument(metavar="SERF", help="Who may call it.")],
    policy: Annotated[
        str, typer.Option(metavar="WORD", help="always, never, ask, or how many times a card.")
    ] = "always",
) -> None:
    """Give a serf a skill, or change its policy."""
    skills.give_skill(open_current_factory(), name.lower(), serf.lower(), policy)
    say(f"The {serf} has the skill {name}, with the policy {policy}.")
