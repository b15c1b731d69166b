"""Makes a check that runs only some of a suite's test files."""

from collections.abc import Collection
from dataclasses import replace

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.run.check import Check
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
