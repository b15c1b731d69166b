"""`factory harnesses`."""

import shlex
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from bandit_py.actions.agents import harnesses
from bandit_py.cli.options import AsJson, Model, given, listing_group, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.describe.amounts import describe_spending
from bandit_py.core.text import one_line

Name = Annotated[str, typer.Argument(metavar="NAME", help="The profile.")]


def list_harnesses(as_json: AsJson = False) -> None:
    """List the profiles. A star marks those in use."""
    listed = harnesses.list_harnesses(open_current_factory())
    if as_json:
        say_json(list(map(_harness_view, listed)))
        return
    width = max(len(entry.profile.name) for entry in listed)
    is_shared = len([entry for entry in listed if entry.roles]) > 1
    for entry in listed:
        profile = entry.profile
        note = "" if entry.is_installed else "  (not installed)"
        if entry.roles and is_shared:
            note += f"  plays {', '.join(entry.roles)}"
        line = f"{profile.name:<{width}}  {profile.protocol:<8}  {entry.command or 'built in'}"
        if entry.roles:
            say(f"* {line}{note}", "green")
        else:
            say(f"  {line}{note}", None if entry.is_installed else "bright_black")


def _harness_view(entry: harnesses.ListedHarness) -> dict[str, object]:
    """Return a listed agent profile as `--json` prints it."""
    own = entry.profile.model_dump(include={"name", "protocol", "model"})
    use = {"installed": entry.is_installed, "active": bool(entry.roles), "roles": entry.roles}
    return own | {"command": entry.command} | use


harnesses_group = listing_group("The profiles by which agents are reached.", list_harnesses)


@harnesses_group.command(context_settings={"ignore_unknown_options": True})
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
    words = command or [""]
    program = words[0]
    args = words[1:]
    fields = given(name=name, protocol=protocol.lower(), command=program or None, args=args or None)
    harnesses.add_harness(open_current_factory(), fields | given(model=model, key_env=key_env))
    say(f"Added .bandit/harnesses/{name}.json. Try it: factory harnesses test {shlex.quote(name)}")


@harnesses_group.command()
def remove(name: Name) -> None:
    """Remove one of the project's own profiles."""
    harnesses.remove_harness(open_current_factory(), name)
    say(f"Removed the profile {name}.")


@harnesses_group.command("test")
def try_out(name: Name, model: Model = None, as_json: AsJson = False) -> None:
    """Run one tiny turn, and show what the agent says about itself."""
    tryout = harnesses.try_harness(open_current_factory(), name, model)
    advertised = tryout.advertised
    if as_json:
        say_json(to_jsonable_python(tryout))
        return
    say(
        f"{name} answered in {tryout.seconds:.1f} s: {one_line(tryout.reply) or '(nothing)'}",
        "green",
    )
    rows = {
        "Agent": advertised.agent if advertised else None,
        "Advertises": ", ".join(advertised.features) if advertised else None,
        "Model": tryout.model,
        "Spent": describe_spending(tryout.usage) if tryout.usage else "not reported",
    }
    for label, value in rows.items():
        if value:
            say(f"  {label:<11}{value}")
