"""Reads a measure's instrument on a commit, in a workspace that no agent has touched."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import GateResult
from bandit_py.core.ledger.measures import Measure, Values, read_number
from bandit_py.core.text import list_some, one_line, without_colour
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.guarded_files import globs
from bandit_py.gate.guard.scripts import Scripts
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.workspace.preparation import SetupError, prepare, without_keys, workspace_env
from bandit_py.system.workspace.refs import current_target
from bandit_py.system.workspace.workspace import Workspace


class NoReadingError(Exception):
    pass


def read_measure(check_runner: CheckRunner, measure: Measure, commit: str) -> Values:
    target = check_runner.target or current_target(check_runner.pool.git, commit)
    with check_runner.pool.lend("gate") as workspace:
        try:
            prepare(
                workspace,
                commit,
                check_runner.settings,
                check_runner.sandbox,
                check_runner.cancel_token,
                target=target,
            )
        except SetupError as error:
            raise NoReadingError(str(error)) from None
        return tuple(_read_once(check_runner, measure, workspace) for _ in range(measure.repeat))


def with_old_instrument(git: Git, measure: Measure, base: str, commit: str) -> str:
    """So that both sides of a landing are read by the same script."""
    edits = _edits(git, [measure], base, commit)
    return commits.overlay(git, commit, {change.path: change.before for change in edits})


def hold_to_measures(
    check_runner: CheckRunner, measures: Sequence[Measure], request: GateRequest, result: GateResult
) -> GateResult:
    """An instrument's script is guarded like a test, and a broken floor is a red gate."""
    if not (measures and result.green):
        return result
    allowed, git = globs(*request.allow, *request.unguard), check_runner.pool.git
    edits = _edits(git, measures, request.base, request.commit)
    edited = tuple(commits.printable_path(c.path) for c in edits if not allowed.match_file(c.path))
    result = result.model_copy(update={"guarded": result.guarded + edited})
    if edited and request.weigh and not request.waive_guard:
        cause = f"a measure's instrument was changed: see {list_some(edited)}"
        red = {"cause": cause, "evidence": None, "waivable": True, "faked": True}
        return result.model_copy(update=red)
    for measure in measures:
        if measure.floor is not None and (
            why := _breach(check_runner, measure, measure.floor, request)
        ):
            return result.model_copy(update={"cause": why, "evidence": None})
    return result


def _breach(
    check_runner: CheckRunner, measure: Measure, floor: float, request: GateRequest
) -> str | None:
    """Where the base is past the floor already, a card may land if it makes that no worse."""
    name, base = f"the measure '{measure.name}'", request.base
    commit = with_old_instrument(check_runner.pool.git, measure, base, request.commit)
    try:
        after = read_measure(check_runner, measure, commit)
    except NoReadingError as error:
        after, problem = (), error
    if after and measure.gain(floor, fmean(after)) >= 0:
        return None
    try:
        before = read_measure(check_runner, measure, base)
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
    scripts = Scripts(CommitFiles(git, base), (measure.command for measure in measures)).paths
    return [change for change in commits.changes(git, base, commit) if change.path in scripts]


def _read_once(check_runner: CheckRunner, measure: Measure, workspace: Workspace) -> float:
    settings, stdout, stderr = check_runner.settings, BoundedOutput(), BoundedOutput()
    limit = measure.timeout_seconds or settings.check_seconds
    argv = ["sh", "-c", measure.command]
    command = runner.Command(argv, workspace.path, without_keys(workspace_env(workspace)))
    confined = check_runner.sandbox.wrap(command, workspace, network=settings.check_network)
    status = runner.run(
        confined, check_runner.cancel_token, stdout.write, stderr.write, lambda s: s > limit
    )
    text = without_colour(stdout.text())
    if status == 0 and (number := read_number(text)) is not None:
        return number
    words = one_line((text + stderr.text()).strip()[-200:]) or "no output"
    if status is None:
        raise NoReadingError(f"it was killed after {limit:g} s")
    how = f"exited {status}" if status else "printed no finite number on its last line"
    raise NoReadingError(f"it {how} ({words})")
