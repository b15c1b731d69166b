"""Every program here is an empty stand-in. test_real_stacks.py runs the real ones."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from bandit_py.gate.detect import detect
from bandit_py.system.git.repository import Git
from tests.gate.running import adopt
from tests.kit.project import DEADLINE_SECONDS, FACTORY


def package(scripts, **keys):
    return json.dumps({"scripts": scripts, **keys})


TESTS = {"tests/test_a.py": "def test_a(): pass\n"}
TOOLS = "[tool.ruff]\n[tool.mypy]\nfiles = 'a'\n[project.optional-dependencies]\ndev = []\n"
MAKEFILE = "build := out\nall test: a\n\ttrue\nlint:\n\techo too wide; false\n"
UV_LOCK = '[[package]]\nname = "pytest"\n[[package]]\nname = "mypy"\n'
# The files, the installed programs, how each check starts, and how `setup` starts.
CASES = {
    "uv": (
        TESTS | {"pyproject.toml": TOOLS, "uv.lock": UV_LOCK},
        "uv",
        {"test": ".venv/bin/python -m pytest", "typecheck": ".venv/bin/mypy"},
        "uv sync --frozen --extra dev",
    ),
    "requirements": (
        TESTS | {"requirements.txt": "\ufeffpytest==9\r\n"},
        "python3",
        {"test": ".venv/bin/python -m pytest"},
        "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt",
    ),
    "path": (
        TESTS | {"ruff.toml": ""},
        "python3 pytest ruff",
        {"test": "python3 -m pytest", "lint": "ruff check --no-fix ."},
        None,
    ),
    "unittest": (
        {"tests/test_a.py": "import unittest\n"},
        "python3",
        {"test": "python3 -m unittest discover -s tests"},
        None,
    ),
    "pnpm": (
        {
            "package.json": package(
                {"test": "vitest run", "lint": "eslint --fix", "build": "vite build"},
                devDependencies={"typescript": "5"},
            ),
            "pnpm-lock.yaml": "",
            "tsconfig.json": "{}",
        },
        "pnpm",
        {
            "test": "pnpm run test --reporter=default --reporter=junit",
            "build": "pnpm run build",
            "typecheck": "node_modules/.bin/tsc",
        },
        "pnpm install --frozen-lockfile",
    ),
    "npm's placeholder": (
        {"package.json": package({"test": "echo no test specified && exit 1"})},
        "npm",
        {},
        None,
    ),
    "broken package.json": ({"package.json": "{"}, "npm", {}, None),
    "go is not installed": ({"go.mod": ""}, "", {}, None),
    "laravel": (
        {
            "composer.json": '{"require-dev": {"laravel/pint": "1"}}',
            "artisan": "",
            "package.json": package({"test": "jest"}, dependencies={"a": "1"}),
            "package-lock.json": "{}",
        },
        "composer npm",
        {"test": "npm run test -- --ci", "php-test": "php artisan test", "lint": "vendor/bin/pint"},
        "npm ci --no-audit --no-fund && composer install",
    ),
    "maven": ({"pom.xml": ""}, "mvn", {"test": "mvn -B", "build": "mvn -B -DskipTests"}, None),
    "gradle": (
        {"build.gradle.kts": "", "gradlew": ""},
        "java",
        {"test": "sh gradlew", "build": "sh gradlew"},
        None,
    ),
    "make fills the gaps": (
        TESTS | {"Makefile": MAKEFILE},
        "pytest make",
        {"test": "pytest", "lint": "make lint"},
        None,
    ),
}


def repository(project, files):
    project.git("init", "--quiet", "--initial-branch=main")
    project.commit(files)


def config(project):
    return json.loads((project.home / "config.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_only_checks_that_can_run_are_found(bare, monkeypatch, name):
    files, programs, expected, setup = CASES[name]
    repository(bare, files)
    (bare.control / "git").symlink_to(shutil.which("git"))
    for program in programs.split():
        (bare.control / program).touch(0o755)
    adopt(bare.env | {"PATH": str(bare.control)}, monkeypatch)
    found = detect(Git(bare.root))
    commands = {check.name: check.command for check in found.checks}
    assert commands.keys() == expected.keys()
    assert all(commands[job].startswith(start) for job, start in expected.items()), commands
    assert found.setup.startswith(setup) if setup else found.setup is None
    assert bool(found.keep) or not setup


def test_init_says_loudly_that_it_found_nothing_and_finds_it_later(bare):
    repository(bare, {"README.md": ""})
    assert "NO CHECKS FOUND" in bare.run("init").stderr
    bare.commit({"Makefile": MAKEFILE})
    assert "Check test: make test" in bare.ok("init")


def test_init_keeps_what_the_user_wrote_and_asks_nothing_without_a_terminal(bare):
    files = {"requirements.txt": "pytest\n", ".gitignore": ".env\n", ".env": "A=1\n"}
    repository(bare, TESTS | files | {".bandit/config.json": '{"setup": "true", "rounds": 5}'})
    assert '"copy": [".env"]' in bare.ok("init", stdin="y\n")
    assert config(bare).keys() == {"setup", "rounds", "checks", "keep"}
    assert config(bare)["setup"] == "true"
    bare.configure(checks=[])
    before = config(bare)
    bare.ok("init")
    assert config(bare) == before


def test_on_a_terminal_init_offers_env_and_tries_the_checks(bare):
    makefile = MAKEFILE.replace(": a\n\ttrue", ":\n\ttest -f .env")
    repository(bare, {"Makefile": makefile, ".gitignore": ".env\n", ".env": "A=1\n"})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    options = {"stdin": terminal, "stdout": terminal, "stderr": terminal, "env": bare.env}
    subprocess.run(
        [FACTORY, "init"], cwd=bare.root, timeout=DEADLINE_SECONDS, check=True, **options
    )
    os.write(terminal, b"END")
    said = b""
    while not said.endswith(b"END"):
        said += os.read(keyboard, 4096)
    os.close(terminal)
    os.close(keyboard)
    for words in (b"test: green", b"lint: red (exit 2)", b"too wide"):
        assert words in said
    assert config(bare)["copy"] == [".env"]
    assert [check.get("required", True) for check in config(bare)["checks"]] == [True, False]
    assert not bare.git("status", "--porcelain")
