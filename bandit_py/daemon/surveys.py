"""Reads the measures: around a lever's landing, and on their schedules."""

from bandit_py.core import events as e
from bandit_py.core.measures import Measure, Move
from bandit_py.core.state import State
from bandit_py.daemon.assignment import Site
from bandit_py.daemon.chores import Duty
from bandit_py.gate.bench import Bench
from bandit_py.gate.instruments import NoReadingError, read_measure, with_old_instrument
from bandit_py.system.process import Leash
from bandit_py.system.sandbox import choose_sandbox


def survey(duty: Duty) -> None:
    card = int(duty.subject)
    with duty.store.locked() as state:
        pull, bench = state.ledger.pulls[card], measuring_bench(duty.site, state, duty.leash)
        measures = [gauge.measure for gauge in state.ledger.gauges.values()]
    parent, moves, problems = duty.site.git.resolve(f"{pull.commit}^"), {}, {}
    for measure in measures if parent else ():
        try:
            is_timed = measure.every_seconds is not None
            before = (
                pull.before.get(measure.name)
                if is_timed
                else read_measure(bench, measure, str(parent))
            )
            commit = with_old_instrument(duty.site.git, measure, str(parent), pull.commit)
            if before:
                moves[measure.name] = Move(
                    before=before, after=read_measure(bench, measure, commit)
                )
        except NoReadingError as error:
            problems[measure.name] = str(error)
    duty.record(e.LeverPulled(name=pull.lever, by_card=card, moves=moves, problems=problems))


def read_on_schedule(duty: Duty) -> None:
    with duty.store.locked() as state:
        measure = state.ledger.gauges[duty.subject].measure
        bench = measuring_bench(duty.site, state, duty.leash)
    duty.record(read_now(bench, measure))


def read_now(bench: Bench, measure: Measure) -> e.MeasureRead:
    try:
        if not (commit := bench.pool.git.resolve("HEAD")):
            raise NoReadingError("the repository has no commit")
        return e.MeasureRead(name=measure.name, values=read_measure(bench, measure, commit))
    except NoReadingError as error:
        return e.MeasureRead(name=measure.name, problem=str(error))


def measuring_bench(site: Site, state: State, leash: Leash) -> Bench:
    sandbox = choose_sandbox(site.git, state.settings, state.hidden_origins())
    return Bench(site.pool, state.settings, sandbox, leash, site.blobs.put_text)
