"""Spares a card in a batch the run on its base, which is a commit that no check has run on."""

from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.stages.gate_run import GateRun


def keeps_tests_of_card_ahead(gate: GateRun, check: Check, after: CheckResult) -> bool:
    """Tell whether every test that passed in the gate of the card ahead passes in `after` too.

    If so, this card has nothing to compare with its base: the batch's first card answers for the
    target's tests, and each of the others for those of the card ahead of it.
    """
    ahead = gate.request.card_ahead
    is_projects = any(check.command == each.command for each in gate.checks_of("project"))
    if not (ahead and is_projects and after.green and after.report):
        return False
    known = gate.runner.recall(check, ahead)
    if not (known and known.is_fresh and known.report):
        return False
    passed = {case.id for case in with_status(after.report, "passed")}
    return all(case.id in passed for case in with_status(known.report, "passed"))
