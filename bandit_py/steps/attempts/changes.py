"""Opens the change of an ended attempt, with the checks that may run its tests."""

from dataclasses import replace

from bandit_py.core.attempts.state import EndedAttempt
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.request import project_request
from bandit_py.gate.run.check import Check
from bandit_py.steps.context import StepContext


def change_of(context: StepContext, ended: EndedAttempt) -> AttemptChange:
    """Return what a green attempt changed. Its checks' commands are as the log has them."""
    gate = ended.attempt.gate
    if gate is None:
        raise ValueError(f"Attempt {ended.number} has not been gated.")
    spec = context.card.spec
    limit = context.settings.check_seconds
    own = [Check("check", command, "user", limit, reports=spec.reports) for command in spec.checks]
    offered = {run.command for run in gate.runs if run.owner == "actor"}
    own += [Check("actor's check", command, "actor", limit) for command in sorted(offered)]
    request = project_request(context.settings, gate.base, gate.commit, own, landing=False)
    request = replace(request, target=spec.onto, secrets=context.services.secrets)
    return AttemptChange(context.services.git, ended.number, request)
