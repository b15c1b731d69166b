"""Works out a repository's checks, `setup` and `keep` from its files."""

from dataclasses import dataclass

from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.gate.detect import node, other_stacks, python
from bandit_py.gate.detect.repository import RepositoryFacts
from bandit_py.system.git.repository import Git


@dataclass(frozen=True)
class Detected:
    checks: tuple[ProjectCheck, ...]
    setup: str | None
    keep: tuple[str, ...]
    missing: tuple[str, ...]  # "Go needs go"


def detect(git: Git) -> Detected:
    files = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    survey = RepositoryFacts(git.root, frozenset(files))
    stacks = [python.detect(survey), node.detect(survey), *other_stacks.detect(survey)]
    checks: dict[str, ProjectCheck] = {}
    for stack in stacks:
        for check in stack.checks:
            if check.name not in checks:
                checks[check.name] = check
            elif (
                stack.name != other_stacks.MAKE
            ):  # A make target mostly repeats a stack's own command.
                name = f"{stack.name.lower()}-{check.name}"
                checks[name] = check.model_copy(update={"name": name})
    return Detected(
        checks=tuple(checks.values()),
        setup=" && ".join(stack.setup for stack in stacks if stack.setup) or None,
        keep=tuple(dict.fromkeys(folder for stack in stacks for folder in stack.keep)),
        missing=tuple(f"{s.name} needs {program}" for s in stacks for program in s.missing),
    )
