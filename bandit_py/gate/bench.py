"""Runs checks on commits, each in a clean workspace, and keeps the record."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.faults import FaultError
from bandit_py.core.gist import gist
from bandit_py.core.results import CheckRun, Failure, Side
from bandit_py.core.settings import Settings
from bandit_py.core.text import clip, one_line
from bandit_py.gate.cache import Cache, Result
from bandit_py.gate.checks import Check, Outcome, run_check
from bandit_py.gate.comparison import with_status
from bandit_py.gate.conventions import COVERAGE_SHORTFALL
from bandit_py.gate.tally import Tally, lacks_target, read_tally
from bandit_py.system import commits
from bandit_py.system.disk import remove
from bandit_py.system.pool import Pool
from bandit_py.system.preparation import SetupError, prepare
from bandit_py.system.process import Leash
from bandit_py.system.sandbox import Sandbox
from bandit_py.system.workspace import Workspace

MAX_LISTED_FAILURES = 20
TAIL_CHARACTERS = 220
_PLAIN_GO_TEST = re.compile(r"((?:cd \S+ && )?(?:\w+=\S* )*go test)( [^|;&<>]*|)")


class SetupFailedError(Exception):
    def __init__(self, run: CheckRun, output: str) -> None:
        self.run, self.output = run, output


@dataclass
class Bench:
    pool: Pool
    settings: Settings
    sandbox: Sandbox
    leash: Leash
    keep_output: Callable[[str], str]
    cache: Cache | None = None
    hidden_files: Mapping[str, bytes] = field(default_factory=dict)
    runs: list[CheckRun] = field(default_factory=list)
    results: dict[tuple[str, Side], Result] = field(default_factory=dict)  # The latest of each.
    last_output: str = ""
    _measured: dict[tuple[Check, str], Result] = field(default_factory=dict)
    _trees: dict[str, str] = field(default_factory=dict)

    def measure(self, check: Check, commit: str, side: Side) -> Result:
        """Run it, unless the answer is known. A candidate's red is never taken on trust."""
        known = self.recall(check, commit)
        if known and known.is_fresh and (known.green or side.startswith("base")):
            return self.adopt(known, check, side)
        return self.remember(check, commit, self.run(check, commit, side))

    def run(self, check: Check, commit: str, side: Side) -> Result:
        with self.pool.lend("gate") as workspace:
            try:
                self._prepare(workspace, check, commit, side)
                result = self._repeat(check, workspace, side)
            finally:
                if check.owner == "hidden":
                    workspace.remove()
        self.runs.append(result.run)
        self.results[check.command, side] = result
        return result

    def recall(self, check: Check, commit: str) -> Result | None:
        known = self._measured.get((check, commit))
        return known or (self.cache.get(self._key(check, commit)) if self.cache else None)

    def remember(self, check: Check, commit: str, result: Result) -> Result:
        self._measured[check, commit] = result
        if self.cache and not result.broken:
            self.cache.put(self._key(check, commit), result)
        return result

    def adopt(self, known: Result, check: Check, side: Side) -> Result:
        same = {"side": side, "name": check.name, "owner": check.owner, "cached": True}
        if self.results.get((check.command, side)) != known:
            self.runs.append(known.run.model_copy(update=same))
            self.results[check.command, side] = known
        return known

    def learn_trees(self, *commit_ids: str) -> None:
        self._trees.update(zip(commit_ids, commits.trees(self.pool.git, *commit_ids), strict=True))

    def _key(self, check: Check, commit: str) -> str:
        if commit not in self._trees:
            self.learn_trees(commit)
        settings, hidden = self.settings, self.hidden_files if check.owner == "hidden" else None
        how = (settings.setup, settings.copy_files, settings.check_network, self.sandbox.active)
        what = (check.command, check.repeat, check.reports, check.service, hidden)
        return repr((self._trees[commit], what, how))

    def _prepare(self, workspace: Workspace, check: Check, commit: str, side: Side) -> None:
        if check.owner == "hidden":
            workspace.remove()  # What an earlier candidate left in `keep` must not see them.
        try:
            prepare(workspace, commit, self.settings, self.sandbox, self.leash)
        except SetupError as error:
            run = CheckRun(
                name="setup",
                command=self.settings.setup or "",
                owner="project",
                side=side,
                green=False,
                summary="failed",
                seconds=0,
                output=self.keep_output(error.output),
            )
            raise SetupFailedError(run, error.output) from None
        for path, content in self.hidden_files.items() if check.owner == "hidden" else ():
            _lay(workspace, path, content)

    def _repeat(self, check: Check, workspace: Workspace, side: Side) -> Result:
        seconds, is_hidden = 0.0, check.owner == "hidden"
        where = (workspace, self.settings, self.sandbox, self.leash)
        for attempt in range(1, check.repeat + 1):  # noqa: B007
            outcome = run_check(_reporting(check), *where)
            seconds += outcome.seconds
            if not _is_green(outcome):
                break
        self.last_output = outcome.output
        run = CheckRun(
            name=check.name,
            command="" if is_hidden else check.command,
            owner=check.owner,
            side=side,
            green=_is_green(outcome),
            summary=_summary(check, outcome, attempt),
            seconds=round(seconds, 3),
            output=self.keep_output(outcome.output),
            gist=None if _is_green(outcome) else gist(outcome.output),
            failures=() if is_hidden else _failures(outcome),
        )
        broken = outcome.cannot_start or outcome.status is None
        return Result(
            *(run, outcome.report, outcome.report_error, broken, time.time()),
            tally=_tally(outcome),
            lacks_coverage=bool(COVERAGE_SHORTFALL.search(outcome.output)),
            is_undefined=lacks_target(check.command, outcome.output),
        )


