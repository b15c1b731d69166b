"""Finds a command that runs a commit's own tests, and is green with its fix."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Sequence

from bandit_py.core.config.settings import Settings
from bandit_py.gate.detect import detect
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.reports.report import ReportCase
from bandit_py.gate.run.cache import CheckResult
from bandit_py.system.git.repository import Git

MAX_DESELECTED = 200
_TESTING = re.compile(r"test|spec|jest|mocha|\bava\b")
# Only options that cannot change which tests are collected may stay.
_PYTEST = re.compile(r"(.*\bpytest)(?: +[^|;&<>]*)?")
_UNITTEST = re.compile(r"(.* -m unittest)(?: +[^|;&<>]*)?")
_GO_TEST = re.compile(r"(go test.*?) \./\.\.\.")
_NODE = re.compile(
    r"[^|;&<>]*\b(?:(?:p?npm|yarn|bun)(?: run)? test(?!\S)|jest|vitest|mocha|node --test)[^|;&<>]*"
)
_NODE_TESTS = (
    "*.test.*",
    "*.spec.*",
    "*[-_]test.*js",
    "test.*js",
    "test/*.*js",
    "test/*.ts",
    "__tests__/",
    "!*.snap",
)
_NPM_SCRIPT = re.compile(r"\bnpm(?: run)? test\b(?!.* -- )")
# It finds a project that is not installed, and ahead of a release that is.
IMPORTING = 'env PYTHONPATH="src:.:$PYTHONPATH"'


def find_runners(git: Git, settings: Settings) -> list[str]:
    """Return the project's test commands, or else what `init` would find, and a plain pytest."""
    own = [check.command for check in settings.checks]
    checks = settings.checks or detect(git).checks
    found = [c.command for c in checks if _TESTING.search(f"{c.name} {c.command}")] or own
    if git.run("ls-files", "--", "*.py"):
        pytests = [match[1] for command in own if (match := _PYTEST.fullmatch(command))]
        for pytest in pytests[:1] or filter(shutil.which, ["pytest"]):
            runner = pytest if pytest.startswith(IMPORTING) else f"{IMPORTING} {pytest}"
            is_nested = not settings.setup and git.run("ls-files", "--", "src/*.py")
            found.insert(0 if is_nested else len(found), runner)
    return list(dict.fromkeys(found))


def green_command(
    runners: Sequence[str], tests: Sequence[str], measure: Callable[[str], CheckResult]
) -> str | None:
    """Return the first test command that `measure` finds green, narrowed to `tests` if possible."""
    for runner in runners:
        for command in _narrowed(runner, tests):
            result = measure(command)
            if result.green:
                return command
            trimmed = _without_failures(command, tests, result)
            if trimmed and measure(trimmed).green:
                return trimmed
    return None


def _narrowed(runner: str, tests: Sequence[str]) -> Iterator[str]:
    """Yield the runner narrowed to these test files, then whole. Other tests may be red anyway."""
    python = _as_arguments(tests, "test_*.py", "*_test.py", "tests.py")
    scripts = _as_arguments(tests, *_NODE_TESTS)
    folders = {f"./{path.rpartition('/')[0]}" for path in tests if path.endswith("_test.go")}
    if python and (match := _PYTEST.fullmatch(runner) or _UNITTEST.fullmatch(runner)):
        yield f"{match[1]} {python}"
    elif folders and (match := _GO_TEST.fullmatch(runner)):
        yield f"{match[1]} {shlex.join(sorted(folders))}"
    elif scripts and _NODE.fullmatch(runner):
        separator = " --" if _NPM_SCRIPT.search(runner) else ""
        yield f"{runner}{separator} {scripts}"
    yield runner


def _as_arguments(paths: Sequence[str], *patterns: str) -> str:
    """Return the paths that match the patterns, quoted as a shell command's arguments."""
    matching = filter(compile_globs(*patterns).match_file, paths)
    return shlex.join(f"./{path}" if path.startswith("-") else path for path in matching)


def _without_failures(command: str, tests: Sequence[str], result: CheckResult) -> str | None:
    """Return the pytest command without the tests that fail even with the true fix."""
    failed = with_status(result.report, "failed")
    if not (_PYTEST.fullmatch(command) and 0 < len(failed) <= MAX_DESELECTED):
        return None
    if not with_status(result.report, "passed"):
        return None
    for case in failed:
        if case.is_suite:
            path = case.file or f"{case.id.replace('.', '/')}.py"
            command = f"{command.replace(f' {shlex.quote(path)}', '')} --ignore {shlex.quote(path)}"
        else:
            command += f" --deselect {shlex.quote(_node_id(case, tests))}"
    return command


def _node_id(case: ReportCase, tests: Sequence[str]) -> str:
    """Return the id by which pytest deselects a test, even one that a class inherits."""
    for path in (*tests, case.file or ""):
        module = path.removesuffix(".py").replace("/", ".")
        if f"{case.module}.".startswith(f"{module}."):
            classes = filter(None, case.module.removeprefix(module).split("."))
            return "::".join([path, *classes, case.name])
    return f"{case.file}::{case.name}"
