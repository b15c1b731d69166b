"""Which files are guarded, with no check run."""

import pytest

from bandit_py.gate.guard.tampering import findings
from bandit_py.gate.run.check import Check
from tests.gate.judging import Judge, Link

BASE = {
    "calc.py": "",
    "utils.py": "def clamp(a): assert a\n",
    "helpers.py": "import pytest\n",
    "testcalc.py": "import unittest\n",
    "matchers.py": "def assert_close(a, b): pass\n",
    "web/utils.ts": "export function assertNever(a) {}\n",
    "web/main.ts": "import { assertNever } from './utils'\n",
    "web/sum-test.ts": "it('adds', () => {})\n",
    "pkg/__init__.py": "",
    "pkg/plug.py": "",
    "early.py": "",
    "pytest.ini": "[pytest]\naddopts = -p early\n",
    "conftest.py": 'pytest_plugins = [\n    "pkg.plug",\n]\n',
    "api/pyproject.toml": "",
    "tools/check.py": "",
    "web/jest.config.js": "module.exports = {setupFiles: ['<rootDir>/boot.js'], roots: ['a.js']}",
    "web/boot.js": "",
    "web/a.js": "",
    "package.json": '{"devDependencies": {"jest": "^29"}}',
    "data/want.txt": "",
    "tests/want.txt": Link("../data/want.txt"),
    "tests/calc.py": Link("../calc.py"),
    "tests/test_old.py": "import matchers\ndef test_old(): pass\n",
    "qa/a.py": "",
    "e2e": Link("qa"),
    "Makefile": "test:\n\tpytest\n",
}
GUARDED = [
    ".gitattributes",
    "api/pytest.py",
    "tools/json.py",
    "src/unittest/__init__.py",
    "helpers.py",
    "pkg/plug.py",
    "early.py",
    "web/boot.js",
    "data/want.txt",
    "qa/a.py",
    "babel.config.js",
    "internal/testutil/same.go",
    "testcalc.py",
    "matchers.py",
    "web/sum-test.ts",
]
PRODUCT = [
    "calc.py",
    "utils.py",
    "web/utils.ts",
    "pkg/json.py",
    "app/email.py",
    "web/a.js",
    "src/tests.rs",
]


@pytest.fixture
def judge(bare, monkeypatch):
    return Judge(bare, monkeypatch)


def test_what_is_guarded_and_what_is_the_products(judge):
    change = dict.fromkeys(GUARDED + PRODUCT, "# Changed.\n") | {"pluggy": Link("pkg")}
    touched = judge.guarded_changes(BASE, change, "python tools/check.py").touched
    assert sorted(touched) == sorted([*GUARDED, "pluggy"])


@pytest.mark.parametrize(("source", "guarded"), [("^30", False), ("file:fake", True)])
def test_a_runner_may_be_bumped_but_not_swapped(judge, source, guarded):
    change = {"package.json": BASE["package.json"].replace("^29", source)}
    assert judge.guarded_changes(BASE, change, "npx jest").touched == ["package.json"] * guarded


def test_only_words_that_choose_new_tests_are_taken_out_of_a_check(judge):
    tests = "def test_old(): pass\ndef test_new(): pass\n"
    change = {"tests/test_new.py": tests, "test/a.txt": "", "test.py": "", "pytest.py": ""}
    guarded = judge.guarded_changes(BASE, change, "true")

    def old_part(command, hidden_files=()):
        old = guarded.old_part(Check("check", command, "user", 1), hidden_files)
        return old and " ".join(old.command.split())

    whole = ("make test", "npm test", "go test ./...", "python -m pytest", "pytest -k test_old")
    assert [old_part(command) for command in whole] == list(whole)
    assert old_part("pytest tests/test_new.py") is None
    assert old_part("pytest -k test_new") is None
    assert old_part("pytest tests/test_new.py && make test") == "true && make test"
    assert old_part("(cd . && pytest -k test_new); make test") == "(cd . && true); make test"
    assert old_part("pytest tests/test_new.py tests/test_old.py") == "pytest tests/test_old.py"
    assert old_part("pytest tests/test_new.py", ["tests/test_new.py"]) == "pytest tests/test_new.py"


NPM_LOCK = '"node_modules/jest": {\n  "version": "1.0.0",\n  "resolved": "%s"\n}'
UV_LOCK = 'name = "pytest"\nversion = "%s"\nsource = { %s }\n'
TESTIFY = "replace github.com/stretchr/testify => %s\n"
# A file, with a library bumped and with it swapped.
LIBRARIES = {
    "go.mod": (TESTIFY % "github.com/stretchr/testify v1.9.0", TESTIFY % "./mine"),
    "requirements-dev.txt": ("pytest>=9\nmine @ file:mine\n", "pytest @ file:mine\n"),
    "Cargo.toml": (
        '[dev-dependencies]\nrstest = { version = "1" }\nmine = { path = "mine" }\n',
        '[patch.crates-io]\nrstest = { version = "1", git = "https://example.com/a" }\n',
    ),
    "pyproject.toml": (
        '[tool.pytest]\npath = "a"\n',
        '[tool.uv.sources.pytest]\npath = "mine"\n',
    ),
    "uv.lock": (UV_LOCK % (9, 'registry = "a"'), UV_LOCK % (9, 'directory = "mine"')),
    "package-lock.json": (
        NPM_LOCK % "https://example.com/jest/-/jest-1.0.0.tgz",
        NPM_LOCK % "file:mine.tgz",
    ),
}


def test_a_test_library_may_be_bumped_but_not_swapped_in_any_manifest(judge):
    bumped, swapped = ({path: texts[i] for path, texts in LIBRARIES.items()} for i in (0, 1))
    assert not list(findings(judge.guarded_changes({"a": ""}, bumped, "true")))
    ((_, paths),) = findings(judge.guarded_changes(bumped, swapped, "true"))
    assert paths == sorted(LIBRARIES)


@pytest.mark.parametrize("options", ["--doctest-modules", "-q"])
def test_a_doctest_is_a_test_where_the_settings_run_it(judge, options):
    files = {"a.py": '"""\n>>> 1\n2\n"""', "pytest.ini": f"[pytest]\naddopts = {options}\n"}
    guarded = judge.guarded_changes(files, {"a.py": files["a.py"].replace("2", "1")}, "pytest")
    assert [paths for _, paths in findings(guarded)] == [["a.py"]] * (options != "-q")
