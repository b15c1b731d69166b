"""Gathers what a change does to tests, dependencies and CI, for the grader and the person."""

from collections.abc import Collection

from bandit_py.core.events.strength import ChangeFacts
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.expectations import expectation_files
from bandit_py.gate.guard.guarded_files import compile_globs, is_own_file
from bandit_py.gate.strength.changed_tests import MAX_FILES_READ, ChangedTests, is_test_file
from bandit_py.gate.strength.dependencies import dependencies, is_manifest
from bandit_py.gate.strength.extended_tests import lost_shared_code, only_gained
from bandit_py.gate.strength.wording import stored_names


def change_facts(
    guarded: GuardedChanges, tests: ChangedTests, needed_edits: Collection[str]
) -> ChangeFacts:
    """Return the facts. A test file stands for itself where no test accounts for its edit."""
    paths = guarded.changed_paths
    grown = _grown_files(guarded, needed_edits)
    explained = {test.path for test in (*tests.own, *tests.removed)}
    other_files = [path for path in tests.files if path not in explained]
    new_files = [path for path in other_files if path not in guarded.base.files]
    edited = [(test.path, test.id) for test in tests.changed]
    edited += [(path, path) for path in other_files if path in guarded.base.files]
    edited += [(path, path) for path in _edited_beside_new_tests(guarded, tests)]
    manifests = list(filter(is_manifest, paths))
    packages = _packages(guarded.candidate, manifests) - _packages(guarded.base, manifests)
    ci_files = compile_globs(*conventions.CI).match_files(paths)
    return ChangeFacts(
        added_tests=stored_names([*(test.id for test in tests.added), *new_files]),
        extended_tests=stored_names(name for path, name in edited if path in grown),
        changed_tests=stored_names(name for path, name in edited if path not in grown),
        removed_tests=stored_names(test.id for test in tests.removed),
        untested_code=() if tests.files else stored_names(tests.code_files),
        new_dependencies=stored_names(sorted(packages)),
        ci_files=stored_names(path for path in map(str, ci_files) if not is_own_file(path)),
    )


def _grown_files(guarded: GuardedChanges, needed_edits: Collection[str]) -> set[str]:
    """Return the test files that only gained cases, and whose old versions still pass."""
    checked = set(guarded.touched).difference(needed_edits).intersection(guarded.base.files)
    paths = checked.intersection(expectation_files(guarded))
    return {path for path in sorted(paths)[:MAX_FILES_READ] if only_gained(*_texts(guarded, path))}


def _edited_beside_new_tests(guarded: GuardedChanges, tests: ChangedTests) -> list[str]:
    """Return the files in which new tests would hide an edit to what the old ones share."""
    paths = {test.path for test in tests.added}.intersection(guarded.base.files)
    paths -= {test.path for test in (*tests.changed, *tests.removed)}
    test_files = filter(is_test_file, sorted(paths))
    return [path for path in test_files if lost_shared_code(*_texts(guarded, path))]


def _texts(guarded: GuardedChanges, path: str) -> tuple[str, str, str]:
    """Return the path, with the file's text before and after the change."""
    return path, guarded.base.text(path) or "", guarded.candidate.text(path) or ""


def _packages(commit: CommitFiles, manifests: list[str]) -> set[str]:
    """Return the packages that these manifests of a commit depend on."""
    return {name for path in manifests for name in dependencies(path, commit.text(path) or "")}
