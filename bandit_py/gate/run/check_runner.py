"""Runs checks on commits, each in a clean workspace, and keeps the record."""

import hashlib
import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import dataclass, field, replace

from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import CheckRun, Side
from bandit_py.core.luck import RunCounts
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.conventions import COVERAGE_SHORTFALL
from bandit_py.gate.guard.named_files import NamedFiles
from bandit_py.gate.reports.runner_counts import lacks_target, read_counts
from bandit_py.gate.run.cache import CheckCache, CheckResult
from bandit_py.gate.run.cache_keys import cache_key, digest_within_paths
from bandit_py.gate.run.check import Check, run_check, with_go_report
from bandit_py.gate.run.hidden_files import lend_workspace, write_hidden_files
from bandit_py.gate.run.rewritten_files import rewrite_diff, rewritten_files
from bandit_py.gate.run.steady_failures import does_not_build, lacks_name
from bandit_py.gate.run.summaries import list_failures, summarise, summarise_rewrite
from bandit_py.system import disk_space
from bandit_py.system.git import commits
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import Target, visible_refs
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
class CheckRunner:
    """Runs checks on commits, reuses the results that it may, and lists every run in `runs`."""

    pool: WorkspacePool
    settings: Settings
    sandbox: Sandbox
    cancel_token: CancelToken
    keep_output: Callable[[str], str]  # Stores a check's output, and returns its blob's id.
    cache: CheckCache | None = None
    hidden_files: Mapping[str, bytes] = field(default_factory=dict)
    gate_number: int = 1  # Which of its card's gates this is. A later one leaves less to luck.
    runs: list[CheckRun] = field(default_factory=list)
    seconds_spent: dict[Check, float] = field(default_factory=lambda: defaultdict(float))
    results: dict[tuple[str, Side], CheckResult] = field(
        default_factory=dict
    )  # The latest of each.
    last_output: str = ""
    target: Target | None = None
    _base: str | None = None
    _refs_digest: str = ""
    _measured: dict[tuple[Check, str], CheckResult] = field(default_factory=dict)
    _trees: dict[str, str] = field(default_factory=dict)

    def set_base(self, base: str, branch: str | None, tip: str | None = None) -> None:
        """Set the commit that changes are counted from. `branch` is there, or else at `tip`."""
        self._base = base
        self.target = Target(branch, tip or base) if branch else None
        refs = visible_refs(self.pool.git, self.target) if self.target else {}
        self._refs_digest = hashlib.sha256(ascii(sorted(refs.items())).encode()).hexdigest()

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

    def recall(self, check: Check, commit: str) -> CheckResult | None:
        """Return the last result on this tree, unless the check plainly needs another target."""
        known = self._measured.get((check, commit))
        if known is None and self.cache and check.owner != "hidden":
            known = self.cache.get(self._cache_key(check, commit))
        if known and not self.has_same_target(known) and self._depends_on_target(check, commit):
            return None
        return known

    def has_same_target(self, result: CheckResult) -> bool:
        """Tell whether the result's run saw the same branches and tags as a new run would."""
        return result.target == self._refs_digest

    def remember(self, check: Check, commit: str, result: CheckResult) -> CheckResult:
        """Store the result for later reuse, and return it with the counts of earlier runs added."""
        if result.rewrote_change:
            return result  # That red is about one change, and the tree may be the next one's base.
        result = replace(result, counts=self._earlier_counts(check, commit) + result.counts)
        self._measured[check, commit] = result
        if self.cache and not result.broken:
            stored = result.with_only_counts() if check.owner == "hidden" else result
            stored = replace(stored, run=stored.run.without_command())  # It may hold a key.
            self.cache.put(self._cache_key(check, commit), stored)
            if key := self._key_within_paths(check, commit):
                self.cache.put(key, stored)
        return result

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

    def learn_trees(self, *commit_ids: str) -> None:
        """Look up the tree ids of these commits in one call to git, for use in cache keys."""
        self._trees.update(zip(commit_ids, commits.trees(self.pool.git, *commit_ids), strict=True))

    def _earlier_counts(self, check: Check, commit: str) -> RunCounts:
        """Return the counts of the check's recent runs on this tree, in this gate and others."""
        known = self._measured.get((check, commit))
        if known is None and self.cache:
            known = self.cache.get(self._cache_key(check, commit))
        return known.recent_counts if known and self.has_same_target(known) else RunCounts()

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

    def _can_reuse(self, known: CheckResult, commit: str, side: Side) -> bool:
        """Tell whether a known result can stand for a run.

        One card's candidate is the next one's base, with the target moved. Its green serves
        there, since a green base proves nothing. Everything else needs the same target.
        """
        if side.startswith("base"):
            return known.green or self.has_same_target(known)
        rewrote_change = self._changed_among(known.rewritten, commit)
        return known.green and self.has_same_target(known) and not rewrote_change

    def _changed_among(self, paths: Collection[str], commit: str) -> list[str]:
        """Return those of the paths that `commit` changes from the base."""
        if not (paths and self._base):
            return []
        changes = commits.changes(self.pool.git, self._base, commit)
        return [change.path for change in changes if commits.printable_path(change.path) in paths]

    def _depends_on_target(self, check: Check, commit: str) -> bool:
        """Tell whether the check or its scripts mention `git` or the target's name."""
        names = ["git", re.escape(self.target.branch)] if self.target else ["git"]
        pattern = re.compile(rf"(?<![\w.-])({'|'.join(names)})(?![\w-]|\.\w)")
        tree = CommitFiles(self.pool.git, commit, self.hidden_files_for(check))
        return NamedFiles(tree, check.command).mentions(pattern)

    def hidden_files_for(self, check: Check) -> Mapping[str, bytes]:
        """Return the files to add to the check's workspace. Only a hidden check has any."""
        return self.hidden_files if check.owner == "hidden" else {}

    def _cache_key(self, check: Check, commit: str) -> str:
        """Return a key made of the commit's tree, the check, and the settings that affect it."""
        if commit not in self._trees:
            self.learn_trees(commit)
        return self._key_for(self._trees[commit], check)

    def _key_within_paths(self, check: Check, commit: str) -> str | None:
        """Return a key that the files outside the check's `paths` have no part in, or None."""
        if self._base in (None, commit):
            return None
        digest = digest_within_paths(self.pool.git, self.settings, check, str(self._base), commit)
        return digest and self._key_for(digest, check)

    def _key_for(self, files: str, check: Check) -> str:
        """Return the cache's key for the check on files with this digest."""
        hidden = self.hidden_files_for(check)
        return cache_key(files, check, hidden, self.settings, self.sandbox.active)

    def _green_within_paths(self, check: Check, commit: str) -> CheckResult | None:
        """Return the green of the same change on a base that differs only outside `paths`."""
        key = self._key_within_paths(check, commit)
        known = self.cache.get(key) if self.cache and key else None
        if not (known and known.green and known.is_fresh) or known.rewritten:
            return None
        return None if self._depends_on_target(check, commit) else known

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
