"""Reads the measures: around a lever's landing, and on their schedules."""

import time

from bandit_py.core import events as e
from bandit_py.core.ledger import Pull
from bandit_py.core.measures import Measure, Movement
from bandit_py.core.redaction import for_use
from bandit_py.core.secrets import MissingKeyError
from bandit_py.core.state import State
from bandit_py.daemon.assignment import Site
from bandit_py.daemon.chores import Duty
from bandit_py.gate.bench import Bench
from bandit_py.gate.instruments import NoReadingError, read_measure, with_old_instrument
from bandit_py.store.store import Store
from bandit_py.system.process import Leash
from bandit_py.system.sandbox import choose_sandbox


def survey(duty: Duty) -> None:
    card = int(duty.subject)
    with duty.store.locked() as state:
        if not (pull := state.ledger.pulls.get(card)):
            return
        bench = measuring_bench(duty.site, state, duty.leash)
        measures = [g.measure for g in state.ledger.gauges.values() if _can_speak(g.measure, pull)]
    parent, moves, problems = duty.site.git.resolve(f"{pull.commit}^"), {}, {}
    for measure in measures:
        try:
            if not parent:
                raise NoReadingError(f"git has no commit before {pull.commit[:8]}")
            usable = for_use(measure, duty.store.secrets)
            before = pull.before.get(measure.name) or read_measure(bench, usable, parent)
            commit = with_old_instrument(duty.site.git, measure, parent, pull.commit)
            moves[measure.name] = Movement(before=before, after=read_measure(bench, usable, commit))
        except (NoReadingError, MissingKeyError) as error:
            problems[measure.name] = str(error)
    with duty.store.locked() as state:
        for name in (measure.name for measure in measures if not state.ledger.holds(measure)):
            moves.pop(name, None)
            problems.pop(name, None)
        if (latest := state.ledger.pulls.get(card)) and latest.commit == pull.commit:
            duty.store.append(
                e.LeverPulled(name=pull.lever, by_card=card, moves=moves, problems=problems)
            )


def _can_speak(measure: Measure, pull: Pull) -> bool:
    """Outside data that has had no time to move must not count as flat."""
    if not (period := measure.every_seconds):
        return True
    return measure.name in pull.before and time.time() >= pull.landed_at + period


def read_on_schedule(duty: Duty) -> None:
    with duty.store.locked() as state:
        measures = state.ledger.due_measures(time.time())
        bench = measuring_bench(duty.site, state, duty.leash)
    for measure in measures:
        record_reading(duty.store, bench, measure)


def record_reading(store: Store, bench: Bench, measure: Measure) -> e.MeasureRead:
    reading = _read_now(store, bench, measure)
    with store.locked() as state:
        if state.ledger.holds(measure):
            store.append(reading)
    return reading


def _read_now(store: Store, bench: Bench, measure: Measure) -> e.MeasureRead:
    try:
        if not (commit := bench.pool.git.resolve("HEAD")):
            raise NoReadingError("the repository has no commit")
        values = read_measure(bench, for_use(measure, store.secrets), commit)
        return e.MeasureRead(name=measure.name, values=values)
    except (NoReadingError, MissingKeyError) as error:
        return e.MeasureRead(name=measure.name, problem=str(error))


def measuring_bench(site: Site, state: State, leash: Leash) -> Bench:
    unhooked = state.settings.model_copy(update={"hooks": {}, "temporal": None})
    settings = for_use(unhooked, site.secrets)
    sandbox = choose_sandbox(site.git, settings, state.hidden_origins())
    return Bench(site.pool, settings, sandbox, leash, site.blobs.put_text)
