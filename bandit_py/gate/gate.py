"""Decides whether a commit is green, and what that proves. The manual gives the same order."""

from bandit_py.core.events.results import Evidence, GateResult
from bandit_py.gate.guard import tampering
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.gate.stages.base_comparison import compare_with_base
from bandit_py.gate.stages.candidate import blame_setup, refuse_unfit_change, require_green
from bandit_py.gate.stages.evidence import note_rewritten_files, weigh_evidence
from bandit_py.gate.stages.gate_run import GateRun, RedGateError
from bandit_py.gate.stages.hidden_checks import run_hidden_checks
from bandit_py.gate.stages.leaks import refuse_leaks
from bandit_py.gate.strength.concerns import find_concerns
from bandit_py.gate.strength.probes import run_probes


def run_gate(request: GateRequest, check_runner: CheckRunner) -> GateResult:
    """Run the request's checks on its commit, and return the verdict with its evidence.

    Raises `FaultError` if the project or the machine is at fault, and not the change.
    """
    gate = GateRun(request, check_runner)
    try:
        evidence = _run_stages(gate)
    except RedGateError as red:
        return gate.result(cause=red.cause, faked=red.is_fake)
    except SetupFailedError as failure:
        return gate.result(cause=blame_setup(gate, failure))
    return gate.result(evidence=evidence)


def _run_stages(gate: GateRun) -> Evidence | None:
    """Run the stages, cheapest first, and return the evidence if the request asks for it.

    A stage ends the gate by raising `RedGateError`.
    """
    request = gate.request
    refuse_leaks(gate)
    refuse_unfit_change(gate)
    gate.runner.set_base(request.base, request.target, request.target_commit)
    gate.runner.learn_trees(request.base, request.commit)

    _run_card_checks(gate)
    _refuse_tampering(gate)
    _run_project_checks(gate)
    run_hidden_checks(gate)

    # Every check is green from here on.
    note_rewritten_files(gate)
    if not request.weigh:
        return None
    evidence = weigh_evidence(gate)
    find_concerns(gate)
    return run_probes(gate, evidence)


def _run_card_checks(gate: GateRun) -> None:
    """Require the card's checks and the actor's to pass, then compare the card's with the base."""
    passed = [(check, require_green(gate, check)) for check in gate.checks_of("user")]
    for check in gate.checks_of("actor"):
        require_green(gate, check)
    for check, result in passed:
        compare_with_base(gate, check, result)


def _refuse_tampering(gate: GateRun) -> None:
    """Require approval for product code that edits inline tests or interferes with the runner."""
    for problem, paths in tampering.findings(gate.guarded):
        gate.require_approval(problem, paths, tampering.inline_expectations(gate.guarded))


def _run_project_checks(gate: GateRun) -> None:
    """Require the project's checks to pass. One that is not required only leaves a note."""
    for check in gate.checks_of("project"):
        if check.required:
            result = require_green(gate, check)
            compare_with_base(gate, check, result)
        elif not gate.runner.measure(check, gate.request.commit, "candidate").green:
            gate.notes.append(f"{check.name}: red, but not required")
