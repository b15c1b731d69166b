"""Detects a Python project's checks: where its tools come from, and which of them it uses."""

import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts
from bandit_py.gate.toml_data import strings_in, table_at, walk

PYPROJECT = "pyproject.toml"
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


def detect(facts: RepositoryFacts) -> DetectedStack:
    """Return the repository's Python checks and `setup`, which are none if it has no Python."""
    stack = DetectedStack("Python")
    tests = facts.matching("test_*.py", "*_test.py", "tests.py")
    if not (tests or facts.has(PYPROJECT, *INI_CONFIGS, *INSTALLERS, *REQUIREMENTS, "setup.py")):
        return stack
    launch = _installed_by_setup(facts, stack) or _in_users_venv(facts) or _on_path
    if command := _test_command(facts, tests, launch):
        stack.add("test", command)
    elif tests:
        stack.missing.append("pytest")
    for tool in TOOLS:
        if not _is_configured(facts, tool):
            continue
        command = launch(tool.program)
        if not command:
            stack.missing.append(tool.program)
        elif tool.program == "mypy" and _mypy_knows_its_targets(facts, tool):
            stack.add(tool.check_name, command)
        else:
            stack.add(tool.check_name, command + tool.arguments)
    return stack


def _test_command(facts: RepositoryFacts, tests: list[str], launch: Launcher) -> str | None:
    """Return the command that runs the tests with Django, pytest or unittest, if one can."""
    python = launch("python")
    if python and facts.has("manage.py") and not _uses_pytest_django(facts):
        return f"{python} manage.py test"
    pytest = launch("pytest")
    if tests and pytest:
        return pytest
    if python and facts.contains(r"^(import|from) unittest\b(?!\.mock| import mock)", *tests):
        folder = str(Path(tests[0]).parent)
        if folder == "." or facts.has(f"{folder}/__init__.py"):
            return f"{python} -m unittest"
        return f"{python} -m unittest discover -s {shlex.quote(folder)}"
    return None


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


def _installed_by_setup(facts: RepositoryFacts, stack: DetectedStack) -> Launcher | None:
    """Give the stack a `setup` that builds `.venv`, and return a launcher for the tools in it.

    Returns None if neither a lock file nor the requirements can provide the tools.
    """
    package_lists = [name for name in REQUIREMENTS if facts.has(name)]
    lock = next((name for name in INSTALLERS if facts.has(name)), None)
    if lock and stack.require(INSTALLERS[lock][0]):
        package_lists = [lock]
        stack.setup = INSTALLERS[lock][1]
        if lock == "uv.lock":
            stack.setup += _extra_options(facts)
    elif facts.contains(r"^pytest\b(?!-)", *package_lists) and stack.require("python3"):
        options = " ".join(f"-r {name}" for name in package_lists)
        if facts.matching("/src/*/__init__.py"):
            options += " -e ."
        stack.setup = f"python3 -m venv .venv && .venv/bin/python -m pip install {options}"
    else:
        return None
    stack.keep = ("/.venv/",)

    def launch(tool: str) -> str | None:
        """Return the tool's command in `.venv`, or None if `setup` will not install it."""
        if tool == "python" or any(_lists_package(facts, name, tool) for name in package_lists):
            return _tool_command(".venv/bin/", tool)
        return None

    return launch


def _lists_package(facts: RepositoryFacts, file: str, package: str) -> bool:
    """Tell whether a lock file or a requirements file lists the package."""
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
