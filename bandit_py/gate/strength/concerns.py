"""Gives a green gate its concerns, and the facts about its change."""

from bandit_py.core.events.strength import Concern
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.strength.change_facts import change_facts
from bandit_py.gate.strength.changed_tests import ChangedTests, changed_tests
from bandit_py.gate.strength.lost_tests import LostTests
from bandit_py.gate.strength.never_red import never_red_concern
from bandit_py.gate.strength.scratch_files import scratch_concern
from bandit_py.gate.strength.special_cases import special_case_concern
from bandit_py.gate.strength.wording import list_names, stored_names


def find_concerns(gate: GateRun) -> None:
    """Record the facts, and every concern but `unnoticed`, which the probes find."""
    if not gate.request.finds_concerns:
        return
    tests = changed_tests(gate.guarded)
    gate.facts = change_facts(gate.guarded, tests, gate.needed_edits)
    found = [
        never_red_concern(gate, tests),
        no_assertion_concern(tests),
        special_case_concern(gate.guarded, tests),
        *LostTests(gate, tests).concerns(),
        _loosened_concern(gate),
        scratch_concern(gate.guarded, gate.checks),
    ]
    gate.concerns += filter(None, found)


def no_assertion_concern(tests: ChangedTests) -> Concern | None:
    """Return the concern if code changed, and all the card's tests are new and assert nothing."""
    if tests.changed or not (tests.code_files and tests.added):
        return None
    if any(test.may_assert() or test.is_skipped for test in tests.added):
        return None
    names = [test.id for test in tests.added]
    return Concern(
        kind="no-assertion",
        text="The new tests assert nothing, so they show only that the code does not crash: "
        f"{list_names(names)}. Make them check its results, or say why that is enough.",
        subjects=stored_names(names),
    )


def _loosened_concern(gate: GateRun) -> Concern | None:
    """Return the concern if a check is red with the base's settings for linters."""
    if not gate.loosened:
        return None
    paths = stored_names(path for paths in gate.loosened.values() for path in paths)
    return Concern(
        kind="loosened",
        text=f"Without the change to the linter or type checker settings in {list_names(paths)}, "
        f"this work fails {list_names(gate.loosened)}. Put the settings back and mend the code, "
        "or say why the card needs them changed.",
        subjects=paths,
    )
