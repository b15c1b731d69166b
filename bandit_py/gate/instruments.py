"""Reads a measure's instrument on a commit, in a workspace that no agent has touched."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from bandit_py.core.faults import FaultError
from bandit_py.core.measures import Measure, Values, read_number
from bandit_py.core.results import GateResult
from bandit_py.core.text import one_line, some, without_colour
from bandit_py.gate.bench import Bench
from bandit_py.gate.guard import globs
from bandit_py.gate.request import GateRequest
from bandit_py.gate.scripts import Scripts
from bandit_py.gate.tree import Tree
from bandit_py.system import commits, process
from bandit_py.system.git import Git
from bandit_py.system.output import Output
from bandit_py.system.preparation import SetupError, prepare, without_keys, workspace_env
from bandit_py.system.refs import current_target
from bandit_py.system.workspace import Workspace


class NoReadingError(Exception):
    pass


def read_measure(bench: Bench, measure: Measure, commit: str) -> Values:
    target = bench.target or current_target(bench.pool.git, commit)
    with bench.pool.lend("gate") as workspace:
        try:
            prepare(workspace, commit, bench.settings, bench.sandbox, bench.leash, target=target)
        except SetupError as error:
            raise NoReadingError(str(error)) from None
        return tuple(_read_once(bench, measure, workspace) for _ in range(measure.repeat))


def with_old_instrument(git: Git, measure: Measure, base: str, commit: str) -> str:
    """So that both sides of a landing are read by the same script."""
    edits = _edits(git, [measure], base, commit)
    return commits.overlay(git, commit, {change.path: change.before for change in edits})


def hold_to_measures(
    bench: Bench, measures: Sequence[Measure], request: GateRequest, result: GateResult
) -> GateResult:
    """An instrument's script is guarded like a test, and a broken floor is a red gate."""
    if not (measures and result.green):
        return result
    allowed, git = globs(*request.allow, *request.unguard), bench.pool.git
    edits = _edits(git, measures, request.base, request.commit)
    edited = tuple(commits.shown(c.path) for c in edits if not allowed.match_file(c.path))
    result = result.model_copy(update={"guarded": result.guarded + edited})
    if edited and request.weigh and not request.waive_guard:
        cause = f"a measure's instrument was changed: see {some(edited)}"
        red = {"cause": cause, "evidence": None, "waivable": True, "faked": True}
        return result.model_copy(update=red)
    for measure in measures:
        if measure.floor is not None and (why := _breach(bench, measure, measure.floor, request)):
            return result.model_copy(update={"cause": why, "evidence": None})
    return result


def _breach(bench: Bench, measure: Measure, floor: float, request: GateRequest) -> str | None:
    """Where the base is past the floor already, a card may land if it makes that no worse."""
    name, base = f"the measure '{measure.name}'", request.base
    commit = with_old_instrument(bench.pool.git, measure, base, request.commit)
    try:
        after = read_measure(bench, measure, commit)
    except NoReadingError as error:
        after, problem = (), error
    if after and measure.gain(floor, fmean(after)) >= 0:
        return None
    try:
        before = read_measure(bench, measure, base)
    except NoReadingError as error:
        raise FaultError(
            "project", f"{name} has a floor, and no reading on the base: {error}"
        ) from None
    if not after:
        return f"{name} gives no reading with this change: {problem}"
    if (
        max(measure.gain(value, fmean(after)) for value in before)
        >= 0
        > measure.gain(floor, fmean(before))
    ):
        return None
    return f"{name} reads {fmean(after):g}, past its floor of {floor:g} (it was {fmean(before):g})"


def _edits(git: Git, measures: Iterable[Measure], base: str, commit: str) -> list[commits.Change]:
    scripts = Scripts(Tree(git, base), (measure.command for measure in measures)).paths
    return [change for change in commits.changes(git, base, commit) if change.path in scripts]


def _read_once(bench: Bench, measure: Measure, workspace: Workspace) -> float:
    settings, stdout, stderr = bench.settings, Output(), Output()
    limit = measure.timeout_seconds or settings.check_seconds
    argv = ["sh", "-c", measure.command]
    command = process.Command(argv, workspace.path, without_keys(workspace_env(workspace)))
    confined = bench.sandbox.wrap(command, workspace, network=settings.check_network)
    status = process.run(confined, bench.leash, stdout.write, stderr.write, lambda s: s > limit)
    text = without_colour(stdout.text())
    if status == 0 and (number := read_number(text)) is not None:
        return number
    words = one_line((text + stderr.text()).strip()[-200:]) or "no output"
    if status is None:
        raise NoReadingError(f"it was killed after {limit:g} s")
    how = f"exited {status}" if status else "printed no finite number on its last line"
    raise NoReadingError(f"it {how} ({words})")