def project_fault(cause: str, output: str, advice: str = "") -> FaultError:
    lines = [line for line in output.split("\n") if line.strip()][-4:]
    while len(lines) > 1 and len(" | ".join(lines)) > TAIL_CHARACTERS:
        del lines[0]
    tail = one_line(" | ".join(lines)[-TAIL_CHARACTERS:], TAIL_CHARACTERS)
    parts = (f"{cause}.", tail and f"It ends: {tail}", advice and f"({advice}.)")
    return FaultError("project", " ".join(filter(None, parts)))


def setup_fault(output: str) -> FaultError:
    advice = "Mend that, or `setup` in .bandit/config.json"
    return project_fault("The project's `setup` fails on the base", output, advice)


def _reporting(check: Check) -> Check:
    """Plain `go test` says `ok` of a package in which no test ran."""
    if check.reports or not (go := _PLAIN_GO_TEST.fullmatch(check.command)):
        return check
    return replace(check, command=f"{go[1]} -json{go[2]}", reports=("-",))


def _tally(outcome: Outcome) -> Tally | None:
    return None if outcome.report else read_tally(outcome.output)


def _is_green(outcome: Outcome) -> bool:
    failed = with_status(outcome.report, "failed")
    return outcome.status == 0 and not outcome.report_error and not failed


def _summary(check: Check, outcome: Outcome, attempt: int) -> str:
    summary = f"exit {outcome.status}"
    if outcome.status is None:
        summary = f"killed at its limit of {check.timeout_seconds:g} s"
    elif outcome.status == 0 and not _is_green(outcome):
        flaw = outcome.report_error or "its report has failures"
        # A report's error can quote a hidden test's name.
        summary += f", but {'its report is not green' if check.owner == 'hidden' else flaw}"
    if check.repeat > 1:
        in_a_row = f", {attempt} times in a row"
        summary += in_a_row if _is_green(outcome) else f" in run {attempt} of {check.repeat}"
    return summary


def _failures(outcome: Outcome) -> tuple[Failure, ...]:
    return tuple(
        Failure(
            test=one_line(case.id),
            place=case.place,
            message=clip(case.message, 400),
            attachments=case.attachments,
        )
        for case in with_status(outcome.report, "failed")[:MAX_LISTED_FAILURES]
    )


def _lay(workspace: Workspace, path: str, content: bytes) -> None:
    """The candidate may have put a link where a hidden file goes, to have it written elsewhere."""
    place = workspace.path
    *folders, name = path.split("/")
    for folder in folders:
        place /= folder
        if place.is_symlink() or place.is_file():
            place.unlink()
        place.mkdir(exist_ok=True)
    remove(place / name)
    (place / name).write_bytes(content)
    (place / name).chmod(0o755)
