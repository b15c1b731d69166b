"""`factory bandit`."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bandit_py.cli.options import AsJson, given, open_current_factory
from bandit_py.cli.output import say, say_json
from bandit_py.core.config.settings import Lean, Settings
from bandit_py.core.errors import FactoryError

NO_POOL = """No pool is set, so one agent does every card. To set one, add to config.json:
  "pool": [{"agent": "claude", "model": "haiku"}, {"agent": "claude", "model": "opus"}]"""


def bandit(
    replay: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Run the policy over a CSV: task,arm,solved,cost_usd."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Shuffles the replay.")] = 0,
    lean: Annotated[
        str | None, typer.Option(metavar="WAY", help="For the replay: cheap, balanced or sure.")
    ] = None,
    false_passes: Annotated[
        float,
        typer.Option(metavar="RATE", help="For the replay: the share of wrong answers that pass."),
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Show what the governor has learned of each actor in the pool, and of each lever."""
    from bandit_py.actions.learn import governor

    summary: dict[str, float] = {}
    levers = []
    if replay:
        result = governor.replay_table(replay, seed, _read_lean(lean), false_passes)
        keys = ("solved", "cost_per_task", "tasks", "landed_wrong")
        summary = {key: getattr(result, key) for key in keys}
        arms = governor.arm_views(result.arms)
    elif lean:
        raise FactoryError("--lean is for --replay. For real cards, set `lean` in config.json.")
    elif false_passes:
        raise FactoryError("--false-passes is for a replay. Add --replay FILE.")
    else:
        with open_current_factory().session() as state:
            arms = governor.arm_views(governor.pool_arms(state))
            levers = governor.lever_posteriors(state)
    if as_json:
        say_json(summary | {"arms": list(map(asdict, arms)), "levers": list(map(asdict, levers))})
        return
    for arm in arms:
        say(str(arm), bold=True)
        for stage in arm.tried:
            say(f"  {stage}")
    if levers:
        say("Levers: the chance that a pull pays", bold=True)
        say("\n".join(f"  {lever}" for lever in levers))
    if arms or levers:
        say("\nEach plot is a chance of success, with its 90% interval.")
    if not arms:
        say(NO_POOL)
    if summary:
        solved, cost, tasks, wrong = summary.values()
        say(f"Solved {solved:.1%} of {tasks:,} tasks, at ${cost:.3f} a task.", bold=True)
        if false_passes:
            say(f"Another {wrong:.1%} passed the gate with a wrong answer.")


def _read_lean(typed: str | None) -> Lean:
    """Return the typed `--lean`, or else the project's setting, or else the default."""
    if typed is None:
        with (
            suppress(FactoryError),
            open_current_factory().session() as state,
        ):  # A replay needs no project.
            return state.settings.lean
    return Settings.read(given(lean=None if typed is None else typed.lower()), "The flag").lean
