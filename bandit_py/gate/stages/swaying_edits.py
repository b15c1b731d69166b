"""Works out which edits to guarded files could have swayed a check. What is not listed could."""

import posixpath
import re

from bandit_py.gate.additions.file_edits import Reach, acts_on_import, gains_import, reach_of_edit
from bandit_py.gate.commit_files import LINK_MODE
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.guarded_files import compile_globs, import_pattern
from bandit_py.gate.guard.scripts import SOURCE_FILE
from bandit_py.gate.run.check import Check
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.strength.changed_tests import is_product_code, is_test_file
from bandit_py.gate.strength.own_tests import other_calls, starts_runner, words_run_by
from bandit_py.gate.strength.source_text import language_of
from bandit_py.system.git.commits import Change

MAX_CHANGED_FILES = 200
# These match the start of a command. The first run only the commands that the gate has followed.
_PLAIN = r"make|(npm|pnpm|yarn) (run|test)|sh|bash|cd|set|export|echo|printf|sleep|true|exit"
# They judge each file by itself, so the old version of a test is nothing to them.
_STYLE_CHECKERS = (
    r"ruff|black|isort|flake8|pycodestyle|eslint|prettier|standard|biome|oxlint|shellcheck"
    r"|gofmt|gofumpt|rustfmt|cargo fmt"
)
_BUILDERS = r"mypy|pyright|tsc|go (vet|build)|cargo (build|check|clippy)"
# A tool may load such a file as its settings, also from among the tests.
_MAY_BE_SETTINGS = (*conventions.SETTINGS, "conftest.py", "*.config.*", ".*rc.*")


def swaying_edits(gate: GateRun, check: Check) -> list[str] | None:
    """Return the test files whose old versions must run, or None if the whole check must."""
    guarded = gate.guarded
    if len(guarded.changes) > MAX_CHANGED_FILES:
        return None
    is_style_check = _runs_only(gate, check, _STYLE_CHECKERS, runners=False)
    is_known = _runs_known_tools(gate, check)
    edited = []
    for change in guarded.changes:
        if change.path not in guarded.touched:
            continue
        if is_known and _is_unread_ci_file(gate, check, change.path):
            continue
        if not _is_plain_test(gate, change):
            return None
        reach = "nothing" if is_style_check else _reach(gate, change.path)
        if reach == "suite":
            return None
        if reach == "file":
            edited.append(change.path)
    # A type checker beside the runner may judge the old tests too.
    is_suite = _runs_only(gate, check, _STYLE_CHECKERS, runners=True)
    return edited if is_suite or not edited else None


def edits_beyond_new_tests(gate: GateRun, check: Check) -> list[str]:
    """Return the edited guarded files, less those that only gained tests which sway no other.

    A check that runs anything but known tools may read the new tests, so they stay in for it.
    """
    guarded = gate.guarded
    if len(guarded.changes) > MAX_CHANGED_FILES or not _runs_known_tools(gate, check):
        return guarded.touched
    tests = (
        c.path for c in guarded.changes if c.path in guarded.touched and _is_plain_test(gate, c)
    )
    harmless = {path for path in tests if _reach(gate, path) == "nothing"}
    return [path for path in guarded.touched if path not in harmless] or guarded.touched


def _runs_known_tools(gate: GateRun, check: Check) -> bool:
    """Tell whether the check runs only known test runners, style checkers and builders."""
    return _runs_only(gate, check, f"{_STYLE_CHECKERS}|{_BUILDERS}", runners=True)


def _runs_only(gate: GateRun, check: Check, tools: str, runners: bool) -> bool:
    """Tell whether the check runs one of these tools, or a known test runner, and nothing else."""
    tree = gate.guarded.candidate
    has_runner = starts_runner(tree, check.command)
    calls = [call for call in other_calls(tree, check.command) if not _starts_with(_PLAIN, call)]
    if has_runner and not runners:
        return False
    return bool(calls or has_runner) and all(_starts_with(tools, call) for call in calls)


def _starts_with(programs: str, call: str) -> bool:
    """Tell whether the call is to one of the programs, which Python may start as a module."""
    return bool(re.match(rf"(python[\d.]* -m )?({programs})( |$)", call))


def _is_unread_ci_file(gate: GateRun, check: Check, path: str) -> bool:
    """Tell whether the path is a CI file that neither the check nor any source file names."""
    guarded = gate.guarded
    is_ci = compile_globs(*conventions.CI).match_file
    if not is_ci(path) or SOURCE_FILE.fullmatch(path) or _is_singled_out(gate, path):
        return False
    top = path.partition("/")[0]
    if any(top in word for word in words_run_by(guarded.candidate, check.command)):
        return False
    readers = guarded.candidate.mentioning(rf"(^|\W){re.escape(top)}")
    return not any(SOURCE_FILE.fullmatch(reader) and not is_ci(reader) for reader in readers)


def _is_plain_test(gate: GateRun, change: Change) -> bool:
    """Tell whether the file is source among the tests, and no setting, plugin or link."""
    path = change.path
    guard = gate.guarded.guard
    if not (is_test_file(path) and language_of(path)) or _is_singled_out(gate, path):
        return False
    if LINK_MODE in (change.before.mode, change.after.mode):
        return False
    is_loaded = guard.is_plugin(path) or guard.shadows_module(change)
    return not (is_loaded or compile_globs(*_MAY_BE_SETTINGS).match_file(path))


def _is_singled_out(gate: GateRun, path: str) -> bool:
    """Tell whether the project's `guard` names the file, which then may sway any check."""
    return compile_globs(*gate.request.guard).match_file(path)


def _reach(gate: GateRun, path: str) -> Reach:
    """Return which old tests the edit to a test file can sway, itself or through an import."""
    guarded = gate.guarded
    base = guarded.base
    candidate = guarded.candidate
    if posixpath.basename(path) == "__init__.py":
        return "suite"
    reach = reach_of_edit(path, base, candidate)
    if reach == "suite":
        return reach
    importers = filter(SOURCE_FILE.fullmatch, candidate.mentioning(import_pattern(path)))
    if language_of(path) != "go" and any(importer != path for importer in importers):
        return "suite"
    if not gains_import(path, base, candidate):
        return reach
    code = [change.path for change in guarded.changes if is_product_code(guarded, change)]
    if language_of(path) == "go":  # Its own package is loaded with or without it.
        code = [file for file in code if posixpath.dirname(file) != posixpath.dirname(path)]
    return "suite" if any(acts_on_import(file, base, candidate) for file in code) else reach
