"""Works out a repository's checks, `setup` and `keep` from its files."""

from dataclasses import dataclass

from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.gate.detect import node, other_stacks, python
from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts
from bandit_py.system.git.repository import Git


@dataclass(frozen=True)
class DetectedSetup:
    """The checks, `setup` and `keep` that are proposed for a repository, and what is missing."""

    checks: tuple[ProjectCheck, ...]
    setup: str | None
    keep: tuple[str, ...]
    missing: tuple[str, ...]  # "Go needs go"


def detect(git: Git) -> DetectedSetup:
    """Propose checks, `setup` and `keep` for every language that the repository's files show."""
    files = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    facts = RepositoryFacts(git.root, frozenset(files))
    stacks = [python.detect(facts), node.detect(facts), *other_stacks.detect(facts)]
    setups = [stack.setup for stack in stacks if stack.setup]
    return DetectedSetup(
        checks=_merge_checks(stacks),
        setup=" && ".join(setups) if setups else None,
        keep=tuple(dict.fromkeys(folder for stack in stacks for folder in stack.keep)),
        missing=tuple(f"{s.name} needs {program}" for s in stacks for program in s.missing),
    )


def _merge_checks(stacks: list[DetectedStack]) -> tuple[ProjectCheck, ...]:
    """Return the stacks' checks. One whose name is taken gets its stack's name as a prefix."""
    checks: dict[str, ProjectCheck] = {}
    for stack in stacks:
        for check in stack.checks:
            if check.name not in checks:
                checks[check.name] = check
            elif stack.name != other_stacks.MAKE:  # A target mostly repeats a stack's command.
                name = f"{stack.name.lower()}-{check.name}"
                checks[name] = ProjectCheck(name=name, command=check.command, reports=check.reports)
    return tuple(checks.values())
