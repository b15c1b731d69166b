"""An empty project, and how its first card is gated."""

from collections.abc import Iterable
from dataclasses import replace

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.request import GateRequest
from bandit_py.system.git.repository import Git

NOT_CODE = ("design", "docs", "readme", "license", "licence", "copying")


def has_no_code(paths: Iterable[str]) -> bool:
    tops = (path.lower().split("/")[0] for path in paths)
    return all(
        top[0] == "." or top.endswith(".md") or top.split(".")[0] in NOT_CODE for top in tops
    )


def on_empty_base(git: Git, request: GateRequest) -> GateRequest:
    """There the project's checks count as the actor's: they must be green, and only show it.

    Their red on the base is no broken environment, and the base has no yardstick to hold them to.
    """
    if not has_no_code(CommitFiles(git, request.base).files):
        return request
    checks = (
        replace(check, owner="actor") if check.owner == "project" and check.required else check
        for check in request.checks
    )
    return replace(request, checks=tuple(checks))
