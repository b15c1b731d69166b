"""The doctor's check of commit signing."""

from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Result
from bandit_py.system.git import signing


def check_signing(factory: Factory) -> Result:
    """Check that git can sign a commit with nobody there."""
    if problem := signing.problem(factory.git):
        return "fail", problem, signing.ADVICE
    return "ok", "git signs with no prompt, as long as the key stays unlocked", None
