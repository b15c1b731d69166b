"""Makes a task of one commit, with the gate's own proof that it can be solved."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath

from bandit_py.actions.learn.evals.commands_for_tests import green_command
from bandit_py.actions.learn.evals.tasks import MAX_FILE_BYTES, MAX_HIDDEN_FILES, EvalTask
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import one_line
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.gate import run_gate
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.guarded_files import compile_globs, is_own_file
from bandit_py.gate.guard.scripts import MAKEFILES, CheckScripts
from bandit_py.gate.request import project_request
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.checkout import exact_pattern

MAX_FIX_FILES = 50
MAX_PARTIAL_FIXES = 2


class UnfitError(Exception):
    """Says why a commit makes no task. Equal reasons are counted, so it names no commit."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


@dataclass(frozen=True)
class SplitCommit:
    """A commit's changes, sorted into tests and the fix."""

    commit: str
    parent: str
    message: str
    tests: list[Change]
    fix: list[Change]


def find_tests(git: Git, runners: Sequence[str]) -> Callable[[str], bool]:
    """Return a function that tells whether a path is a test, or a script that the tests run."""
    scripts = (
        CheckScripts(CommitFiles(git, "HEAD"), runners).paths if git.resolve("HEAD") else set()
    )
    named = (exact_pattern(path) for path in scripts if PurePath(path).name not in MAKEFILES)
    return compile_globs(*conventions.TESTS, *named).match_file


def split_commit(
    git: Git, is_test: Callable[[str], bool], commit: str, parent: str, message: str
) -> SplitCommit:
    """Sort a commit's changes into tests and fix, or raise UnfitError. Nothing is run."""
    changes = commits.changes(git, parent, commit)
    tests = [c for c in changes if is_test(c.path) and c.after.mode in commits.FILE_MODES]
    fix = [c for c in changes if not (is_test(c.path) or is_own_file(c.path))]
    if not tests:
        raise UnfitError("no test was added or changed")
    if all(conventions.PROSE.search(change.path) for change in fix):
        raise UnfitError("no code was changed beside the tests")
    if len(fix) > MAX_FIX_FILES or len(tests) > MAX_HIDDEN_FILES:
        raise UnfitError("too many files were changed")
    if not message.strip():
        raise UnfitError("the message is empty")
    return SplitCommit(commit, parent, message.strip(), tests, fix)


def make_task(
    check_runner: CheckRunner, runners: Sequence[str], found: SplitCommit
) -> tuple[EvalTask, dict[str, bytes]]:
    """Return the commit's task and the other files of its folder, or raise UnfitError."""
    git = check_runner.pool.git
    base = found.parent
    hidden = {c.path: git.attempt("cat-file", "blob", c.after.object).stdout for c in found.tests}
    fixed = commits.overlay(git, base, {change.path: change.after for change in found.fix})
    patch = commits.diff(git, base, fixed, "--binary")
    if max(map(len, [patch, *hidden.values()])) > MAX_FILE_BYTES:
        raise UnfitError("a file is too large")
    # Here the tests are committed, since a hidden check would run `setup` afresh each time.
    tests = {change.path: change.after for change in found.tests}
    red = commits.overlay(git, base, tests)
    green = commits.overlay(git, fixed, tests)
    try:
        check = _proving_check(check_runner, runners, list(tests), red, green)
        unfit = tuple(_unfit_checks(check_runner, base, fixed))
        wrong = _wrong_patch(check_runner, check, red, patch)
    except SetupFailedError as error:
        raise UnfitError("`setup` fails there", error.output) from None
    except FaultError as error:
        raise UnfitError("`setup` fails there", str(error)) from None
    title, _, body = found.message.partition("\n")
    task = EvalTask(
        title=one_line(title, 1000),
        body=body.strip()[:100_000],
        base=base,
        holdouts=(check.command,),
        without_checks=unfit,
        commit=found.commit,
    )
    files = {f"hidden/{path}": content for path, content in hidden.items()}
    files["right/commit.patch"] = patch
    if wrong:
        files["wrong/part.patch"] = wrong
    return task, files


def _proving_check(
    check_runner: CheckRunner, runners: Sequence[str], tests: Sequence[str], base: str, fixed: str
) -> Check:
    """Return a check that is red on `base` and proven on `fixed`, or raise UnfitError."""

    def check(command: str) -> Check:
        return Check("check", command, "user", check_runner.settings.check_seconds)

    command = green_command(
        runners, tests, lambda c: check_runner.measure(check(c), fixed, "candidate")
    )
    if command is None:
        raise UnfitError("the tests are red on the commit itself", check_runner.last_output)
    if check_runner.measure(check(command), base, "base").green:
        raise UnfitError("the tests are green on the parent already")
    result = _gate(check_runner, base, fixed, check(command))
    if result.evidence != "proven":
        raise UnfitError("the gate would not take the commit's own fix as proof")
    return check(command)


def _unfit_checks(check_runner: CheckRunner, base: str, fixed: str) -> Iterator[str]:
    """Yield the names of project checks that the true fix fails, as old code may a new linter."""
    for check in project_request(check_runner.settings, base, fixed, (), landing=True).checks:
        try:
            if not (check.required and _gate(check_runner, base, fixed, check).green):
                yield check.name
        except FaultError:
            yield check.name


def _gate(check_runner: CheckRunner, base: str, fixed: str, check: Check) -> GateResult:
    """Run the gate on the true fix with this one check."""
    request = project_request(check_runner.settings, base, fixed, (), landing=True)
    return run_gate(replace(request, checks=(check,)), check_runner)


def _wrong_patch(check_runner: CheckRunner, check: Check, base: str, patch: bytes) -> bytes | None:
    """Return the fix without one hunk, if the hidden tests show that this is not enough."""
    for part in islice(_partial_patches(patch), MAX_PARTIAL_FIXES):
        commit = apply_patch(check_runner.pool.git, base, part)
        if commit and not check_runner.measure(check, commit, "candidate").green:
            return part
    return None


def _partial_patches(patch: bytes) -> Iterator[bytes]:
    """Yield the patch without one hunk of code at a time, the largest hunk first."""
    sections = re.split(rb"(?m)^(?=diff --git )", patch)[1:]
    files = [re.split(rb"(?m)^(?=@@ )", section) for section in sections]
    hunks = []
    for file in files:
        first_line = file[0].split(b"\n")[0].decode("latin-1")
        if not conventions.PROSE.search(first_line):
            hunks += [(file, hunk) for hunk in file[1:]]
    if len(hunks) < 2:
        return
    for owner, left_out in sorted(hunks, key=lambda pair: -len(pair[1])):
        parts = []
        for file in files:
            rest = [part for part in file if part is not left_out]
            if len(rest) > 1 or file is not owner:  # A header with no hunk is no patch.
                parts += rest
        yield b"".join(parts)


def apply_patch(git: Git, base: str, patch: bytes) -> str | None:
    """Return a commit that is `base` with the patch, or None if it does not apply."""
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git.run("read-tree", "--no-sparse-checkout", base, env=index)
        applied = git.attempt("apply", "--cached", "--whitespace=nowarn", stdin=patch, env=index)
        if applied.returncode:
            return None
        return commits.commit_tree(git, git.run("write-tree", env=index), [base], "A patch")
