"""`factory harnesses`."""

import shlex
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from bandit_py.actions.agents import harnesses as actions
from bandit_py.cli.options import AsJson, Model, given, here, listing_group
from bandit_py.cli.output import say, say_json
from bandit_py.core.describe.events import describe_spending
from bandit_py.core.text import one_line

Name = Annotated[str, typer.Argument(metavar="NAME", help="The profile.")]


def list_harnesses(as_json: AsJson = False) -> None:
    """List the profiles. A star marks those in use."""
    listed = actions.list_harnesses(here())
    if as_json:
        say_json(list(map(_view, listed)))
        return
    width = max(len(entry.profile.name) for entry in listed)
    is_shared = sum(bool(entry.roles) for entry in listed) > 1
    for entry in listed:
        profile = entry.profile
        note = "" if entry.is_installed else "  (not installed)"
        note += f"  plays {', '.join(entry.roles)}" if entry.roles and is_shared else ""
        line = f"{profile.name:<{width}}  {profile.protocol:<8}  {entry.command or 'built in'}"
        colour = "green" if entry.roles else None if entry.is_installed else "bright_black"
        say(f"{'*' if entry.roles else ' '} {line}{note}", colour)


def _view(entry: actions.ListedHarness) -> dict[str, object]:
    own = entry.profile.model_dump(include={"name", "protocol", "model"})
    use = {"installed": entry.is_installed, "active": bool(entry.roles), "roles": entry.roles}
    return own | {"command": entry.command} | use


harnesses = listing_group("The profiles by which agents are reached.", list_harnesses)


@harnesses.command(context_settings={"ignore_unknown_options": True})
def add(
    name: Name,
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="COMMAND", help="A program and its arguments, or a URL."),
    ] = None,
    protocol: Annotated[
        str,
        typer.Option("--protocol", metavar="PROTOCOL", help="headless, acp, herdr, api or uhp."),
    ] = "headless",
    model: Model = None,
    key_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="The variable that holds a host's key.")
    ] = None,
) -> None:
    """Add a profile. Put -- before a command whose flags are also these."""
    program, *args = command or [""]
    fields = given(name=name, protocol=protocol.lower(), command=program or None, args=args or None)
    actions.add_harness(here(), fields | given(model=model, key_env=key_env))
    say(f"Added .bandit/harnesses/{name}.json. Try it: factory harnesses test {shlex.quote(name)}")


@harnesses.command()
def remove(name: Name) -> None:
    """Remove one of the project's own profiles."""
    actions.remove_harness(here(), name)
    say(f"Removed the profile {name}.")


@harnesses.command("test")
def try_out(name: Name, model: Model = None, as_json: AsJson = False) -> None:
    """Run one tiny turn, and show what the agent says about itself."""
    tryout = actions.try_harness(here(), name, model)
    advertised = tryout.advertised
    if as_json:
        say_json(to_jsonable_python(tryout))
        return
    say(
        f"{name} answered in {tryout.seconds:.1f} s: {one_line(tryout.reply) or '(nothing)'}",
        "green",
    )
    rows = {
        "Agent": advertised and advertised.agent,
        "Advertises": advertised and ", ".join(advertised.features),
        "Model": tryout.model,
        "Spent": describe_spending(tryout.usage) if tryout.usage else "not reported",
    }
    for label, value in rows.items():
        if value:
            say(f"  {label:<11}{value}")
