"""Runs a check again until its red on the base and its green now cannot be luck."""

from contextlib import closing
from typing import NamedTuple

from bandit_py.core.events.results import Side
from bandit_py.core.luck import Ruling, rule_on_runs
from bandit_py.core.text import count
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.steady_failures import only_reads_files
from bandit_py.gate.stages.candidate import describe_red
from bandit_py.gate.stages.gate_run import GateRun, RedGateError

HIDDEN_RED = "a hidden check is red"
# `shown` needs the grader's pass anyway, so it is worth less time than `proven`.
SHOWN_SECONDS = 60


class Subject(NamedTuple):
    """A check and the commit that it runs on."""

    check: Check
    commit: str
    side: Side


def record_proof(gate: GateRun, check: Check, green: Subject) -> None:
    """Record that the check went from red on the base to `green`, if luck can be ruled out.

    Raises `RedGateError` if a further run of `green` is red.
    """
    if not gate.request.weigh or (gate.went_red_to_green and check.repeat == 1):
        return
    base = Subject(check, gate.request.base, "base")
    if _compare(gate, base, green, check.timeout_seconds) == "fixed":
        gate.went_red_to_green = True


def shows_change(gate: GateRun, check: Check, commit: str, side: Side) -> bool:
    """Tell whether the check fails on `commit`, which lacks the change. Note if that may be luck.

    The project's own checks are not run again for this, since they are the slow ones.
    """
    is_suite = any(check.command == other.command for other in gate.checks_of("project"))
    seconds = 0 if is_suite else min(SHOWN_SECONDS, check.timeout_seconds)
    candidate = Subject(check, gate.request.commit, "candidate")
    return _compare(gate, Subject(check, commit, side), candidate, seconds) != "never-red"


def _compare(gate: GateRun, old: Subject, new: Subject, seconds: float) -> Ruling:
    """Run both sides until there is a ruling, or one more run would take them past `seconds`."""
    runner = gate.runner
    check = new.check
    before = runner.measure(*old)
    after = runner.measure(*new)
    with closing(runner.run_again(*old)) as old_runs, closing(runner.run_again(*new)) as new_runs:
        while after.green:
            ruling = _rule(gate, check, before, after)
            if ruling not in ("run-base", "run-candidate"):
                break
            spent = sum(runner.seconds_spent[each] for each in {old.check, new.check})
            if spent + max(before.run.seconds, after.run.seconds) >= seconds:
                ruling = "undecided" if before.counts.reds else "never-red"
                break
            if ruling == "run-base":
                before = next(old_runs)
            else:
                after = next(new_runs)

    if after.green:
        _note(gate, check, ruling, before, after)
        return ruling
    if check.owner == "hidden":
        raise RedGateError(HIDDEN_RED)
    raise RedGateError(f"{describe_red(check, after)}. It {_how_often(before, after)}")


def _rule(gate: GateRun, check: Check, before: CheckResult, after: CheckResult) -> Ruling:
    """Return what the runs so far show. One red is enough where it cannot be luck."""
    is_plain = only_reads_files(check.command) or (before.lacks_name and not after.lacks_name)
    was_always_red = before.counts.reds == before.counts.runs
    if is_plain and was_always_red and not after.counts.reds:
        return "fixed"
    return rule_on_runs(before.counts, after.counts, check.repeat > 1, gate.runner.gate_number)


def _note(
    gate: GateRun, check: Check, ruling: Ruling, before: CheckResult, after: CheckResult
) -> None:
    """Tell the person of a failure that never showed, a flaky one, or one that may be luck."""
    label = check.name if check.owner == "hidden" else check.label
    if ruling == "undecided":
        is_slow = _rule(gate, check, before, after) != "undecided"
        reason = "would take too long" if is_slow else "would not settle it"
        gate.notes.append(
            f"Luck is not ruled out: {label} {_how_often(before, after)}. More runs {reason}."
        )
    elif ruling == "never-red" and check.repeat > 1:
        gate.notes.append(
            f"The failure was not reproduced: {label} was green {before.counts.runs} times "
            "in a row on the base."
        )
    elif ruling == "fixed" and before.counts.reds < before.counts.runs:
        gate.notes.append(f"Luck is ruled out: {label} {_how_often(before, after)}.")


def _how_often(before: CheckResult, after: CheckResult) -> str:
    """Say how many runs failed on each side, as the end of a sentence about the check."""
    return (
        f"failed {before.counts.reds} of {count(before.counts.runs, 'run')} without this change, "
        f"and {after.counts.reds} of {after.counts.runs} with it"
    )
