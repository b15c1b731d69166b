"""Detects a Python project's checks: where its tools come from, and which of them it uses."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bandit_py.gate.detect.python_packages import PYPROJECT, PipInstall, pip_installs
from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts
from bandit_py.gate.toml_data import strings_in, table_at, walk

INI_CONFIGS = ("setup.cfg", "tox.ini")
INSTALLERS = {
    "uv.lock": ("uv", "uv sync --frozen"),
    "poetry.lock": ("poetry", "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install"),
    "pdm.lock": ("pdm", "env -u VIRTUAL_ENV pdm sync"),
    "Pipfile.lock": ("pipenv", "env -u VIRTUAL_ENV PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"),
}
TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
REQUIREMENTS = [f"requirements{end}.txt" for end in ("", "-dev", "_dev", "-test", "/dev", "/test")]
TOOL_EXTRAS = ("dev", "test", "tests", "testing", "lint")
MYPY_TARGET_KEYS = ("files", "packages", "modules")
MYPY_TARGETS_IN_INI = r"^\[mypy\]\n([^\[\n].*\n|\n)*?(files|packages|modules) *="
TEST_FOLDERS = ("tests", "test", "testing")
VENV_FIRST = 'PATH="$PWD/.venv/bin:$PATH" '
PYTEST_DJANGO = "pytest.django"

Launcher = Callable[[str], str | None]  # Gives the command that starts a tool, if it is there.


@dataclass(frozen=True)
class _Tool:
    """A linter or type checker, and where a project that uses it keeps its settings."""

    check_name: str
    program: str
    arguments: str
    own_files: tuple[str, ...]
    reads_pyproject: bool = True
    reads_ini: bool = False  # It has a section in one of `INI_CONFIGS`.


TOOLS = (
    _Tool("lint", "ruff", " check --no-fix .", ("ruff.toml", ".ruff.toml")),
    _Tool(
        "lint",
        "flake8",
        " --extend-exclude .venv",
        (".flake8",),
        reads_pyproject=False,
        reads_ini=True,
    ),
    _Tool("typecheck", "mypy", " .", ("mypy.ini", ".mypy.ini"), reads_ini=True),
    _Tool("typecheck", "pyright", "", ("pyrightconfig.json",)),
)


def detect(facts: RepositoryFacts, has_other_tests: bool) -> list[DetectedStack]:
    """Return the ranked ways to install and run the Python checks, which are none without Python.

    Beside the tests of another language, test files with no manifest are taken for helper scripts.
    """
    tests = facts.matching("test_*.py", "*_test.py", "tests.py", "/test.py", "/test*/**/test*.py")
    has_manifest = facts.has(PYPROJECT, *INI_CONFIGS, *INSTALLERS, *REQUIREMENTS, "setup.py")
    if not has_manifest and (has_other_tests or not tests):
        return []
    ways = []
    for stack, launch in _environments(facts):
        for command in _test_commands(facts, tests, launch):
            stack.add("test", command)
        step = "Add it to the project's development packages" if stack.setup else "Install it"
        if tests and not stack.has_tests:
            stack.leave_out("pytest", step)
        for tool in TOOLS:
            if not _is_configured(facts, tool):
                continue
            if not (program := launch(tool.program)):
                stack.leave_out(tool.program, step)
            elif tool.program == "mypy" and _mypy_knows_its_targets(facts, tool):
                stack.add(tool.check_name, program)
            else:
                stack.add(tool.check_name, program + tool.arguments)
        ways.append(stack)
    return sorted(ways, key=lambda way: not way.has_tests)


def _environments(facts: RepositoryFacts) -> Iterator[tuple[DetectedStack, Launcher]]:
    """Yield each place that the tools can come from, best first, as a stack with no checks yet."""
    lock = next((name for name in INSTALLERS if facts.has(name)), None)
    if lock and shutil.which(INSTALLERS[lock][0]):
        setup = INSTALLERS[lock][1] + (_extra_options(facts) if lock == "uv.lock" else "")
        yield _in_new_venv(setup, lambda tool: _lists_package(facts, lock, tool))
    if launch := _in_users_venv(facts):
        yield DetectedStack("Python"), launch
    if shutil.which("python3"):
        yield from map(_installed_by_pip, pip_installs(facts))
    yield DetectedStack("Python"), _on_path


def _test_commands(facts: RepositoryFacts, tests: list[str], launch: Launcher) -> Iterator[str]:
    """Yield the commands that may run the tests with Django, pytest or unittest, best first."""
    python = launch("python")
    if python and facts.has("manage.py") and not _uses_pytest_django(facts):
        yield f"{python} manage.py test"
    is_configured = facts.contains("python_files|testpaths", PYPROJECT, "pytest.ini", *INI_CONFIGS)
    folders = [name for name in TEST_FOLDERS if facts.matching(f"/{name}/**/*.py")]
    if (tests or is_configured) and (pytest := launch("pytest")):
        yield pytest
        # Examples and benchmarks elsewhere may need more than is installed.
        yield from (f"{pytest} {name}" for name in folders[:1])
        yield from (f"{pytest} {name}" for name in ("tests.py", "test.py") if facts.has(name))
    if python and facts.contains(r"^(import|from) unittest\b(?!\.mock| import mock)", *tests):
        folder = str(Path(tests[0]).parent)
        if facts.matching("/src/**/*.py") and not python.startswith(".venv"):
            python = f"PYTHONPATH=src {python}"
        if folder == "." or facts.has(f"{folder}/__init__.py"):
            yield f"{python} -m unittest"
        else:
            yield f"{python} -m unittest discover -s {shlex.quote(folder)}"


def _uses_pytest_django(facts: RepositoryFacts) -> bool:
    """Tell whether the project's settings or requirements name pytest-django."""
    data = facts.toml(PYPROJECT)
    words = [key for key, _ in walk(data)] + strings_in(data)
    if any(re.search(PYTEST_DJANGO, word) for word in words):
        return True
    return facts.contains(PYTEST_DJANGO, *INI_CONFIGS, *REQUIREMENTS)


