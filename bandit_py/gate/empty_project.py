"""Recognises an empty project, and adapts the gate to its first card."""

from collections.abc import Iterable
from dataclasses import replace

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.request import GateRequest
from bandit_py.system.git.repository import Git

NOT_CODE = ("design", "docs", "readme", "license", "licence", "copying")


def has_no_code(paths: Iterable[str]) -> bool:
    """Tell whether the paths are only documents, licences and top-level dot files."""
    tops = (path.lower().split("/")[0] for path in paths)
    return all(
        top[0] == "." or top.endswith(".md") or top.split(".")[0] in NOT_CODE for top in tops
    )


def adapt_to_empty_base(git: Git, request: GateRequest) -> GateRequest:
    """Return the request, with required project checks made the actor's if the base has no code.

    They must still be green, but earn `shown` at most. Their red on such a base does not mean a
    broken environment, and the base has no tests to compare with.
    """
    if not has_no_code(CommitFiles(git, request.base).files):
        return request
    checks = (
        replace(check, owner="actor") if check.owner == "project" and check.required else check
        for check in request.checks
    )
    return replace(request, checks=tuple(checks))
