"""Chooses the refs that a workspace shows. All of them point into the history of its base."""

from dataclasses import dataclass

from bandit_py.system.git import remembered
from bandit_py.system.git.repository import Git

# The same for every card and on the base, so that no result depends on it.
WORK_BRANCH = "factory/work"
# Checks compare with these by name, even when the work is for a branch that came off one.
MAIN_BRANCHES = ("main", "master", "develop")


@dataclass(frozen=True)
class Target:
    """The branch that the work is for, and the commit of it that the work is based on."""

    branch: str
    commit: str


def current_target(git: Git, commit: str) -> Target | None:
    """Return the user's current branch and its merge base with `commit`, if both exist."""
    branch = git.current_branch()
    if branch and (fork := git.ask("merge-base", "HEAD", commit)):
        return Target(branch, fork)
    return None


def visible_refs(git: Git, target: Target) -> dict[str, str]:
    """Return the branches and tags that a workspace shows for this target, with their ids."""
    branches = {target.branch: target.commit}
    for name in MAIN_BRANCHES:
        if name == target.branch:
            continue
        tip = git.tip(name)
        if tip and (fork := git.ask("merge-base", tip, target.commit)):
            branches[name] = fork
    refs = {
        f"{folder}/{name}": commit
        for folder in ("refs/heads", "refs/remotes/origin")
        for name, commit in branches.items()
    }
    return refs | remembered.merged_tags(git, target.commit)
