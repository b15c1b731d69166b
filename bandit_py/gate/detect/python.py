"""Python: where the tools come from, then which of them the project uses."""

import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts

CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini")
INSTALLERS = {
    "uv.lock": ("uv", "uv sync --frozen"),
    "poetry.lock": ("poetry", "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install"),
    "pdm.lock": ("pdm", "env -u VIRTUAL_ENV pdm sync"),
    "Pipfile.lock": ("pipenv", "env -u VIRTUAL_ENV PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"),
}
REQUIREMENTS = [f"requirements{end}.txt" for end in ("", "-dev", "_dev", "-test", "/dev", "/test")]
TOOL_EXTRAS = ("dev", "test", "tests", "testing", "lint")
# The job, the tool, its arguments, its own settings files, and its section in a shared one.
TOOLS = (
    ("lint", "ruff", " check --no-fix .", ("ruff.toml", ".ruff.toml"), r"^\[tool\.ruff"),
    ("lint", "flake8", " --extend-exclude .venv", (".flake8",), r"^\[flake8\]"),
    ("typecheck", "mypy", " .", ("mypy.ini", ".mypy.ini"), r"^\[(tool\.)?mypy\]"),
    ("typecheck", "pyright", "", ("pyrightconfig.json",), r"^\[tool\.pyright\]"),
)
MYPY_TARGETS = r"^\[(tool\.)?mypy\]\n([^\[\n].*\n|\n)*?(files|packages|modules) *="

Launcher = Callable[[str], str | None]  # The command that starts a tool, if the tool is there.


def detect(survey: RepositoryFacts) -> DetectedStack:
    stack = DetectedStack("Python")
    tests = survey.matching("test_*.py", "*_test.py", "tests.py")
    if not (tests or survey.has(*CONFIGS, *INSTALLERS, *REQUIREMENTS, "setup.py")):
        return stack
    launch = _installed_by_setup(survey, stack) or _in_users_venv(survey) or _on_path
    python = launch("python")
    if (
        python
        and survey.has("manage.py")
        and not survey.says("pytest.django", *CONFIGS, *REQUIREMENTS)
    ):
        stack.add("test", f"{python} manage.py test")
    elif tests and (pytest := launch("pytest")):
        stack.add("test", pytest)
    elif python and survey.says(r"^(import|from) unittest\b(?!\.mock| import mock)", *tests):
        folder = str(Path(tests[0]).parent)
        is_found = folder == "." or survey.has(f"{folder}/__init__.py")
        start = "" if is_found else f" discover -s {shlex.quote(folder)}"
        stack.add("test", f"{python} -m unittest{start}")
    elif tests:
        stack.missing.append("pytest")
    for job, tool, arguments, files, section in TOOLS:
        if survey.has(*files) or survey.says(section, *CONFIGS):
            knows_targets = tool == "mypy" and survey.says(MYPY_TARGETS, *files, *CONFIGS)
            if command := launch(tool):
                stack.add(job, command + ("" if knows_targets else arguments))
            else:
                stack.missing.append(tool)
    return stack


def _installed_by_setup(survey: RepositoryFacts, stack: DetectedStack) -> Launcher | None:
    lists = [name for name in REQUIREMENTS if survey.has(name)]
    lock = next((name for name in INSTALLERS if survey.has(name)), None)
    if lock and stack.can_run(INSTALLERS[lock][0]):
        lists, stack.setup = [lock], INSTALLERS[lock][1] + _extras(survey, lock)
    elif survey.says(r"^pytest\b(?!-)", *lists) and stack.can_run("python3"):
        options = " ".join(f"-r {name}" for name in lists)
        own = " -e ." if survey.matching("/src/*/__init__.py") else ""
        stack.setup = f"python3 -m venv .venv && .venv/bin/python -m pip install {options}{own}"
    else:
        return None
    stack.keep = ("/.venv/",)

    def launch(tool: str) -> str | None:
        is_listed = survey.says(rf'^(name = "| *")?{tool}(?![\w-])', *lists)
        return _start(".venv/bin/", tool) if tool == "python" or is_listed else None

    return launch


def _extras(survey: RepositoryFacts, lock: str) -> str:
    """Many projects keep their tools in an extra, which `uv sync` leaves out."""
    pattern = r"^\[project\.optional-dependencies\]$(.*?)(?:^\[|\Z)"
    section = "".join(re.findall(pattern, survey.text("pyproject.toml"), re.MULTILINE | re.DOTALL))
    extras = [name for name in TOOL_EXTRAS if re.search(rf"^{name} *=", section, re.MULTILINE)]
    return "".join(f" --extra {name}" for name in extras) if lock == "uv.lock" else ""


def _in_users_venv(survey: RepositoryFacts) -> Launcher | None:
    folders = (survey.root / name / "bin" for name in (".venv", "venv"))
    if not (programs := next((path for path in folders if (path / "python").exists()), None)):
        return None
    prefix = shlex.quote(f"{programs}/")
    return lambda tool: _start(prefix, tool) if (programs / tool).exists() else None


def _on_path(tool: str) -> str | None:
    python, found = shutil.which("python3"), shutil.which(tool)
    if tool == "python":
        return python and "python3"
    if tool == "pytest" and python and found and Path(python).parent == Path(found).parent:
        return "python3 -m pytest"
    return found and tool


def _start(prefix: str, tool: str) -> str:
    """As a module, pytest can import a project that is not installed."""
    return f"{prefix}python -m pytest" if tool == "pytest" else prefix + tool
