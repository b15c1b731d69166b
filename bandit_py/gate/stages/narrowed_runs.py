"""Makes a check that runs only some of a suite's test files."""

import re
from collections.abc import Collection
from dataclasses import replace

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.reports.comparison import stable_name
from bandit_py.gate.reports.report import ReportCase
from bandit_py.gate.run.check import Check
from bandit_py.gate.strength.changed_tests import is_test_file
from bandit_py.gate.strength.own_tests import narrow

MAX_NARROWED_FILES = 20


def narrowed_check(
    tree: CommitFiles, check: Check, paths: Collection[str], what: str
) -> Check | None:
    """Return the check for these files alone, or None unless one known runner takes them all.

    `what` is added to the check's name, so that nobody takes the run for the whole check's.
    """
    if not 0 < len(paths) <= MAX_NARROWED_FILES or check.service:
        return None
    found = narrow(tree, check.command, paths)
    if len(found) != 1 or not all(narrow(tree, check.command, [path]) for path in paths):
        return None
    part = replace(check, name=f"{check.name} ({what})", command=found[0].command, reports=())
    if found[0].family != "go":
        return part
    return replace(part, command=part.command.replace("go test", "go test -json"), reports=("-",))


def check_for_cases(tree: CommitFiles, check: Check, cases: Collection[ReportCase]) -> Check | None:
    """Return the check for the files of these tests alone, as a card could name it, or None.

    A card's own check takes no lock, so one that needs a lock is not narrowed.
    """
    files = [_files_of(tree, case) for case in cases]
    if check.lock or not all(files):
        return None
    return narrowed_check(tree, check, set().union(*files), "failing tests")


def _files_of(tree: CommitFiles, case: ReportCase) -> set[str]:
    """Return the file that a report names for a test, or else the test files that have its name."""
    parts = case.module.split(".")
    modules = (f"{'/'.join(parts[:end])}.py" for end in range(len(parts), 0, -1))
    if path := next((path for path in (case.file, *modules) if path in tree.files), None):
        return {path}
    name = re.sub(r"\W", ".", stable_name(case).partition("/")[0])
    return set(filter(is_test_file, tree.mentioning(name))) if name else set()
