"""`factory measure`."""

import re
from typing import Annotated

import typer

from bandit_py.actions.learn import ledger
from bandit_py.cli.learn.ledger_shared import Name, say_claims
from bandit_py.cli.options import AsJson, given, listing_group, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.describe.json_views import ledger_view
from bandit_py.core.errors import FactoryError
from bandit_py.core.ledger.describe import describe_ledger_event, measure_lines

UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def list_measures(as_json: AsJson = False) -> None:
    """List the measures, with their readings."""
    state = ledger.read_ledger(open_current_factory())
    if as_json:
        say_json(ledger_view(state)["measures"])
    elif not say_claims(map(measure_lines, state.measures.values())):
        say("No measures yet. Add one: factory measure add NAME COMMAND --source SOURCE")


measure_group = listing_group("The numbers that you care about.", list_measures)


@measure_group.command("add")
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
    if every is not None:
        # An empty text goes on as it is, to be refused with the other fields.
        fields["every_seconds"] = _parse_seconds(every) if every else every
    added = ledger.add_measure(open_current_factory(), fields)
    say(f"Added the measure {added.name}. Try it: factory measure read {added.name}")


@measure_group.command("read")
def read_measure(name: Name, as_json: AsJson = False) -> None:
    """Read a measure on HEAD now. Exits 1 if it gives no reading."""
    reading = ledger.read_measure(open_current_factory(), name.lower())
    if as_json:
        say_json(reading.model_dump(mode="json"))
    else:
        say(describe_ledger_event(reading))
    if not reading.values:
        raise typer.Exit(1)


@measure_group.command("remove")
def remove_measure(name: Name) -> None:
    """Remove a measure, with its claim."""
    ledger.remove_measure(open_current_factory(), name.lower())
    say(f"Removed the measure {name.lower()}.")


def _parse_seconds(text: str) -> float:
    """Return the seconds in a length of time such as 30m or 6h, or raise if it is not one."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)", text.strip().lower())
    if not found:
        raise FactoryError(f"--every '{text}' is not a length of time. Write it as in 30m or 6h.")
    return float(found[1]) * UNIT_SECONDS[found[2]]
