"""Says what a green gate proves, and notes what weakens that."""

from collections.abc import Iterator
from dataclasses import replace

from bandit_py.core.events.results import Evidence
from bandit_py.core.text import list_some
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.stages.luck import shows_change
from bandit_py.gate.strength.changed_tests import is_test_file
from bandit_py.gate.strength.own_tests import narrow
from bandit_py.system.git.commits import printable_path


def weigh_evidence(gate: GateRun) -> Evidence:
    """Return the level of evidence of a green gate, and note what keeps it from `proven`."""
    doubts = list(_doubts(gate))
    gate.notes += doubts
    if gate.went_red_to_green:
        if doubts or gate.needed_edits or gate.loosened or gate.guarded.allowed:
            return "shown"
        return "proven"
    if any(_is_red_without_the_change(gate, check) for check in gate.checks_of("user", "actor")):
        return "shown"
    if any(check.required for check in gate.checks_of("user", "hidden", "project")):
        return "held"
    return "none"


def with_own_tests(gate: GateRun, evidence: Evidence) -> Evidence:
    """Raise `held` to `shown` if the card's own tests were red without its code, and are green."""
    if evidence != "held":
        return evidence
    commit = gate.request.commit
    results = (gate.runner.measure(check, commit, "candidate") for check in gate.red_without_code)
    return "shown" if any(result.green for result in results) else evidence


def note_rewritten_files(gate: GateRun) -> None:
    """Add a note for each check that changed tracked files while it ran."""
    for check in gate.checks:
        result = gate.runner.results.get((check.command, "candidate"))
        if result is None or not result.rewritten:
            continue
        if check.owner == "hidden":
            gate.notes.append("A hidden check rewrote tracked files. Its edits do not land.")
        else:
            gate.notes.append(
                f"The check {check.label} rewrote {list_some(result.rewritten)}. Its edits do "
                "not land, so the files that land may not pass it as they are."
            )


def _doubts(gate: GateRun) -> Iterator[str]:
    """Yield a note for each way in which the change may have edited what judges it."""
    for check in gate.checks_of("user", "project", "hidden"):
        paths = gate.guarded.unguarded_names(check, gate.runner.hidden_files_for(check))
        if not (paths and check.required):
            continue
        if check.owner == "hidden":
            subject = "A hidden check names a file"
        else:
            subject = f"The check {check.label} names {_list_paths(paths)}"
        yield (
            f"{subject}, which this change edits. The gate cannot tell whether that is the "
            "code or its test, so the change is not `proven`. List a test in the project's "
            "`guard`, and code in its `allow`."
        )
    if unread := gate.guarded.unread:
        yield (
            f"The change to {_list_paths(unread)} is too large for the gate to read, "
            "so it is not `proven`."
        )


def _list_paths(paths: list[str]) -> str:
    """Name the first few paths, in a form that is safe to print."""
    return list_some([printable_path(path) for path in paths])


def _is_red_without_the_change(gate: GateRun, check: Check) -> bool:
    """Tell whether the check fails on the base's code when that is given the candidate's tests."""
    base = gate.request.base
    if (gate.needed_edits or gate.loosened) and shows_change(gate, check, base, "base"):
        return True
    with_new_tests = gate.guarded.base_with_new_tests(check)
    if with_new_tests == base:
        return shows_change(gate, check, base, "base")
    try:
        return _own_tests_are_red(gate, check, with_new_tests) or shows_change(
            gate, check, with_new_tests, "base+tests"
        )
    except SetupFailedError:
        return False  # That mix of two commits cannot be set up, which shows nothing.


def _own_tests_are_red(gate: GateRun, check: Check, with_new_tests: str) -> bool:
    """Tell whether the card's test files go from red to green, which spares the suite that run."""
    if all(check.command != other.command for other in gate.checks_of("project")):
        return False
    guarded = gate.guarded
    files = [p for p in guarded.changed_paths if is_test_file(p) and p in guarded.candidate.files]
    for own in narrow(guarded.candidate, check.command, files):
        part = replace(check, command=own.command, repeat=1, reports=())
        before = gate.runner.measure(part, with_new_tests, "base+tests")
        if not (before.green or before.broken):
            return gate.runner.measure(part, gate.request.commit, "candidate").green
    return False
