"""Takes readings of the ledger's measures on a commit, and holds a gate to their floors."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import GateResult
from bandit_py.core.ledger.measures import Measure, Values, read_number
from bandit_py.core.text import list_some, one_line, without_colour
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.guard.scripts import CheckScripts
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.workspace.environment import without_keys, workspace_env
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import current_target
from bandit_py.system.workspace.workspace import Workspace


class NoReadingError(Exception):
    """A measure's command gave no number. The message says why."""


def read_measure(check_runner: CheckRunner, measure: Measure, commit: str) -> Values:
    """Run the measure's command on a commit in a clean workspace, and return its readings.

    Raises `NoReadingError` if `setup` or any of the runs fails.
    """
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


def with_base_measure_scripts(git: Git, measure: Measure, base: str, commit: str) -> str:
    """Return a commit like `commit`, with the base's version of the measure's scripts.

    That way the same script takes the readings before and after a landing.
    """
    edits = _script_edits(git, [measure], base, commit)
    return commits.overlay(git, commit, {change.path: change.before for change in edits})


def enforce_measures(
    check_runner: CheckRunner, measures: Sequence[Measure], request: GateRequest, result: GateResult
) -> GateResult:
    """Turn a green gate red if the change edits a measure's script or breaks a measure's floor."""
    if not (measures and result.green):
        return result
    allowed = compile_globs(*request.allow, *request.unguard)
    edits = _script_edits(check_runner.pool.git, measures, request.base, request.commit)
    edited = tuple(commits.printable_path(c.path) for c in edits if not allowed.match_file(c.path))
    result = result.with_guarded(edited)
    if edited and request.weigh and not request.waive_guard:
        cause = f"a measure's instrument was changed: see {list_some(edited)}"
        return result.turned_red(cause, waivable=True, faked=True)
    for measure in measures:
        if measure.floor is None:
            continue
        if breach := _describe_breach(check_runner, measure, measure.floor, request):
            return result.turned_red(breach)
    return result


def _describe_breach(
    check_runner: CheckRunner, measure: Measure, floor: float, request: GateRequest
) -> str | None:
    """Say how the change breaks the measure's floor, or return None if it does not.

    Where the base is past the floor already, a card may land if it makes that no worse.
    """
    name = f"the measure '{measure.name}'"
    commit = with_base_measure_scripts(check_runner.pool.git, measure, request.base, request.commit)
    try:
        after = fmean(read_measure(check_runner, measure, commit))
    except NoReadingError as error:
        _read_base(check_runner, measure, request.base)  # The project may be at fault.
        return f"{name} gives no reading with this change: {error}"
    if measure.gain(floor, after) >= 0:
        return None
    before = _read_base(check_runner, measure, request.base)
    was_past_floor = measure.gain(floor, fmean(before)) < 0
    is_no_worse = any(measure.gain(value, after) >= 0 for value in before)
    if was_past_floor and is_no_worse:
        return None
    return f"{name} reads {after:g}, past its floor of {floor:g} (it was {fmean(before):g})"


def _read_base(check_runner: CheckRunner, measure: Measure, base: str) -> Values:
    """Return the measure's readings on the base, or raise a project fault if there are none."""
    try:
        return read_measure(check_runner, measure, base)
    except NoReadingError as error:
        cause = f"the measure '{measure.name}' has a floor, and no reading on the base: {error}"
        raise FaultError("project", cause) from None


def _script_edits(
    git: Git, measures: Iterable[Measure], base: str, commit: str
) -> list[commits.Change]:
    """Return the changes between two commits to the scripts that the measures run."""
    scripts = CheckScripts(CommitFiles(git, base), (measure.command for measure in measures)).paths
    return [change for change in commits.changes(git, base, commit) if change.path in scripts]


def _read_once(check_runner: CheckRunner, measure: Measure, workspace: Workspace) -> float:
    """Run the measure's command once and return its number, or raise `NoReadingError`."""
    settings = check_runner.settings
    stdout = BoundedOutput()
    stderr = BoundedOutput()
    limit = measure.timeout_seconds or settings.check_seconds
    argv = ["sh", "-c", measure.command]
    command = runner.Command(argv, workspace.path, without_keys(workspace_env(workspace)))
    confined = check_runner.sandbox.wrap(command, workspace, network=settings.check_network)
    status = runner.run(
        confined, check_runner.cancel_token, stdout.write, stderr.write, lambda s: s > limit
    )
    text = without_colour(stdout.text())
    number = read_number(text) if status == 0 else None
    if number is not None:
        return number
    words = one_line((text + stderr.text()).strip()[-200:]) or "no output"
    if status is None:
        raise NoReadingError(f"it was killed after {limit:g} s")
    how = f"exited {status}" if status else "printed no finite number on its last line"
    raise NoReadingError(f"it {how} ({words})")
