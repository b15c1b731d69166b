"""Decides whether a commit is green, and what that proves."""

import re
from dataclasses import dataclass

from bandit_py.core.results import Evidence, GateResult, Side
from bandit_py.core.text import one_line, some
from bandit_py.gate import comparison, conventions
from bandit_py.gate.bench import Bench, SetupFailedError, project_fault
from bandit_py.gate.cache import Result
from bandit_py.gate.checks import Check
from bandit_py.gate.excuses import excuse
from bandit_py.gate.request import GateRequest
from bandit_py.gate.scripts import Scripts
from bandit_py.gate.tree import Tree
from bandit_py.gate.yardstick import Yardstick
from bandit_py.system import commits

HIDDEN_RED = "a hidden check is red"
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


def run_gate(request: GateRequest, bench: Bench) -> GateResult:
    gate = _Gate(request, bench)
    cause = evidence = None
    try:
        evidence = gate.run()
    except _RedError as red:
        cause = red.cause
    except SetupFailedError as failure:
        cause = gate.blame_setup(failure)
    return GateResult(
        base=request.base,
        commit=request.commit,
        cause=cause,
        evidence=evidence,
        empty=not gate.yardstick.changes,
        guarded=tuple(map(commits.shown, dict.fromkeys(gate.guarded))),
        waivable=bool(cause and gate.guarded and not request.waive_guard),
        sandboxed=bench.sandbox.active,
        runs=tuple(bench.runs),
        notes=tuple(dict.fromkeys(gate.notes)),
    )


@dataclass
class _RedError(Exception):
    cause: str


