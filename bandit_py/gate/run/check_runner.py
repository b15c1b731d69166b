"""Runs checks on commits, each in a clean workspace, and keeps the record."""

import time
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass, field, replace

from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.events.results import CheckRun, Side
from bandit_py.core.luck import RunCounts
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.conventions import COVERAGE_SHORTFALL
from bandit_py.gate.reports.runner_counts import lacks_target, read_counts
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check, run_check, with_go_report
from bandit_py.gate.run.check_activity import running_check
from bandit_py.gate.run.hidden_files import lend_workspace, write_hidden_files
from bandit_py.gate.run.known_results import KnownResults
from bandit_py.gate.run.rewritten_files import rewrite_diff, rewritten_files
from bandit_py.gate.run.steady_failures import does_not_build, lacks_name
from bandit_py.gate.run.summaries import list_failures, summarise, summarise_rewrite
from bandit_py.system import disk_space
from bandit_py.system.git import commits
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.workspace import Workspace

REWRITE_ADVICE = (
    "The check rewrote files of this change, so its result is not about the files that would "
    "land. Make these edits, so that it has nothing left to rewrite:"
)


class SetupFailedError(Exception):
    """The project's `setup` failed in the workspace in which a check was to run."""

    def __init__(self, run: CheckRun, output: str) -> None:
        self.run = run
        self.output = output


