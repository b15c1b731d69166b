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
from bandit_py.gate.guard.guarded_files import globs, is_own_file
from bandit_py.gate.guard.scripts import MAKEFILES, Scripts
from bandit_py.gate.request import project_request
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.checkout import exactly

MAX_FIX_FILES = 50
MAX_PARTIAL_FIXES = 2
_PLAIN_FILES = ("100644", "100755")


class UnfitError(Exception):
    """Why a commit makes no task. It is tallied, so it names no commit."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


@dataclass(frozen=True)
class Candidate:
    commit: str
    parent: str
    message: str
    tests: list[Change]
    fix: list[Change]


def find_tests(git: Git, runners: Sequence[str]) -> Callable[[str], bool]:
    """A script that the test command runs is a test too, whatever its name."""
    scripts = Scripts(CommitFiles(git, "HEAD"), runners).paths if git.resolve("HEAD") else set()
    named = (exactly(path) for path in scripts if PurePath(path).name not in MAKEFILES)
    return globs(*conventions.TESTS, *named).match_file


def take_apart(
    git: Git, is_test: Callable[[str], bool], commit: str, parent: str, message: str
) -> Candidate:
    """Runs nothing."""
    changes = commits.changes(git, parent, commit)
    tests = [c for c in changes if is_test(c.path) and c.after.mode in _PLAIN_FILES]
    fix = [c for c in changes if not (is_test(c.path) or is_own_file(c.path))]
    if not tests:
        raise UnfitError("no test was added or changed")
    if all(conventions.PROSE.search(change.path) for change in fix):
        raise UnfitError("no code was changed beside the tests")
    if len(fix) > MAX_FIX_FILES or len(tests) > MAX_HIDDEN_FILES:
        raise UnfitError("too many files were changed")
    if not message.strip():
        raise UnfitError("the message is empty")
    return Candidate(commit, parent, message.strip(), tests, fix)


def make_task(
    check_runner: CheckRunner, runners: Sequence[str], found: Candidate
) -> tuple[EvalTask, dict[str, bytes]]:
    """The task, and the other files of its folder."""
    git, base = check_runner.pool.git, found.parent
    hidden = {c.path: git.attempt("cat-file", "blob", c.after.object).stdout for c in found.tests}
    fixed = commits.overlay(git, base, {change.path: change.after for change in found.fix})
    patch = commits.diff(git, base, fixed, "--binary")
    if max(map(len, [patch, *hidden.values()])) > MAX_FILE_BYTES:
        raise UnfitError("a file is too large")
    # Here the tests are committed, since a hidden check would run `setup` afresh each time.
    tests = {change.path: change.after for change in found.tests}
    red, green = (commits.overlay(git, commit, tests) for commit in (base, fixed))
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
    return task, files | {"right/commit.patch": patch} | (
        {"wrong/part.patch": wrong} if wrong else {}
    )


def _proving_check(
    check_runner: CheckRunner, runners: Sequence[str], tests: Sequence[str], base: str, fixed: str
) -> Check:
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
    """Today's linter may refuse old code, and a change of behaviour turns old tests red."""
    for check in project_request(check_runner.settings, base, fixed, (), landing=True).checks:
        try:
            if not (check.required and _gate(check_runner, base, fixed, check).green):
                yield check.name
        except FaultError:
            yield check.name


def _gate(check_runner: CheckRunner, base: str, fixed: str, check: Check) -> GateResult:
    request = project_request(check_runner.settings, base, fixed, (), landing=True)
    return run_gate(replace(request, checks=(check,)), check_runner)


def _wrong_patch(check_runner: CheckRunner, check: Check, base: str, patch: bytes) -> bytes | None:
    """The fix less one hunk, where the hidden tests show that this is not enough."""
    for part in islice(_partial_patches(patch), MAX_PARTIAL_FIXES):
        commit = apply_patch(check_runner.pool.git, base, part)
        if commit and not check_runner.measure(check, commit, "candidate").green:
            return part
    return None


def _partial_patches(patch: bytes) -> Iterator[bytes]:
    sections = re.split(rb"(?m)^(?=diff --git )", patch)[1:]
    files = [re.split(rb"(?m)^(?=@@ )", section) for section in sections]
    code = [
        f for f in files if not conventions.PROSE.search(f[0].split(b"\n")[0].decode("latin-1"))
    ]
    hunks = [(file, hunk) for file in code for hunk in file[1:]]
    for owner, left_out in sorted(hunks, key=lambda h: -len(h[1])) if len(hunks) > 1 else ():
        kept = ([p for p in file if p is not left_out] for file in files)
        yield b"".join(b"".join(f) for f in kept if len(f) > 1 or f[0] is not owner[0])


def apply_patch(git: Git, base: str, patch: bytes) -> str | None:
    """A commit with it, if it applies."""
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git.run("read-tree", "--no-sparse-checkout", base, env=index)
        if git.attempt(
            "apply", "--cached", "--whitespace=nowarn", stdin=patch, env=index
        ).returncode:
            return None
        return commits.commit_tree(git, git.run("write-tree", env=index), [base], "A patch")