class _Gate:
    def __init__(self, request: GateRequest, bench: Bench) -> None:
        self._request, self._bench, git = request, bench, bench.pool.git
        commands = [check.command for check in request.checks if check.owner != "actor"]
        trees = Tree(git, request.base), Tree(git, request.commit)
        self.yardstick = Yardstick(*trees, commands, request.guard, request.unguard, request.allow)
        self.notes: list[str] = []
        self.guarded: list[str] = []  # Edits that the green depends on.
        self._checks = request.due([change.path for change in self.yardstick.changes])
        self._proven = False

    def run(self) -> Evidence | None:
        """The cheap and telling checks go first, and the first red ends it."""
        self._refuse_unfit()
        self._bench.learn_trees(self._request.base, self._request.commit)
        own = [(check, self._require_green(check)) for check in self._owned_by("user")]
        for check in self._owned_by("actor"):
            self._require_green(check)
        for check, result in own:
            self._hold_to_base(check, result)
        if edited := self.yardstick.edited_inline_tests():
            self._needs_edits(f"tests inside {some(edited)} were changed", edited)
        for check in self._owned_by("project"):
            self._run_project_check(check)
        for check in self._owned_by("hidden"):
            self._run_hidden_check(check)
        if self._owned_by("hidden") and not self._bench.sandbox.active:
            self.notes.append("With no sandbox, the hidden checks were readable by the actor.")
        return self._evidence() if self._request.weigh else None

    def blame_setup(self, failure: SetupFailedError) -> str:
        """The candidate's fault only if the base can be set up."""
        try:
            if failure.run.side.startswith("base"):
                raise failure
            self._bench.run(Check("setup", "true", "project", 60), self._request.base, "base")
        except SetupFailedError as on_base:
            raise project_fault("The project's `setup` fails on the base", on_base.output) from None
        self._bench.runs[-1] = failure.run
        return "`setup` fails with this change"

    def _refuse_unfit(self) -> None:
        request, tree = self._request, self.yardstick.candidate
        if not (request.may_be_empty or self.yardstick.changes or self._owned_by("user", "hidden")):
            raise _RedError("nothing was changed")
        if marked := [p for p in request.conflicts if _CONFLICT_MARKER.search(tree.text(p) or "")]:
            raise _RedError(f"conflict markers are left in {some(marked)}")

    def _run_project_check(self, check: Check) -> None:
        if check.required:
            self._hold_to_base(check, self._require_green(check))
        elif not self._bench.measure(check, self._request.commit, "candidate").green:
            self.notes.append(f"{check.name}: red, but not required")

    def _run_hidden_check(self, check: Check) -> None:
        """On the base's yardstick where it can be, so that no hook of the actor's is in the way."""
        is_plain = not self.guarded and self.yardstick.old_part(check) == check
        commit = self.yardstick.restored if is_plain else self._request.commit
        result = self._bench.measure(check, commit, "candidate")
        if not result.green:
            raise _RedError(HIDDEN_RED)
        if before := self._on_base(check, result, must=self._request.weigh and not self._proven):
            if self._incomplete(before, result) or self._lost(before, result):
                raise _RedError(HIDDEN_RED)
            self._proven |= is_plain and not before.green

    def _require_green(self, check: Check) -> Result:
        result = self._measure(check, self._request.commit, "candidate")
        if result is None:
            raise _RedError(f"{_label(check)} is red ({self._last_summary(check, 'candidate')})")
        return result

    def _measure(self, check: Check, commit: str, side: Side) -> Result | None:
        """None for a red that nothing excuses."""
        result = self._bench.measure(check, commit, side)
        if not result.green:
            base = self._request.base
            notes = (
                excuse(self._bench, check, base, commit, result)
                if check.owner == "project"
                else None
            )
            if notes is None:
                return None
            self.notes += notes
        return result

    def _hold_to_base(self, check: Check, edited: Result) -> None:
        """The check is green as the actor left it. Is it on the base's yardstick, test by test?"""
        yardstick, is_own = self.yardstick, check.owner == "user"
        if (old := yardstick.old_part(check)) is None:
            return
        strict = (
            self._measure(old, yardstick.restored, "yardstick") if yardstick.touched else edited
        )
        before = self._on_base(old, strict, must=is_own and self._request.weigh)
        if strict is None:
            if not (before and _ran_nothing(before) and _ran_nothing(self._last(old, "yardstick"))):
                self._needs_edits(
                    f"{_label(check)} is green only with the edits", yardstick.touched
                )
            return
        if before is None:
            return
        if gap := self._incomplete(before, strict, red_too=is_own):
            raise _RedError(f"{_label(check)} exits 0, but {gap}")
        if gap := self._lost(before, strict):
            self._needs_edits(f"in {_label(check)}, {gap}", [c.path for c in yardstick.changes])
        if is_own and before.report and edited.report:
            excused = yardstick.is_allowed_test
            if names := comparison.dropped(before.report, edited.report, excused):
                self._needs_edits(
                    f"red tests were skipped or deleted ({some(names)})", yardstick.touched
                )
        self._proven |= is_own and not before.green and not _ran_nothing(before)
        if is_own and before.green and check.repeat > 1:
            self.notes.append(
                f"The failure was not reproduced: {_label(check)} was green {check.repeat} times "
                "in a row on the base."
            )

    def _on_base(self, check: Check, result: Result | None, must: bool) -> Result | None:
        """A suite can take minutes, so it runs on the base only where that could change things."""
        base = self._request.base
        if must or result is None or self._is_suspect(check, result):
            return self._bench.measure(check, base, "base")
        known = self._bench.recall(check, base)
        return self._bench.adopt(known, check, "base") if known and known.is_fresh else None

    def _is_suspect(self, check: Check, result: Result) -> bool:
        base = self.yardstick.base
        if result.report is None:
            return bool(check.reports) or Scripts(base, [check.command]).runs_pytest
        if not result.report.cases or comparison.with_status(result.report, "skipped"):
            return True
        if any(conventions.BUILD_FILES.search(change.path) for change in self.yardstick.changes):
            return True
        patch = commits.diff(base.git, base.commit, self.yardstick.restored, "--text", "-U0")
        return bool(conventions.WAYS_OUT.search(patch.decode(errors="replace")))

    def _incomplete(self, before: Result, after: Result, red_too: bool = True) -> str | None:
        if before.report and after.report is None:
            return "it wrote no test report, and the base did"
        if before.report and after.report and red_too:
            excused = self.yardstick.is_allowed_test
            return comparison.unproven(before.report, after.report, self.yardstick.base, excused)
        return None

    def _lost(self, before: Result, after: Result) -> str | None:
        if before.report and after.report:
            return comparison.lost(before.report, after.report, self.yardstick.is_allowed_test)
        return None

    def _needs_edits(self, problem: str, paths: list[str]) -> None:
        """Red, unless a person will see these edits before they land, or has seen them."""
        self.guarded += paths
        cause = f"{problem}: see {some([commits.shown(path) for path in paths], 12)}"
        if not self._request.waive_guard:
            raise _RedError(cause)
        self.notes.append(cause)

    def _evidence(self) -> Evidence:
        if self._proven and not (self.guarded or self.yardstick.allowed):
            return "proven"
        if self._proven or any(
            map(self._is_red_without_the_change, self._owned_by("user", "actor"))
        ):
            return "shown"
        is_held = any(check.required for check in self._owned_by("user", "hidden", "project"))
        return "held" if is_held else "none"

    def _is_red_without_the_change(self, check: Check) -> bool:
        base = self._request.base
        if self.guarded and not self._bench.measure(check, base, "base").green:
            return True
        laid = self.yardstick.base_with_new_tests(check)
        return not self._bench.measure(check, laid, "base" if laid == base else "base+tests").green

    def _owned_by(self, *owners: str) -> list[Check]:
        return [check for check in self._checks if check.owner in owners]

    def _last(self, check: Check, side: Side) -> Result:
        return self._bench.results[check.command, side]

    def _last_summary(self, check: Check, side: Side) -> str:
        return self._last(check, side).run.summary


def _ran_nothing(result: Result) -> bool:
    return result.report is not None and not result.report.cases


def _label(check: Check) -> str:
    return f"`{one_line(check.command, 80)}`" if check.owner != "project" else f"'{check.name}'"
