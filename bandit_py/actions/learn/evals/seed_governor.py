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
    """Record a run's first tries for the governor to learn from. Return their number, by arm."""
    options = RunOptions(first_installed=next(iter(installed_agents(factory)), None), visible=())
    name = f"{run.number}-{run.token}"
    with factory.transaction() as transaction:
        arms = {seat: label for label, seat in transaction.state.pool(options).items()}
        tries = []
        for trial in run.trials:
            variant = run.plan.variants[trial.slot.variant]
            # A variant with other prompts or attempts is not what the pool would run.
            is_changed = variant.is_edited or variant.checks_after_landing
            is_arm = run.plan.role == "actor" and variant.seat in arms and not is_changed
            if is_arm and trial.first_try and not trial.is_void:
                tries.append((arms[variant.seat], trial.first_try, trial.first_cost_usd))
        if not tries:
            raise RefusedError(
                f"Run {run.number} has no trial by an entry of `pool` in config.json. Add its "
                "agents and models there, or try the pool: factory eval --pool --budget USD"
            )
        log = (event for event, _ in Log(factory.project.events).read_tail())
        if any(isinstance(event, e.GovernorSeeded) and event.run == name for event in log):
            raise RefusedError(f"Run {run.number} has seeded the governor already: factory bandit")
        transaction.append(e.GovernorSeeded(run=name, tries=tuple(tries)))
    return Counter(arm for arm, _, _ in tries)
