"""The tools that set a factory up, and run its daemon and its gate."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from bandit_py.actions.factory import factory_at, find_project
from bandit_py.actions.steer import pause_stop
from bandit_py.core.describe.json_views import findings_view
from bandit_py.core.errors import FactoryError
from bandit_py.mcp.tools.common import (
    WARNINGS,
    Allow,
    Checks,
    Result,
    gate_view,
    open_current_factory,
    without_none,
)


def init(
    preset: Annotated[
        str | None,
        Field(
            description="base, brownfield, python-api, api-node, react-vite, nextjs, solidity or "
            "anchor. In an empty folder a preset makes the repository too."
        ),
    ] = None,
) -> Result:
    """Set up a factory in this git repository, and detect its checks. Safe to repeat."""
    from bandit_py.actions.everyday import init_checks, init_repository, presets
    from bandit_py.actions.everyday.init import initialise, written_config

    chosen = None
    if preset is not None:
        chosen = presets.load_preset(preset)
        init_repository.make_repository(Path.cwd())
    factory, is_new = initialise(Path.cwd(), WARNINGS.append, recommended=True)
    scaffold = presets.apply_preset(factory, chosen).scaffold if chosen else None
    if found := init_checks.write_checks(factory):
        WARNINGS.extend(found.missing)
    if not (checks := written_config(factory).get("checks")):
        WARNINGS.append("No checks were found, so a card is tested only by its own.")
    return {
        "folder": str(factory.project.home),
        "is_new": is_new,
        "checks": checks or [],
        "scaffold_card": scaffold.id if scaffold else None,
    }


def run(
    workers: Annotated[int | None, Field(ge=1, description="How many actors work at once.")] = None,
    phases: Annotated[
        bool, Field(description="First make cards of the phases that `spec` wrote.")
    ] = False,
) -> Result:
    """Start the daemon in the background and return at once. Agents then do every card, which
    costs money, and proven work lands. It outlives this chat: follow it with `status`."""
    factory = open_current_factory()
    made: Result = {}
    factory.require_human()
    if phases:
        from bandit_py.actions.planning.spec_principles import spec_cards

        progress = spec_cards(factory, yes=False)
        WARNINGS.extend(progress.notes)
        made = {"cards": progress.cards}
    if pause_stop.is_running(factory):
        return made | {"started": False, "said": "A daemon runs already, and takes new cards."}
    arguments = ["start"]
    if workers:
        arguments.append(f"--workers={workers}")
    pid, said = pause_stop.detach(factory, arguments)
    return made | {"started": True, "pid": pid, "said": said}


def stop() -> Result:
    """End the daemon. Running turns stop, and their edits are kept."""
    return {"was_running": pause_stop.stop(open_current_factory())}


def check(
    ref: Annotated[str, Field(description="A branch or commit.")] = "HEAD",
    base: Annotated[
        str | None, Field(description="Compare with this, not the main branch.")
    ] = None,
    checks: Checks = None,
    allow: Allow = None,
) -> Result:
    """Run the gate on a commit against its merge base, in a clean workspace: the project's checks
    and any given here. It needs no card and no agent. A green may come with concerns."""
    from bandit_py.actions.inspect import verify_check

    if "\0" in f"{ref}{base}":
        raise FactoryError("ref or base holds a NUL character. Fix it and try again.")
    factory = factory_at(find_project(Path.cwd()), WARNINGS.append)
    if ref == "HEAD" and factory.git.ask("--no-optional-locks", "status", "--porcelain"):
        WARNINGS.append("Only commits are checked: the uncommitted changes are not.")
    proof = verify_check.check(factory, ref, base, without_none(checks=checks, allow=allow))
    result = proof.result
    verdict = {"green": not proof.shortfall, "cause": proof.shortfall, "evidence": result.evidence}
    ends = {"base": result.base, "commit": result.commit}
    return verdict | ends | findings_view(result) | gate_view(result, proof.read_output)
