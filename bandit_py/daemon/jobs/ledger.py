"""Reads the measures: around a lever's landing, and on their schedules."""

import time

from bandit_py.core import events as e
from bandit_py.core.ledger.measures import Measure, Movement
from bandit_py.core.ledger.state import LeverPull
from bandit_py.core.redaction import for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.core.state import State
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.gate.ledger import NoReadingError, read_measure, with_old_instrument
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.steps.context import ProjectServices
from bandit_py.store.store import Store
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import choose_sandbox


def survey(job_context: JobContext) -> None:
    card = int(job_context.subject)
    with job_context.store.locked() as state:
        if not (pull := state.ledger.pulls.get(card)):
            return
        check_runner = measuring_runner(job_context.services, state, job_context.cancel_token)
        measures = [
            g.measure for g in state.ledger.measures.values() if _can_speak(g.measure, pull)
        ]
    parent, moves, problems = job_context.services.git.resolve(f"{pull.commit}^"), {}, {}
    for measure in measures:
        try:
            if not parent:
                raise NoReadingError(f"git has no commit before {pull.commit[:8]}")
            usable = for_use(measure, job_context.store.secrets)
            before = pull.before.get(measure.name) or read_measure(check_runner, usable, parent)
            commit = with_old_instrument(job_context.services.git, measure, parent, pull.commit)
            moves[measure.name] = Movement(
                before=before, after=read_measure(check_runner, usable, commit)
            )
        except (NoReadingError, MissingKeyError) as error:
            problems[measure.name] = str(error)
    with job_context.store.locked() as state:
        for name in (measure.name for measure in measures if not state.ledger.holds(measure)):
            moves.pop(name, None)
            problems.pop(name, None)
        if (latest := state.ledger.pulls.get(card)) and latest.commit == pull.commit:
            job_context.store.append(
                e.LeverPulled(name=pull.lever, by_card=card, moves=moves, problems=problems)
            )


def _can_speak(measure: Measure, pull: LeverPull) -> bool:
    """Outside data that has had no time to move must not count as flat."""
    if not (period := measure.every_seconds):
        return True
    return measure.name in pull.before and time.time() >= pull.landed_at + period


def read_on_schedule(job_context: JobContext) -> None:
    with job_context.store.locked() as state:
        measures = state.ledger.due_measures(time.time())
        check_runner = measuring_runner(job_context.services, state, job_context.cancel_token)
    for measure in measures:
        record_reading(job_context.store, check_runner, measure)


def record_reading(store: Store, check_runner: CheckRunner, measure: Measure) -> e.MeasureRead:
    reading = _read_now(store, check_runner, measure)
    with store.locked() as state:
        if state.ledger.holds(measure):
            store.append(reading)
    return reading


def _read_now(store: Store, check_runner: CheckRunner, measure: Measure) -> e.MeasureRead:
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
    unhooked = state.settings.model_copy(update={"hooks": {}, "temporal": None})
    settings = for_use(unhooked, services.secrets)
    sandbox = choose_sandbox(services.git, settings, state.hidden_origins())
    return CheckRunner(services.pool, settings, sandbox, cancel_token, services.blobs.put_text)
