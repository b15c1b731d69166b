"""`factory refine`."""

import math
from collections.abc import Sequence
from threading import Event
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.interrupts import calling_on_interrupt
from bandit_py.actions.learn import refiner_decisions, refiner_pass
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json, warn
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.refiner.describe import describe_edit
from bandit_py.core.refiner.edits import RefinerEdit


def refine(
    force: Annotated[
        bool, typer.Option("--force", help="Also look at failures that are rare, or were seen.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Ask the refiner and show its edits, but keep none.")
    ] = False,
    budget: Annotated[
        float | None,
        typer.Option(metavar="USD", help="The most to spend on trying the edits first."),
    ] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Show every pass, and how its edits stand.")
    ] = False,
    approve: Annotated[
        int | None, typer.Option(metavar="ID", help="Put a waiting edit on trial.")
    ] = None,
    reject: Annotated[int | None, typer.Option(metavar="ID", help="Drop a waiting edit.")] = None,
    rollback: Annotated[
        int | None, typer.Option(metavar="ID", help="Undo an edit, byte for byte.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Edit the crew from recurring failures and feedback. Exits 1 if the proposal is dropped."""
    decisions = (
        (refiner_decisions.approve, approve),
        (refiner_decisions.reject, reject),
        (refiner_decisions.roll_back, rollback),
    )
    asked = [(decide, number) for decide, number in decisions if number is not None]
    wants_pass = force or dry_run or budget is not None
    modes = [mode for mode in (*asked, history, wants_pass) if mode]
    if len(modes) > 1:
        raise FactoryError("--history, --approve, --reject and --rollback each go alone. Give one.")
    if budget is not None and not 0 < budget < math.inf:
        raise FactoryError(f"--budget {budget:g} is no amount to spend. Write it as in --budget 5.")
    if budget and dry_run:
        raise FactoryError("--dry-run tries nothing on the eval set, so it takes no --budget.")
    factory = open_current_factory()
    if asked:
        [(decide, number)] = asked
        edit = decide(factory, number)
        if as_json:
            say_json(_edit_view(factory, edit))
        else:
            _say_edit(factory, edit)
    elif history:
        _say_passes(
            factory,
            refiner_decisions.history(factory),
            as_json,
            "The refiner has made no pass yet.",
        )
    else:
        _run_pass(factory, force, dry_run, budget, as_json)


def _run_pass(
    factory: Factory, force: bool, dry_run: bool, budget: float | None, as_json: bool
) -> None:
    """Run one pass of the refiner and print its edits. Exit with 1 if its proposal is dropped."""
    # A stopping daemon interrupts this command, and the turn's cost must still be recorded.
    stop = Event()
    with calling_on_interrupt(lambda _: stop.set()):
        passed = refiner_pass.refine(factory, force, dry_run, budget, warn, stop)
    if not passed:
        message = "No recent card has failed." if force else "No failure recurs. See also --force."
        _say_passes(factory, [], as_json, message)
        return
    _say_passes(factory, [passed], as_json, "")
    if dry_run:
        warn("This was a dry run: no edit was kept.")
    if passed.failed:
        raise typer.Exit(1)


def _say_passes(
    factory: Factory, passes: Sequence[e.RefinerPassed], as_json: bool, empty_message: str
) -> None:
    """Print the edits and notes of the refiner's passes, or `empty_message` if there are none."""
    if as_json:
        say_json([_pass_view(factory, passed) for passed in passes])
        return
    for passed in passes:
        for edit in passed.edits:
            _say_edit(factory, edit)
        if passed.note:
            say(f"The pass after event {passed.seen}: {passed.note}")
    if not passes:
        say(empty_message)


def _say_edit(factory: Factory, edit: RefinerEdit) -> None:
    """Print one of the refiner's edits: its status, its reason and its diff."""
    say(describe_edit(edit), bold=True)
    say(f"  for {edit.signature} (events {', '.join(map(str, edit.events))}): {edit.reason}")
    for line in refiner_decisions.diff(factory, edit).split("\n"):
        say(f"  {line}", {"+": "green", "-": "red"}.get(line[:1]))


def _pass_view(factory: Factory, passed: e.RefinerPassed) -> dict[str, object]:
    """Return a pass of the refiner and its edits as `--json` prints them."""
    edits = [_edit_view(factory, edit) for edit in passed.edits]
    return passed.model_dump(include={"seen", "note", "failed"}) | {"edits": edits}


def _edit_view(factory: Factory, edit: RefinerEdit) -> dict[str, object]:
    """Return one of the refiner's edits, with its diff, as `--json` prints it."""
    shown = {"path": edit.path, "diff": refiner_decisions.diff(factory, edit)}
    return edit.model_dump(exclude={"changes"}) | shown
