"""Works out a repository's checks, `setup` and `keep` from its files."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.gate.detect import ci_files, node, other_stacks, python
from bandit_py.gate.detect.repository import Candidate, DetectedStack, RepositoryFacts
from bandit_py.gate.detect.scripts import programs_run
from bandit_py.system.git.repository import Git

MAX_SETUPS = 6
MAX_SUBFOLDERS = 8
MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "package.json")
NO_PROJECT = re.compile(
    r"(^|/)(\.|_|(docs?|examples?|samples?|demos?|tests?|test\w+|fixtures?|bench\w*|fuzz\w*|vendor"
    r"|third.party|node_modules|templates?|tools|scripts|website|playground|e2e)(/|$))"
)


@dataclass(frozen=True)
class DetectedSetup:
    """A `setup` and `keep` for a repository, the checks that go with them, and what is missing."""

    candidates: tuple[Candidate, ...]  # Of those with one name, the likeliest comes first.
    setup: str | None
    keep: tuple[str, ...]
    missing: tuple[str, ...] = ()  # Sentences that say what was left out, and the next step.
    fallbacks: tuple["DetectedSetup", ...] = ()  # Other ways to install the tools, best first.

    @property
    def by_name(self) -> dict[str, list[Candidate]]:
        """Return the ranked candidates for each check."""
        ranked: dict[str, list[Candidate]] = {}
        for candidate in self.candidates:
            ranked.setdefault(candidate.check.name, []).append(candidate)
        return ranked

    @property
    def checks(self) -> tuple[ProjectCheck, ...]:
        """Return the likeliest candidate for each check, but none that the tests run anyway."""
        firsts = [ranked[0] for ranked in self.by_name.values()]
        return tuple(first.check for first in firsts if not first.is_run_by(firsts))


def detect(git: Git) -> DetectedSetup:
    """Propose checks, `setup` and `keep` for every language that the repository's files show."""
    files = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    facts = RepositoryFacts(git.root, frozenset(files))
    stacks = _stacks_in(facts)
    stacks += _stacks_in_subfolders(facts, stacks)
    setups = map(_combine, itertools.islice(itertools.product(*stacks), MAX_SETUPS))
    return replace(next(setups), fallbacks=tuple(setups))


def _stacks_in(facts: RepositoryFacts) -> list[list[DetectedStack]]:
    """Return the stacks of one folder, each as its ranked ways to install the tools."""
    others = [node.detect(facts), *other_stacks.detect(facts, other_stacks.LANGUAGES)]
    has_other_tests = any(ways[0].has_tests for ways in others if ways)
    stacks = [ways for ways in (python.detect(facts, has_other_tests), *others) if ways]
    # A target mostly repeats a stack's command, so it is one more candidate of the main stack.
    main = max(stacks, key=lambda ways: ways[0].has_tests, default=None)
    if main is None:
        main = [DetectedStack("Make")]
        stacks.append(main)
    for targets, *_ in other_stacks.detect(facts, other_stacks.TASK_RUNNERS):
        for way in main:
            way.missing += targets.missing
            for target in targets.candidates:
                way.add(target.check.name, way.environment + target.check.command)
    commands = list(ci_files.commands(facts))
    for ways in stacks:
        for way in ways:
            ci_files.add_tests(way, commands)
            way.candidates = [
                replace(found, programs=programs_run(facts, found.check.command))
                for found in way.candidates
            ]
        if len(stacks) > 1 and ways is not main and not ways[0].has_tests:
            ways[1:] = [DetectedStack(ways[0].name)]  # Tools on the side must not stop the tests.
    return stacks


def _stacks_in_subfolders(
    facts: RepositoryFacts, at_root: list[list[DetectedStack]]
) -> Iterator[list[DetectedStack]]:
    """Yield the tested projects up to two folders down, but not in a language the root tests."""
    tested = {ways[0].name for ways in at_root if ways[0].has_tests}
    names = [*MANIFESTS, *(name for stack in other_stacks.LANGUAGES for name in stack.manifests)]
    paths = facts.matching(*(f"{depth}{name}" for name in names for depth in ("/*/", "/*/*/")))
    folders = sorted({posixpath.dirname(path) for path in paths})
    found: list[str] = []
    for folder in itertools.filterfalse(NO_PROJECT.search, folders):
        if len(found) == MAX_SUBFOLDERS or posixpath.dirname(folder) in found:
            continue
        for ways in _stacks_in(facts.inside(folder)):
            if ways[0].has_tests and ways[0].name not in tested:
                found.append(folder)
                without = [DetectedStack(folder)] if tested - {"Make"} else ways[1:]
                yield [_moved(way, folder) for way in (ways[0], *without)]


def _moved(stack: DetectedStack, folder: str) -> DetectedStack:
    """Return a subfolder's stack with commands and paths that work from the repository's root."""
    enter = f"cd {shlex.quote(folder)} && "
    candidates = []
    for found in stack.candidates:
        check = ProjectCheck(
            name=f"{folder.replace('/', '-')}-{found.check.name}",
            command=enter + found.check.command,
            reports=tuple(p if p == "-" else f"{folder}/{p}" for p in found.check.reports),
        )
        programs = frozenset(enter + program for program in found.programs)
        candidates.append(replace(found, check=check, programs=programs))
    return replace(
        stack,
        candidates=candidates,
        setup=stack.setup and f"({enter}{stack.setup})",
        keep=tuple(f"/{folder}{path}" if path.startswith("/") else path for path in stack.keep),
    )


def _combine(stacks: Sequence[DetectedStack]) -> DetectedSetup:
    """Join the stacks. A check whose name is taken gets its stack's name as a prefix."""
    candidates: list[Candidate] = []
    for stack in stacks:
        taken = {candidate.check.name for candidate in candidates}
        for candidate in stack.candidates:
            name = candidate.check.name
            name = f"{stack.name.lower()}-{name}" if name in taken else name
            check = candidate.check.model_copy(update={"name": name})
            candidates.append(replace(candidate, check=check))
    return DetectedSetup(
        candidates=tuple(candidates),
        setup=" && ".join(stack.setup for stack in stacks if stack.setup) or None,
        keep=tuple(dict.fromkeys(folder for stack in stacks for folder in stack.keep)),
        missing=tuple(dict.fromkeys(text for stack in stacks for text in stack.missing)),
    )