def _is_configured(facts: RepositoryFacts, tool: _Tool) -> bool:
    """Tell whether the project has settings for the tool, in its own file or in a shared one."""
    if facts.has(*tool.own_files):
        return True
    if tool.reads_ini and facts.contains(rf"^\[{tool.program}\]", *INI_CONFIGS):
        return True
    settings = table_at(facts.toml(PYPROJECT), "tool", tool.program)
    return tool.reads_pyproject and settings is not None


def _mypy_knows_its_targets(facts: RepositoryFacts, mypy: _Tool) -> bool:
    """Tell whether mypy's settings say what to check, so that it needs no argument."""
    settings = table_at(facts.toml(PYPROJECT), "tool", "mypy") or {}
    if any(key in settings for key in MYPY_TARGET_KEYS):
        return True
    return facts.contains(MYPY_TARGETS_IN_INI, *mypy.own_files, *INI_CONFIGS)


def _installed_by_pip(install: PipInstall) -> tuple[DetectedStack, Launcher]:
    """Return the stack whose `setup` is this install, and a launcher for the tools in it."""
    return _in_new_venv(
        install.setup, lambda tool: bool(re.search(rf"(?m)^{tool}(?![\w-])", install.listed))
    )


def _in_new_venv(setup: str, installs: Callable[[str], bool]) -> tuple[DetectedStack, Launcher]:
    """Return the stack whose `setup` builds `.venv`, and a launcher for the tools it installs."""

    def launch(tool: str) -> str | None:
        """Return the tool's command in `.venv`, or None if `setup` will not install it."""
        return _tool_command(".venv/bin/", tool) if tool == "python" or installs(tool) else None

    return DetectedStack("Python", setup=setup, keep=("/.venv/",), environment=VENV_FIRST), launch


def _lists_package(facts: RepositoryFacts, file: str, package: str) -> bool:
    """Tell whether a lock file lists the package."""
    if file in TOML_LOCKS:
        return ("name", package) in walk(facts.toml(file))
    return facts.contains(rf'^( *")?{package}(?![\w-])', file)


def _extra_options(facts: RepositoryFacts) -> str:
    """Return the `--extra` options for the extras that hold tools, which `uv sync` leaves out."""
    extras = table_at(facts.toml(PYPROJECT), "project", "optional-dependencies") or {}
    return "".join(f" --extra {name}" for name in TOOL_EXTRAS if name in extras)


def _in_users_venv(facts: RepositoryFacts) -> Launcher | None:
    """Return a launcher for the tools in the checkout's own `.venv` or `venv`, if it has one."""
    folders = (facts.root / name / "bin" for name in (".venv", "venv"))
    programs = next((path for path in folders if (path / "python").exists()), None)
    if programs is None:
        return None
    prefix = shlex.quote(f"{programs}/")
    return lambda tool: _tool_command(prefix, tool) if (programs / tool).exists() else None


def _on_path(tool: str) -> str | None:
    """Return the command that starts a tool from PATH, or None if it is not there."""
    python = shutil.which("python3")
    if tool == "python":
        return "python3" if python else None
    found = shutil.which(tool)
    if not found:
        return None
    if tool == "pytest" and python and Path(python).parent == Path(found).parent:
        return "python3 -m pytest"
    return tool


def _tool_command(prefix: str, tool: str) -> str:
    """Return the command for a tool in the folder `prefix`.

    pytest starts as a module, so that it can import a project that is not installed.
    """
    return f"{prefix}python -m pytest" if tool == "pytest" else prefix + tool
