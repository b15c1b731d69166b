"""`factory lever`."""

from typing import Annotated

import typer

from bandit_py.actions.learn import ledger
from bandit_py.cli.learn.ledger_shared import Name, say_claims
from bandit_py.cli.options import AsJson, listing_group, open_current_factory
from bandit_py.cli.output import is_interactive, say, say_json
from bandit_py.core.describe.json_views import ledger_view
from bandit_py.core.ledger.describe import lever_lines


def list_levers(as_json: AsJson = False) -> None:
    """List the levers, with their pulls."""
    state = ledger.read_ledger(open_current_factory())
    if as_json:
        say_json(ledger_view(state)["levers"])
    elif not say_claims(map(lever_lines, state.levers.values())):
        say("No levers yet. Add one: factory lever add NAME --measure MEASURE")


lever_group = listing_group("Kinds of work that may move a measure.", list_levers)


@lever_group.command("add")
def add_lever(
    name: Name,
    moves: Annotated[str, typer.Option("--measure", metavar="NAME", help="What it should move.")],
    hypothesis: Annotated[
        str, typer.Argument(metavar="HYPOTHESIS", help="The kind of work, in a sentence.")
    ] = "",
) -> None:
    """Add a hypothesis that a kind of work moves a measure."""
    name = name.lower()
    ledger.add_lever(
        open_current_factory(), {"name": name, "measure": moves.lower(), "hypothesis": hypothesis}
    )
    say(f'Added the lever {name}. Pull it: factory task "TITLE" --lever {name}')


@lever_group.command("remove")
def remove_lever(name: Name) -> None:
    """Remove a lever, with its claim."""
    ledger.remove_lever(open_current_factory(), name.lower())
    say(f"Removed the lever {name.lower()}.")


@lever_group.command()
def thaw(name: Name) -> None:
    """Bring back a frozen or dead lever, and the cards that waited for it."""
    ledger.thaw_lever(open_current_factory(), name.lower())
    say(f"The lever {name.lower()} is back in play.")


@lever_group.command()
def propose() -> None:
    """Have the master suggest measures, levers and the next card, from plan.md and the ledger."""
    proposal = ledger.propose(open_current_factory())
    for measure in proposal.measures:
        floor = "" if measure.floor is None else f", floor {measure.floor:g}"
        details = f"{measure.direction}, source {measure.source}{floor}"
        say(f"Measure {measure.name} ({details}) runs: {measure.command}")
    for suggested in proposal.levers:
        say(f"Lever {suggested.name} → {suggested.measure}: {suggested.hypothesis}")
    if card := proposal.card:
        lines = [f"Card for {card.lever}: {card.title}", card.body, *card.accept]
        say("\n  ".join(filter(None, lines)))
    if not (proposal.measures or proposal.levers or proposal.card):
        say("The master suggests nothing. Say in plan.md which numbers matter to you.")
    elif is_interactive() and typer.confirm("Adopt all of it?"):
        approve()
    else:
        say("Nothing is adopted yet. To adopt it: factory lever approve")


@lever_group.command()
def approve() -> None:
    """Adopt the master's latest proposal."""
    card = ledger.approve_proposal(open_current_factory())
    say("Adopted." + (f" Added card {card.id}: {card.spec.title}" if card else ""))
