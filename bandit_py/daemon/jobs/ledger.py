"""Reads the measures: around a lever's landing, and on their schedules."""

import time

from bandit_py.core import events as e
from bandit_py.core.ledger.measures import Measure, Movement
from bandit_py.core.ledger.state import LeverPull
from bandit_py.core.redaction import for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.core.state import State
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.gate.ledger import NoReadingError, read_measure, with_base_measure_scripts
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.steps.context import ProjectServices
from bandit_py.store.store import Store
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import choose_sandbox


def measure_landing(job_context: JobContext) -> None:
    """Record how each measure moved across the commit that a lever's card has landed."""
    card = int(job_context.subject)
    with job_context.store.locked() as state:
        pull = state.ledger.pulls.get(card)
        if not pull:
            return
        check_runner = measuring_runner(job_context.services, state, job_context.cancel_token)
        known = (each.measure for each in state.ledger.measures.values())
        measures = [measure for measure in known if _has_had_time(measure, pull)]
    moves = {}
    problems = {}
    for measure in measures:
        try:
            moves[measure.name] = _movement(job_context.services, check_runner, measure, pull)
        except (NoReadingError, MissingKeyError) as error:
            problems[measure.name] = str(error)
    with job_context.store.transaction() as transaction:
        ledger = transaction.state.ledger
        for measure in measures:
            if not ledger.has_measure(measure):  # It was changed or removed meanwhile.
                moves.pop(measure.name, None)
                problems.pop(measure.name, None)
        latest = ledger.pulls.get(card)
        if latest and latest.commit == pull.commit:
            transaction.append(
                e.LeverPulled(name=pull.lever, by_card=card, moves=moves, problems=problems)
            )


def _movement(
    services: ProjectServices, check_runner: CheckRunner, measure: Measure, pull: LeverPull
) -> Movement:
    """Read the measure before and after the commit that pulled a lever."""
    parent = services.git.resolve(f"{pull.commit}^")
    if not parent:
        raise NoReadingError(f"git has no commit before {pull.commit[:8]}")
    usable = for_use(measure, services.secrets)
    before = pull.before.get(measure.name) or read_measure(check_runner, usable, parent)
    commit = with_base_measure_scripts(services.git, measure, parent, pull.commit)
    return Movement(before=before, after=read_measure(check_runner, usable, commit))


def _has_had_time(measure: Measure, pull: LeverPull) -> bool:
    """Tell whether the measure can show the landing's effect yet.

    Outside data that has had no time to move must not count as flat.
    """
    if not (period := measure.every_seconds):
        return True
    return measure.name in pull.before and time.time() >= pull.landed_at + period


def read_on_schedule(job_context: JobContext) -> None:
    """Read and record each measure whose period has passed."""
    with job_context.store.locked() as state:
        measures = state.ledger.due_measures(time.time())
        check_runner = measuring_runner(job_context.services, state, job_context.cancel_token)
    for measure in measures:
        record_reading(job_context.store, check_runner, measure)


def record_reading(store: Store, check_runner: CheckRunner, measure: Measure) -> e.MeasureRead:
    """Read the measure at HEAD, and record that unless the measure was changed meanwhile."""
    reading = _read_now(store, check_runner, measure)
    with store.transaction() as transaction:
        if transaction.state.ledger.has_measure(measure):
            transaction.append(reading)
    return reading


def _read_now(store: Store, check_runner: CheckRunner, measure: Measure) -> e.MeasureRead:
    """Return an event with the measure's values at HEAD, or with why it cannot be read."""
    try:
        if not (commit := check_runner.pool.git.resolve("HEAD")):
            raise NoReadingError("the repository has no commit")
        values = read_measure(check_runner, for_use(measure, store.secrets), commit)
        return e.MeasureRead(name=measure.name, values=values)
    except (NoReadingError, MissingKeyError) as error:
        return e.MeasureRead(name=measure.name, problem=str(error))


def measuring_runner(
    services: ProjectServices, state: State, cancel_token: CancelToken
) -> CheckRunner:
    """Return a check runner for the commands of measures, with no cache and no hidden files."""
    needed = state.settings.without_hooks_and_temporal()
    settings = for_use(needed, services.secrets)
    sandbox = choose_sandbox(services.git, settings, state.hidden_origins())
    return CheckRunner(services.pool, settings, sandbox, cancel_token, services.blobs.put_text)
