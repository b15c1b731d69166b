"""Runs the checks that the actor may not see. A red one gives no detail away."""

from bandit_py.gate.reports.missing_tests import describe_any_gap
from bandit_py.gate.run.check import Check
from bandit_py.gate.stages.base_result import result_on_base
from bandit_py.gate.stages.gate_run import GateRun, RedGateError
from bandit_py.gate.stages.luck import HIDDEN_RED, Subject, record_proof


def run_hidden_checks(gate: GateRun) -> None:
    """Require each hidden check to pass.

    They run with the base's tests where they can, so that no hook of the actor's is in the way.
    """
    checks = gate.checks_of("hidden")
    for check in checks:
        old_part = None
        if not gate.needed_edits:
            old_part = gate.guarded.old_part(check, gate.runner.hidden_files)
        if old_part != check:
            _require_pass(gate, check, gate.request.commit, can_prove=False)
        if old_part:
            _require_pass(gate, old_part, gate.guarded.restored, can_prove=True)
    if checks and not gate.runner.sandbox.active:
        gate.notes.append("With no sandbox, the hidden checks were readable by the actor.")


def _require_pass(gate: GateRun, check: Check, commit: str, can_prove: bool) -> None:
    """Raise `RedGateError` if the hidden check is red on `commit`, or has lost tests there.

    With `can_prove`, a red on the base counts as proof of the change.
    """
    result = gate.runner.measure(check, commit, "candidate")
    if not result.green:
        raise RedGateError(HIDDEN_RED)
    is_needed = gate.request.weigh and not gate.went_red_to_green
    before = result_on_base(gate, check, result, is_needed)
    if before is None:
        return
    if describe_any_gap(gate.guarded, before, result, require_red_fixed=True):
        raise RedGateError(HIDDEN_RED)
    if can_prove:
        record_proof(gate, check, Subject(check, commit, "candidate"))
