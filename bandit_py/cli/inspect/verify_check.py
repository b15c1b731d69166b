"""`factory verify` and `factory check`, which run the gate by hand."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bandit_py.actions.factory import factory_at, find_project
from bandit_py.cli.gate_output import say_findings, say_gate
from bandit_py.cli.options import Allow, AsJson, CardId, Checks, Repeat, given, open_current_factory
from bandit_py.cli.output import say, say_json, warn
from bandit_py.core.describe.findings import gate_findings
from bandit_py.core.describe.json_views import findings_view
from bandit_py.core.text import count

if TYPE_CHECKING:
    from bandit_py.actions.inspect.verify_check import Verification


def verify(number: CardId, as_json: AsJson = False) -> None:
    """Reproduce a done card's red and green from scratch. Exits 1 if that fails."""
    from bandit_py.actions.inspect import verify_check

    factory = open_current_factory()
    warn(f"Running the checks of card {number} again, in new workspaces...")
    _say_proof(verify_check.verify(factory, number), as_json, "Reproduced", "Not reproduced")


def check(
    ref: Annotated[str, typer.Argument(metavar="REF", help="A branch or commit.")] = "HEAD",
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Compare with this, not the main branch.")
    ] = None,
    checks: Checks = None,
    repeat: Repeat = None,
    allow: Allow = None,
    fail_on_concerns: Annotated[
        bool, typer.Option("--fail-on-concerns", help="Exit 1 on a concern too, though green.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run the gate on a branch against its merge base, with no card and no agent."""
    from bandit_py.actions.inspect import verify_check

    factory = factory_at(find_project(Path.cwd()), warn)
    if ref == "HEAD" and factory.git.ask("--no-optional-locks", "status", "--porcelain"):
        warn("Only commits are checked: your uncommitted changes are not.")
    proof = verify_check.check(factory, ref, base, given(checks=checks, repeat=repeat, allow=allow))
    _say_proof(proof, as_json, "Green", "Red")
    if fail_on_concerns and proof.result.concerns:
        raise typer.Exit(1)


def _say_proof(proof: "Verification", as_json: bool, green_label: str, red_label: str) -> None:
    """Print a gate's result under one of the two labels, and exit with 1 if it fell short."""
    result = proof.result
    if as_json:
        verdict = {"green": proof.shortfall is None, "cause": proof.shortfall}
        say_json(result.model_dump(mode="json") | findings_view(result) | verdict)
    else:
        say(f"{result.base[:8]} → {result.commit[:8]}", bold=True)
        say_gate(proof.read_output, result, full=False, indent="  ")
        say_findings(gate_findings(result), indent="  ")
        if proof.shortfall:
            say(f"{red_label}: {proof.shortfall}.", "red")
        elif result.concerns:
            concerns = count(len(result.concerns), "concern")
            say(f"{green_label}: evidence {result.evidence}, with {concerns}.", "yellow")
        else:
            say(f"{green_label}: evidence {result.evidence}.", "green")
    if proof.shortfall is not None:
        raise typer.Exit(1)
