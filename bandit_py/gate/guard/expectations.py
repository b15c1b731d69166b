"""Tells the edits that change what tests expect from those that change how tests are run."""

import posixpath

from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.system.git.commits import ABSENT_MODE, FILE_MODES, Change

_PLAIN_MODES = {*FILE_MODES, ABSENT_MODE}
_RUNNER_FILES = (*conventions.SETTINGS, *conventions.SECTIONS, "conftest.py", "/vendor/")


def expectation_files(guarded: GuardedChanges) -> list[str]:
    """Return the changed tests and test data, without the runner's settings, hooks and scripts."""
    return [change.path for change in guarded.changes if _holds_expectations(guarded, change)]


def _holds_expectations(guarded: GuardedChanges, change: Change) -> bool:
    """Tell whether the changed file is a test or its data, and has no hold on the runner."""
    path = change.path
    tests = compile_globs(*conventions.TESTS)
    if not tests.match_file(path) or compile_globs(*_RUNNER_FILES).match_file(path):
        return False
    if path in guarded.guard.scripts.paths and not tests.match_file(posixpath.basename(path)):
        return False  # Such as `tests/run.sh`.
    rewires = conventions.REWIRES_RUNNER.findall
    if len(rewires(guarded.candidate.text(path) or "")) > len(
        rewires(guarded.base.text(path) or "")
    ):
        return False
    is_plain = {change.before.mode, change.after.mode} <= _PLAIN_MODES
    return is_plain and not (guarded.guard.is_plugin(path) or guarded.guard.shadows_module(change))
