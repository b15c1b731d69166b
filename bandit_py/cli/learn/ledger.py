"""`factory measure` and `factory lever`."""

import re
from collections.abc import Iterable
from typing import Annotated

import typer

from bandit_py.actions.learn import ledger as goals
from bandit_py.cli.options import AsJson, given, here, listing_group
from bandit_py.cli.output import is_interactive, say, say_json
from bandit_py.core.describe.json_views import ledger_view
from bandit_py.core.errors import FactoryError
from bandit_py.core.ledger.describe import describe_ledger_event, lever_lines, measure_lines

Name = Annotated[str, typer.Argument(metavar="NAME", help="Lower-case letters, digits and -.")]
SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def list_measures(as_json: AsJson = False) -> None:
    """List the measures, with their readings."""
    ledger = goals.read_ledger(here())
    if as_json:
        say_json(ledger_view(ledger)["measures"])
    elif not say_claims(map(measure_lines, ledger.measures.values())):
        say("No measures yet. Add one: factory measure add NAME COMMAND --source SOURCE")


measure = listing_group("The numbers that you care about.", list_measures)


@measure.command("add")
def add_measure(
    name: Name,
    command: Annotated[
        str, typer.Argument(metavar="COMMAND", help="It prints a number on its last line.")
    ],
    direction: Annotated[str, typer.Option(metavar="up|down", help="The good way.")] = "up",
    source: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Where its data comes from; by default NAME.")
    ] = None,
    repeat: Annotated[
        int | None, typer.Option(metavar="N", help="Readings each time, to know the noise (3).")
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="TIME", help="For outside data: as in 30m, 6h or 1d.")
    ] = None,
    floor: Annotated[
        float | None, typer.Option(metavar="NUMBER", help="A worse reading turns the gate red.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For one reading.")
    ] = None,
) -> None:
    """Add a measure: a command that prints a number."""
    fields = given(name=name.lower(), command=command, direction=direction.lower(), source=source)
    fields |= given(repeat=repeat, floor=floor, timeout_seconds=timeout)
    added = goals.add_measure(here(), fields | given(every_seconds=every and _seconds(every)))
    say(f"Added the measure {added.name}. Try it: factory measure read {added.name}")


@measure.command("read")
def read_measure(name: Name, as_json: AsJson = False) -> None:
    """Read a measure on HEAD now. Exits 1 if it gives no reading."""
    reading = goals.read_measure(here(), name.lower())
    say_json(reading.model_dump(mode="json")) if as_json else say(describe_ledger_event(reading))
    raise typer.Exit(not reading.values)


@measure.command("remove")
def remove_measure(name: Name) -> None:
    """Remove a measure, with its claim."""
    goals.remove_measure(here(), name.lower())
    say(f"Removed the measure {name.lower()}.")


def list_levers(as_json: AsJson = False) -> None:
    """List the levers, with their pulls."""
    ledger = goals.read_ledger(here())
    if as_json:
        say_json(ledger_view(ledger)["levers"])
    elif not say_claims(map(lever_lines, ledger.levers.values())):
        say("No levers yet. Add one: factory lever add NAME --measure MEASURE")


lever = listing_group("Kinds of work that may move a measure.", list_levers)


@lever.command("add")
def add_lever(
    name: Name,
    moves: Annotated[str, typer.Option("--measure", metavar="NAME", help="What it should move.")],
    hypothesis: Annotated[
        str, typer.Argument(metavar="HYPOTHESIS", help="The kind of work, in a sentence.")
    ] = "",
) -> None:
    """Add a hypothesis that a kind of work moves a measure."""
    name = name.lower()
    goals.add_lever(here(), {"name": name, "measure": moves.lower(), "hypothesis": hypothesis})
    say(f'Added the lever {name}. Pull it: factory task "TITLE" --lever {name}')


@lever.command("remove")
def remove_lever(name: Name) -> None:
    """Remove a lever, with its claim."""
    goals.remove_lever(here(), name.lower())
    say(f"Removed the lever {name.lower()}.")


@lever.command()
def thaw(name: Name) -> None:
    """Bring back a frozen or dead lever, and the cards that waited for it."""
    goals.thaw_lever(here(), name.lower())
    say(f"The lever {name.lower()} is back in play.")


@lever.command()
def propose() -> None:
    """Have the master suggest measures, levers and the next card, from plan.md and the ledger."""
    proposal = goals.propose(here())
    for m in proposal.measures:
        floor = "" if m.floor is None else f", floor {m.floor:g}"
        say(f"Measure {m.name} ({m.direction}, source {m.source}{floor}) runs: {m.command}")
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


@lever.command()
def approve() -> None:
    """Adopt the master's latest proposal."""
    card = goals.approve_proposal(here())
    say("Adopted." + (f" Added card {card.id}: {card.spec.title}" if card else ""))


def say_claims(claims: Iterable[list[str]]) -> bool:
    listed = list(claims)
    for title, *lines in listed:
        say(title, bold=True)
        say("\n".join(f"  {line}" for line in lines))
    return bool(listed)


def _seconds(text: str) -> float:
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)", text.strip().lower())):
        raise FactoryError(f"--every '{text}' is not a length of time. Write it as in 30m or 6h.")
    return float(found[1]) * SECONDS[found[2]]
