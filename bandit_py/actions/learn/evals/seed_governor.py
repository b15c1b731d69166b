"""Tells the governor how the pool's arms did at their first tries."""

from collections import Counter

from bandit_py.actions.everyday.init import installed_agents
from bandit_py.actions.factory import Factory
from bandit_py.actions.learn.evals.saved_runs import EvalRun
from bandit_py.core import events as e
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.errors import RefusedError
from bandit_py.store.log import Log


def seed_governor(factory: Factory, run: EvalRun) -> Counter[str]:
    """The number of tries, by arm. Variants with other prompts are not what the pool would run."""
    options = RunOptions(first_installed=next(iter(installed_agents(factory)), None), visible=())
    name = f"{run.number}-{run.token}"
    with factory.session() as state:
        arms = {seat: label for label, seat in state.pool(options).items()}
        tries = tuple(
            (arms[variant.seat], trial.first_try, trial.first_cost_usd)
            for trial in (run.trials if run.plan.role == "actor" else ())
            if (variant := run.plan.variants[trial.slot.variant]).seat in arms
            if trial.first_try and not (trial.is_void or variant.is_edited)
        )
        if not tries:
            raise RefusedError(
                f"Run {run.number} has no trial by an entry of `pool` in config.json. Add its "
                "agents and models there, or try the pool: factory eval --pool --budget USD"
            )
        log = (event for event, _ in Log(factory.project.events).read_tail())
        if any(isinstance(event, e.GovernorSeeded) and event.run == name for event in log):
            raise RefusedError(f"Run {run.number} has seeded the governor already: factory bandit")
        factory.store.append(e.GovernorSeeded(run=name, tries=tries))
    return Counter(arm for arm, _, _ in tries)