@dataclass
class CheckRunner(KnownResults):
    """Runs checks on commits, reuses the results that it may, and lists every run in `runs`."""

    gate_number: int = 1  # Which of its card's gates this is. A later one leaves less to luck.
    runs: list[CheckRun] = field(default_factory=list)
    seconds_spent: dict[Check, float] = field(default_factory=lambda: defaultdict(float))
    results: dict[tuple[str, Side], CheckResult] = field(
        default_factory=dict
    )  # The latest of each.
    last_output: str = ""

    def measure(self, check: Check, commit: str, side: Side) -> CheckResult:
        """Return the check's result on a commit, running it unless a known result will do.

        A candidate's red is always run again.
        """
        known = self.recall(check, commit)
        if known and known.is_fresh and self._can_reuse(known, commit, side):
            return self.reuse(known, check, side)
        if (known is None or known.green) and (green := self._green_within_paths(check, commit)):
            return self.reuse(green, check, side)
        return self.remember(check, commit, self.run(check, commit, side))

    def run(self, check: Check, commit: str, side: Side) -> CheckResult:
        """Run the check on a commit in a clean workspace and record it, whatever is cached."""
        with lend_workspace(self.pool, check) as workspace:
            self._prepare(workspace, check, commit, side)
            result = self._repeat(check, workspace, commit, side)
        self.runs.append(result.run)
        self.results[check.command, side] = result
        return result

    def run_again(self, check: Check, commit: str, side: Side) -> Generator[CheckResult]:
        """Run a measured check once more for each result that is taken, and add up the counts.

        The runs share one entry of `runs`, and one workspace that is reset between them.
        A red stands for them all.
        """
        with lend_workspace(self.pool, check) as workspace:
            while True:
                earlier = self.results[check.command, side]
                self._prepare(workspace, check, commit, side)
                latest = self._repeat(check, workspace, commit, side)
                kept = earlier if latest.green and not earlier.green else latest
                result = self.remember(check, commit, replace(kept, counts=latest.counts))
                self.results[check.command, side] = result
                self._extend_entry(latest.run, result)
                yield result

    def reuse(self, known: CheckResult, check: Check, side: Side) -> CheckResult:
        """Record a known result as this check's cached run on `side`, and return it."""
        last = self.results.get((check.command, side))
        if last is None or last.run != known.run:
            run = CheckRun(
                name=check.name,
                command=check.logged_command,
                owner=check.owner,
                side=side,
                green=known.run.green,
                summary=known.run.summary,
                seconds=known.run.seconds,
                output=known.run.output,
                gist=known.run.gist,
                failures=known.run.failures,
                cached=True,
            )
            self.runs.append(run)
        self.results[check.command, side] = known
        return known

    def _extend_entry(self, latest: CheckRun, result: CheckResult) -> None:
        """Replace the latest entry of `runs` for this check and side, to cover one more run."""
        index = max(
            index
            for index, entry in enumerate(self.runs)
            if (entry.command, entry.side) == (latest.command, latest.side)
        )
        entry = self.runs[index]
        summary = result.run.summary
        if result.counts.reds < result.counts.runs:
            summary += f"; {result.counts.reds} of {result.counts.runs} runs were red"
        seconds = latest.seconds if entry.cached else round(entry.seconds + latest.seconds, 3)
        shown = latest if latest.green == result.green else entry
        changes = {"summary": summary, "seconds": seconds, "cached": False}
        self.runs[index] = shown.model_copy(update=changes)

    def _prepare(self, workspace: Workspace, check: Check, commit: str, side: Side) -> None:
        """Check out the commit, run `setup` and add hidden files, or raise `SetupFailedError`."""
        try:
            prepare(
                workspace,
                commit,
                self.settings,
                self.sandbox,
                self.cancel_token,
                target=self.target,
            )
        except SetupError as error:
            disk_space.require_room(workspace.path, error.output)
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
        write_hidden_files(workspace.path, self.hidden_files_for(check))

    def _repeat(self, check: Check, workspace: Workspace, commit: str, side: Side) -> CheckResult:
        """Run the check up to `check.repeat` times, until it is red or rewrites the change."""
        seconds = 0.0
        rewritten: set[str] = set()
        rewritten_in_change: list[str] = []
        for attempt in range(1, check.repeat + 1):  # noqa: B007
            with running_check(check, side):
                outcome = run_check(
                    with_go_report(check), workspace, self.settings, self.sandbox, self.cancel_token
                )
            seconds += outcome.seconds
            if not outcome.is_green:
                disk_space.require_room(workspace.path, outcome.output)
            found = rewritten_files(workspace) - self.hidden_files_for(check).keys()
            rewritten.update(map(commits.printable_path, found))
            if not side.startswith("base"):
                rewritten_in_change = self._changed_among(rewritten, commit)
            if rewritten_in_change or not outcome.is_green:
                break

        self.seconds_spent[check] += seconds
        summary = summarise(check, outcome, attempt)
        if rewritten_in_change:
            diff = rewrite_diff(CommitFiles(self.pool.git, commit), workspace, rewritten_in_change)
            outcome = replace(outcome, output=f"{outcome.output}\n{REWRITE_ADVICE}\n{diff}\n")
            summary = summarise_rewrite(check, outcome, rewritten_in_change)
        self.last_output = outcome.output
        is_green = outcome.is_green and not rewritten_in_change
        run = CheckRun(
            name=check.name,
            command=check.logged_command,
            owner=check.owner,
            side=side,
            green=is_green,
            summary=summary,
            seconds=round(seconds, 3),
            output=self.keep_output(outcome.output),
            gist=None if is_green else failure_fingerprint(outcome.output),
            failures=() if check.owner == "hidden" else list_failures(outcome),
        )
        return CheckResult(
            run=run,
            report=outcome.report,
            report_error=outcome.report_error,
            broken=outcome.cannot_start or outcome.status is None,
            at=time.time(),
            tally=None if outcome.report else read_counts(outcome.output),
            lacks_coverage=bool(COVERAGE_SHORTFALL.search(outcome.output)),
            is_undefined=lacks_target(check.command, outcome.output),
            target=self._refs_digest,
            rewritten=tuple(sorted(rewritten)),
            rewrote_change=bool(rewritten_in_change),
            lacks_name=lacks_name(outcome),
            does_not_build=does_not_build(outcome),
            counts=RunCounts(runs=attempt, reds=int(not is_green)),
        )
