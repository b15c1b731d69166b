"""Gives a green gate its concerns, and the facts about its change."""

from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.strength.change_facts import change_facts
from bandit_py.gate.strength.changed_tests import changed_tests
from bandit_py.gate.strength.lost_tests import LostTests
from bandit_py.gate.strength.never_red import never_red_concern
from bandit_py.gate.strength.scratch_files import scratch_concern


def find_concerns(gate: GateRun) -> None:
    """Record the facts, and the concerns `never-red`, `skipped`, `removed` and `scratch`."""
    if not gate.request.finds_concerns:
        return
    tests = changed_tests(gate.guarded)
    gate.facts = change_facts(gate.guarded, tests)
    found = [
        never_red_concern(gate, tests),
        *LostTests(gate, tests).concerns(),
        scratch_concern(gate.guarded, gate.checks),
    ]
    gate.concerns += filter(None, found)
