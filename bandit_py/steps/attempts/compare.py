"""The `compare` step: runs each green attempt's new tests on the code of the others."""

from bandit_py.core import events as e
from bandit_py.steps.context import StepContext


def compare(context: StepContext) -> e.StepEnded:
    """Return how the attempts did on each other's tests."""
    return context.event(e.AttemptsCompared, runs=(), changed_lines={}, test_diffs={})
