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
from tests.kit.project import DEADLINE_SECONDS, FACTORY, PROGRAMS
from tests.kit.unattended import install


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
    found = found_in(bare, monkeypatch, files, programs)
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


def found_in(project, monkeypatch, files, programs):
    repository(project, files)
    (project.control / "git").symlink_to(shutil.which("git"))
    for program in programs.split():
        (project.control / program).touch(0o755)
    adopt(project.env | {"PATH": str(project.control)}, monkeypatch)
    return detect(Git(project.root))


def test_nested_scripts_give_a_report_and_no_second_lint(bare, monkeypatch):
    scripts = {
        "test": "npm run lint && npm run unit",
        "unit": "jest",
        "lint": "eslint .",
        "build": "tsc",
    }
    test, build = found_in(bare, monkeypatch, {"package.json": package(scripts)}, "npm").checks
    assert test.command.startswith("npm run test -- -- --ci --json")
    assert build.command == "npm run build"


@pytest.mark.parametrize("files", ["'test/**/*.js'", "test/*.js"])
def test_the_bare_runner_gets_its_glob_as_the_script_gave_it(bare, monkeypatch, files):
    scripts = {"test": f"nyc tape {files}"}
    found = found_in(bare, monkeypatch, {"package.json": package(scripts)}, "npm")
    assert found.candidates[-1].check.command.endswith(f" tape {files}")


def test_projects_in_subfolders_are_found_but_not_examples(bare, monkeypatch):
    web = package({"test": "mocha"}, dependencies={"a": "1"})
    files = {"api/go.mod": "", "apps/web/package.json": web, "examples/a/package.json": web}
    found = found_in(bare, monkeypatch, files, "go npm")
    commands = {check.name: check.command for check in found.checks}
    assert commands.keys() == {"api-test", "api-lint", "api-build", "apps-web-test"}
    assert commands["apps-web-test"] == "cd apps/web && npm run test"
    assert found.setup.startswith("(cd api && go mod download) && (cd apps/web && npm install")


def test_ci_gives_only_test_commands_and_a_broken_file_gives_none(bare, monkeypatch):
    steps = ["go test -tags pure ./...", "./deploy", "go test ${{ matrix.flags }}"]
    workflow = "jobs:\n  a:\n    steps:\n" + "".join(f"    - run: {step}\n" for step in steps)
    files = {
        "go.mod": "",
        ".github/workflows/ci.yml": workflow,
        ".github/workflows/endless.yml": "a: &a [*a]\n",
        ".gitlab-ci.yml": "{",
    }
    tests = found_in(bare, monkeypatch, files, "go").by_name["test"]
    assert [test.check.command for test in tests[2:]] == ["go test -json -tags pure ./..."]


def test_without_its_lock_tool_pip_installs_what_the_tests_need(bare, monkeypatch):
    manifest = "[project]\n[tool.ruff]\n[dependency-groups]\ntests = ['pytest']\ndocs = ['x']\n"
    files = TESTS | {"pyproject.toml": manifest, "uv.lock": ""}
    found = found_in(bare, monkeypatch, files, "python3")
    assert found.setup.endswith("pip install -e . --group tests")
    assert "needs ruff, which was not found. Add it to" in found.missing[0]


def doctor(project):
    return {c["name"]: c for c in json.loads(project.run("doctor", "--json").stdout)["checks"]}


def test_try_keeps_the_candidate_that_works_and_doctor_knows(bare):
    repository(bare, {"Makefile": "test:\n\tfalse\ncheck:\n\ttrue\n"})
    assert "or: make check" in bare.ok("init")
    assert (config(bare)["work_ahead"], config(bare)["commit_template"]) == (True, "actor")
    assert "Never run: test" in doctor(bare)["checks"]["detail"]
    bare.ok("init", "--try")
    assert config(bare)["checks"] == [{"name": "test", "command": "make check"}]
    assert doctor(bare)["checks"]["status"] == "ok"
    own = {"checks": [{"name": "test", "command": "make -s test"}], "consult": "auto"}
    (bare.home / "config.json").write_text(json.dumps(own))
    assert bare.run("init", "--try").returncode == 1
    assert config(bare) == own
    findings = doctor(bare)
    assert "Red when last tried: test" in findings["checks"]["detail"]
    assert '"work_ahead": true' in findings["defaults"]["fix"]
    assert "consult" not in findings["defaults"]["fix"]


def test_try_names_the_checks_that_another_setup_leaves_out(bare):
    locked = {"pyproject.toml": "[tool.mypy]\nfiles = 'a'\n", "uv.lock": UV_LOCK}
    repository(bare, TESTS | locked)
    install(bare, "uv", "false")
    install(bare, "pytest", "true")
    install(bare, "python3", 'case "$*" in *venv*) false ;; esac')
    bare.env["PATH"] = bare.env["PATH"].replace(f"{PROGRAMS}:", "")  # It has a mypy.
    assert "Check typecheck" in bare.ok("init")
    bare.configure(sandbox="off")
    assert "Left out: typecheck." in bare.run("init", "--try").stderr


def test_a_setup_that_fails_gives_way_to_the_next_unless_it_is_the_users(bare):
    repository(bare, {"go.mod": ""})
    tools = bare.control / "tools"
    tools.mkdir()
    event = '{"Action": "pass", "Package": "a", "Test": "TestA"}'
    (tools / "go").write_text(f"#!/bin/sh\ntest $1 != mod && echo '{event}'\n")
    (tools / "go").chmod(0o755)
    bare.env["PATH"] = f"{tools}:{bare.env['PATH']}"
    bare.ok("init")
    bare.configure(sandbox="off")
    assert "Setup: none" in bare.ok("init", "--try")
    assert config(bare)["setup"] is None
    bare.configure(setup="false")
    assert bare.run("init", "--try").returncode == 1
    assert config(bare)["setup"] == "false"
