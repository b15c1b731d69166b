"""Gathers what a change does to tests, dependencies and CI, for the grader and the person."""

from bandit_py.core.events.strength import ChangeFacts
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import compile_globs, is_own_file
from bandit_py.gate.strength.changed_tests import ChangedTests
from bandit_py.gate.strength.dependencies import dependencies, is_manifest
from bandit_py.gate.strength.wording import stored_names


def change_facts(guarded: GuardedChanges, tests: ChangedTests) -> ChangeFacts:
    """Return the facts. A changed test file in which no changed test is found stands for itself."""
    paths = guarded.changed_paths
    explained = {test.path for test in (*tests.own, *tests.removed)}
    other_files = [path for path in tests.files if path not in explained]
    new_files = [path for path in other_files if path not in guarded.base.files]
    edited_files = [path for path in other_files if path in guarded.base.files]
    manifests = list(filter(is_manifest, paths))
    packages = _packages(guarded.candidate, manifests) - _packages(guarded.base, manifests)
    ci_files = compile_globs(*conventions.CI).match_files(paths)
    return ChangeFacts(
        added_tests=stored_names([*(test.id for test in tests.added), *new_files]),
        changed_tests=stored_names([*(test.id for test in tests.changed), *edited_files]),
        removed_tests=stored_names(test.id for test in tests.removed),
        untested_code=() if tests.files else stored_names(tests.code_files),
        new_dependencies=stored_names(sorted(packages)),
        ci_files=stored_names(path for path in map(str, ci_files) if not is_own_file(path)),
    )


def _packages(commit: CommitFiles, manifests: list[str]) -> set[str]:
    """Return the packages that these manifests of a commit depend on."""
    return {name for path in manifests for name in dependencies(path, commit.text(path) or "")}
