"""Decides whether a commit is green, and what that proves."""

import re
from dataclasses import dataclass

from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Evidence, GateResult, Side
from bandit_py.core.text import list_some, one_line
from bandit_py.gate.guard import tampering
from bandit_py.gate.guard.base_tests import Yardstick
from bandit_py.gate.guard.guarded_files import is_own_file
from bandit_py.gate.reports import comparison, missing_tests
from bandit_py.gate.reports.preexisting_failures import excuse
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.cache import Result
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError, setup_fault
from bandit_py.system.git import commits

HIDDEN_RED = "a hidden check is red"
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


def run_gate(request: GateRequest, check_runner: CheckRunner) -> GateResult:
    gate = _Gate(request, check_runner)
    cause, evidence, faked = None, None, False
    try:
        evidence = gate.run()
    except _RedError as red:
        cause, faked = red.cause, red.is_fake
    except SetupFailedError as failure:
        cause = gate.blame_setup(failure)
    changes = gate.yardstick.changes
    return GateResult(
        base=request.base,
        commit=request.commit,
        cause=cause,
        evidence=evidence,
        empty=not changes,
        guarded=tuple(map(commits.printable_path, dict.fromkeys(gate.guarded))),
        own_files=tuple(commits.printable_path(c.path) for c in changes if is_own_file(c.path)),
        waivable=bool(cause and gate.guarded and not request.waive_guard),
        faked=faked,
        sandboxed=check_runner.sandbox.active,
        runs=tuple(check_runner.runs),
        notes=tuple(dict.fromkeys(gate.notes)),
    )


@dataclass
class _RedError(Exception):
    cause: str
    is_fake: bool = False


class _Gate:
    def __init__(self, request: GateRequest, check_runner: CheckRunner) -> None:
        self._request, self._check_runner = request, check_runner
        self.yardstick = Yardstick(check_runner.pool.git, request)
        self.notes: list[str] = []
        self.guarded: list[str] = []  # Edits that the green depends on.
        self._checks = request.due([change.path for change in self.yardstick.changes])
        self._proven = False
        self._is_unsure = False  # The gate could not rule out an edit to what judges the change.

    def run(self) -> Evidence | None:
        """The cheap and telling checks go first, and the first red ends it."""
        self._refuse_unfit()
        self._check_runner.set_base(self._request.base, self._request.target)
        self._check_runner.learn_trees(self._request.base, self._request.commit)
        own = [(check, self._require_green(check)) for check in self._owned_by("user")]
        for check in self._owned_by("actor"):
            self._require_green(check)
        for check, result in own:
            self._hold_to_base(check, result)
        for problem, paths in tampering.findings(self.yardstick):
            self._needs_edits(problem, paths)
        for check in self._owned_by("project"):
            self._run_project_check(check)
        for check in self._owned_by("hidden"):
            self._run_hidden_check(check)
        if self._owned_by("hidden") and not self._check_runner.sandbox.active:
            self.notes.append("With no sandbox, the hidden checks were readable by the actor.")
        self._note_rewrites()
        if not self._request.weigh:
            return None
        self._note_named_files()
        self._note_unread_files()
        return self._evidence()

    def blame_setup(self, failure: SetupFailedError) -> str:
        """The candidate's fault only if the base can be set up."""
        try:
            if failure.run.side.startswith("base"):
                raise failure
            self._check_runner.run(
                Check("setup", "true", "project", 60), self._request.base, "base"
            )
        except SetupFailedError as on_base:
            raise setup_fault(on_base.output) from None
        self._check_runner.runs[-1] = failure.run
        return "`setup` fails with this change"

    def _refuse_unfit(self) -> None:
        request, tree = self._request, self.yardstick.candidate
        if not (request.may_be_empty or self.yardstick.changes or self._owned_by("user", "hidden")):
            raise _RedError("nothing was changed")
        if marked := [p for p in request.conflicts if _CONFLICT_MARKER.search(tree.text(p) or "")]:
            raise _RedError(f"conflict markers are left in {list_some(marked)}")

    def _note_rewrites(self) -> None:
        for check in self._checks:
            result = self._check_runner.results.get((check.command, "candidate"))
            if result is None or not result.rewritten:
                continue
            if check.owner == "hidden":
                self.notes.append("A hidden check rewrote tracked files. Its edits do not land.")
            else:
                self.notes.append(
                    f"The check {_label(check)} rewrote "
                    f"{list_some(result.rewritten)}. Its edits do "
                    "not land, so the files that land may not pass it as they are."
                )

    def _note_named_files(self) -> None:
        for check in self._owned_by("user", "project", "hidden"):
            paths = self.yardstick.unguarded_names(check, self._check_runner.laid_for(check))
            if not (paths and check.required):
                continue
            self._is_unsure = True
            named = (
                f"The check {_label(check)} names "
                f"{list_some(list(map(commits.printable_path, paths)))}"
            )
            if check.owner == "hidden":
                named = "A hidden check names a file"
            self.notes.append(
                f"{named}, which this change edits. The gate cannot tell whether that is the "
                "code or its test, so the change is not `proven`. List a test in the project's "
                "`guard`, and code in its `allow`."
            )

    def _note_unread_files(self) -> None:
        if paths := list(map(commits.printable_path, self.yardstick.unread)):
            self._is_unsure = True
            self.notes.append(
                f"The change to {list_some(paths)} is too large for the gate to read, "
                "so it is not `proven`."
            )

    def _run_project_check(self, check: Check) -> None:
        if check.required:
            self._hold_to_base(check, self._require_green(check))
        elif not self._check_runner.measure(check, self._request.commit, "candidate").green:
            self.notes.append(f"{check.name}: red, but not required")

    def _run_hidden_check(self, check: Check) -> None:
        """On the base's yardstick where it can be, so that no hook of the actor's is in the way."""
        yardstick, check_runner = self.yardstick, self._check_runner
        old = None if self.guarded else yardstick.old_part(check, check_runner.hidden_files)
        if old != check:
            self._hold_hidden(check, self._request.commit, is_plain=False)
        if old:
            self._hold_hidden(old, yardstick.restored, is_plain=True)

    def _hold_hidden(self, check: Check, commit: str, is_plain: bool) -> None:
        result = self._check_runner.measure(check, commit, "candidate")
        if not result.green:
            raise _RedError(HIDDEN_RED)
        if before := self._on_base(check, result, must=self._request.weigh and not self._proven):
            if self._any_gap(before, result, red_too=True):
                raise _RedError(HIDDEN_RED)
            self._proven |= is_plain and not before.green

    def _require_green(self, check: Check) -> Result:
        result = self._measure(check, self._request.commit, "candidate")
        if result is None:
            run = self._last(check, "candidate").run
            names = list_some([failure.test for failure in run.failures], 3)
            raise _RedError(f"{_label(check)} is red ({run.summary}{names and f': {names}'})")
        return result

    def _measure(self, check: Check, commit: str, side: Side) -> Result | None:
        """None for a red that nothing excuses."""
        result = self._check_runner.measure(check, commit, side)
        if result.rewrote_change:
            return None
        if result.green or (
            side == "yardstick" and missing_tests.only_lacks_coverage(self.yardstick, result)
        ):
            return result
        if check.owner != "project":
            return None
        try:
            notes = excuse(self._check_runner, check, self._request.base, commit, result)
        except FaultError:
            if side == "yardstick":
                return None  # The candidate has just been green, so the environment is sound.
            raise
        self.notes += notes or []
        return None if notes is None else self._last(check, side)  # After a flake, a whole run.

    def _old_part(self, check: Check) -> Check | None:
        """The base has the last word on whether a check's tests are new."""
        if (old := self.yardstick.old_part(check)) == check:
            return check

        def tests_run(part: Check | None) -> int:
            base = self._request.base
            return (
                missing_tests.tests_run(self._check_runner.measure(part, base, "base"))
                if part
                else 0
            )

        return check if (whole := tests_run(check)) and whole > tests_run(old) else old

    def _hold_to_base(self, check: Check, edited: Result) -> None:
        """The check is green as the actor left it. Is it on the base's yardstick, test by test?"""
        yardstick, is_own = self.yardstick, check.owner == "user"
        if (old := self._old_part(check)) is None:
            self.notes.append(f"The actor wrote all the tests of {_label(check)}.")
            return
        strict: Result | None = edited
        try:
            if yardstick.touched:
                strict = self._measure(old, yardstick.restored, "yardstick")
        except SetupFailedError as failure:
            if failure.run.side != "yardstick":
                raise
            self._needs_edits("`setup` works only with the edits", yardstick.touched)
            return
        if strict and not (strict.report or strict.tally):
            self._rule_out_early_exit(old)
        before = self._on_base(old, strict, must=is_own and self._request.weigh)
        if strict is None:
            if before and not all(
                map(missing_tests.is_empty, (before, self._last(old, "yardstick")))
            ):
                self._lean_on_edits(check, before, edited)
        elif before:
            self._compare(check, before, strict, edited)

    def _rule_out_early_exit(self, check: Check) -> None:
        """With no report and no count, only a trial shows whether the check ran to its end."""
        if trial := tampering.with_failing_exits(self.yardstick, check.command):
            commit, paths = trial
            if not self._check_runner.measure(check, commit, "yardstick").green:
                self._needs_edits(f"{_label(check)} is ended early by a new exit", paths)

    def _compare(self, check: Check, before: Result, strict: Result, edited: Result) -> None:
        yardstick, is_own = self.yardstick, check.owner == "user"
        if gap := missing_tests.incomplete(yardstick, before, strict, red_too=is_own):
            raise _RedError(f"{_label(check)} exits 0, but {gap}", is_fake=True)
        if gap := missing_tests.lost(yardstick, before, strict):
            self._needs_edits(f"in {_label(check)}, {gap}", [c.path for c in yardstick.changes])
        if is_own and before.report and edited.report:
            excused = yardstick.is_allowed_test
            if names := comparison.dropped(before.report, edited.report, excused):
                self._needs_edits(
                    f"red tests were skipped or deleted ({list_some(names)})", yardstick.touched
                )
        self._proven |= is_own and not before.green and not missing_tests.is_empty(before)
        if is_own and before.green and check.repeat > 1:
            self.notes.append(
                f"The failure was not reproduced: {_label(check)} was green {check.repeat} times "
                "in a row on the base."
            )

    def _lean_on_edits(self, check: Check, before: Result, edited: Result) -> None:
        """Whoever approves the edits should know which tests no longer run."""
        self._needs_edits(f"{_label(check)} is green only with the edits", self.yardstick.touched)
        if gap := self._any_gap(before, edited, red_too=False):
            self.notes.append(f"With those edits, in {_label(check)}, {gap}")

    def _on_base(self, check: Check, result: Result | None, must: bool) -> Result | None:
        """A suite can take minutes, so it runs on the base only where that could change things."""
        check_runner = self._check_runner
        base = self._request.base
        if must or result is None or missing_tests.is_suspect(self.yardstick, check, result):
            before = check_runner.measure(check, base, "base")
        elif (known := check_runner.recall(check, base)) and known.is_fresh:
            before = check_runner.adopt(known, check, "base")
        else:
            return None
        if result is None or check_runner.has_same_target(before):
            return before
        if self._any_gap(before, result, red_too=True):
            # The check may choose its tests by what differs from the target.
            return check_runner.remember(check, base, check_runner.run(check, base, "base"))
        return before

    def _any_gap(self, before: Result, after: Result, red_too: bool) -> str | None:
        gap = missing_tests.incomplete(self.yardstick, before, after, red_too)
        return gap or missing_tests.lost(self.yardstick, before, after)

    def _needs_edits(self, problem: str, paths: list[str]) -> None:
        """Red, unless a person will see these edits before they land, or has seen them."""
        paths = paths or [change.path for change in self.yardstick.changes]
        self.guarded += paths
        cause = f"{problem}: see {list_some([commits.printable_path(path) for path in paths], 12)}"
        if not (self._request.waive_guard and paths):
            raise _RedError(cause, is_fake=True)
        self.notes.append(cause)

    def _evidence(self) -> Evidence:
        if self._proven and not (self.guarded or self.yardstick.allowed or self._is_unsure):
            return "proven"
        if self._proven or any(
            map(self._is_red_without_the_change, self._owned_by("user", "actor"))
        ):
            return "shown"
        is_held = any(check.required for check in self._owned_by("user", "hidden", "project"))
        return "held" if is_held else "none"

    def _is_red_without_the_change(self, check: Check) -> bool:
        base = self._request.base
        if self.guarded and not self._check_runner.measure(check, base, "base").green:
            return True
        laid = self.yardstick.base_with_new_tests(check)
        side: Side = "base" if laid == base else "base+tests"
        try:
            return not self._check_runner.measure(check, laid, side).green
        except SetupFailedError:
            if side == "base":
                raise
            return False  # That mix of two commits cannot be set up, which shows nothing.

    def _owned_by(self, *owners: str) -> list[Check]:
        return [check for check in self._checks if check.owner in owners]

    def _last(self, check: Check, side: Side) -> Result:
        return self._check_runner.results[check.command, side]


def _label(check: Check) -> str:
    return f"`{one_line(check.command, 80)}`" if check.owner != "project" else f"'{check.name}'"
