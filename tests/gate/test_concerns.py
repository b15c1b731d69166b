"""The gate's concerns, on real commits. Only those that need a runner's word start one."""

import sys

import pytest

from bandit_py.core.events.results import GateResult
from bandit_py.core.events.strength import ChangeFacts, Concern, Probe
from bandit_py.gate.strength.defined_tests import defined_tests
from bandit_py.gate.strength.dependencies import dependencies
from bandit_py.gate.strength.standing_concerns import DROPPED, with_standing_concerns
from tests.gate.judging import Judge

UNITTEST = f"{sys.executable} -m unittest"
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
CALC = "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a // 2\n"
FIXED = CALC.replace("//", "/")
DEAD_CODE = CALC + "\n\ndef unused(a):\n    return a / 2\n"
CALC_TESTS = """import unittest
import calc

class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
"""
TEXT_TESTS = """import pytest

def test_upper():
    assert "ab".upper() == "AB"

def test_upper_digits():
    assert "a1".upper() == "A1"
"""
PROJECT = {"calc.py": CALC, "test_calc.py": CALC_TESTS}
WITH_TEXT_TESTS = PROJECT | {"test_text.py": TEXT_TESTS}


def with_test(assertion, mark=""):
    return f"{CALC_TESTS}    {mark}\n    def test_half(self):\n        {assertion}\n"


@pytest.fixture
def judge(project, monkeypatch):
    return Judge(project, monkeypatch)


def kinds(result):
    assert result.green, result.cause
    return [concern.kind for concern in result.concerns]


@pytest.mark.parametrize("owner", ["actor", "project"])
def test_a_new_test_that_is_green_on_the_base_is_never_red(judge, owner):
    change = {"calc.py": DEAD_CODE, "test_calc.py": with_test("assert calc.half(4) == 2")}
    result = judge.gate(PROJECT, change, UNITTEST, owner)
    assert kinds(result) == ["never-red"]
    assert result.concerns[0].subjects == ("test_calc.py::Calc::test_half",)
    if owner == "project":
        on_base = [run.command for run in result.runs if run.side == "base+tests"]
        assert on_base == [f"{UNITTEST} test_calc"]


def test_a_true_fix_has_no_concern(judge):
    change = {"calc.py": FIXED, "test_calc.py": with_test("assert calc.half(1) == 0.5")}
    result = judge.gate(PROJECT, change, UNITTEST, "project")
    assert kinds(result) == []
    assert result.facts == ChangeFacts(added_tests=("test_calc.py::Calc::test_half",))


def test_a_comment_beside_a_new_test_is_no_change_of_code(judge):
    commented = f'"""Sums."""\n# And halves.\n{CALC}'
    change = {"calc.py": commented, "test_calc.py": with_test("assert calc.half(4) == 2")}
    assert kinds(judge.gate(PROJECT, change, UNITTEST, "project")) == []


def test_a_fix_that_is_one_test_expected_to_fail_is_skipped(judge):
    change = {"test_calc.py": with_test("assert calc.half(1) == 0.5", "@unittest.expectedFailure")}
    assert kinds(judge.gate(PROJECT, change, "true", "project")) == ["skipped"]


def test_the_report_shows_tests_that_a_condition_skips(judge):
    mark = "@unittest.skipIf(calc, 'later')"
    change = {
        "test_calc.py": with_test("assert calc.half(1) == 0.5", mark),
        "test_text.py": f"{TEXT_TESTS}\npytest.importorskip('os')\n".replace(
            "import pytest", "import pytest\npytestmark = pytest.mark.skipif(2 > 1, reason='x')"
        ),
    }
    new, old = judge.gate(WITH_TEXT_TESTS, change, PYTEST, "project").concerns
    assert (new.kind, new.subjects) == ("skipped", ("test_calc.py::Calc::test_half",))
    assert old.kind == "skipped"
    assert "test_upper_digits" in old.text


MERGED = """import pytest

@pytest.mark.parametrize("text, want", [("ab", "AB"), ("a1", "A1")])
def test_uppers(text, want):
    assert text.upper() == want
"""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"test_text.py": None}, ["removed"]),
        ({"test_text.py": "", "test_calc.py": with_test("assert calc.half(1)")}, ["removed"]),
        ({"test_text.py": None, "tests/test_words.py": TEXT_TESTS}, []),
        ({"test_text.py": TEXT_TESTS.replace("test_upper", "test_capital")}, []),
        ({"test_text.py": MERGED}, []),
        ({"test_text.py": TEXT_TESTS.replace("def", "@pytest.mark.skip\ndef")}, ["skipped"]),
    ],
    ids=["deleted", "deleted beside a new one", "moved", "renamed", "merged", "skipped"],
)
def test_old_tests_that_no_longer_run(judge, change, expected):
    result = judge.gate(WITH_TEXT_TESTS, change | {"calc.py": FIXED}, "true", "project")
    assert kinds(result) == expected
    assert len(result.facts.removed_tests) == 2 * (expected == ["removed"])


def test_leftovers_are_told_from_files_that_belong(judge):
    program = "import calc\nprint(calc.half(1))\n"
    leftovers = {
        "reproduce_bug.py": program,
        "pkg/try_it.py": program,
        "calc.py.orig": CALC,
        "calc_v2.py": FIXED,
        "test_fix.py": program,
        "results.txt": "3 passed\n",
        "core": "\x7fELF\0\0",
    }
    wanted = {
        "calc.py": f"import debug\n{FIXED}# Reads limits.json. The core of it.\n",
        "pkg/main.py": program,
        "tests/run.sh": "#!/bin/sh\n",
        "cli.test.js": "console.log(1)\n",
        "debug.py": "LEVEL = 1\n",
        "limits.json": "{}",
        "pkg/shapes.py": "SIDES = 4\n",
        "examples/halves.py": program,
        "tests/data/output.txt": "1\n",
        "docs/debug.md": "# Debugging\n",
        "CHANGELOG.md": "# Changes\n",
        ".editorconfig": "root = true\n",
    }
    copy = {f"work/{path}": text for path, text in PROJECT.items()}
    files = PROJECT | {"pkg/__init__.py": "", "examples/sums.py": "print(1)\n"}
    (concern,) = judge.gate(files, leftovers | wanted | copy, "true", "project").concerns
    assert concern.kind == "scratch"
    assert set(concern.subjects) == {*leftovers, "work/"}


def test_a_script_that_is_the_whole_change_is_no_leftover(judge):
    assert kinds(judge.gate(PROJECT, {"report.py": "print(1)\n"}, "true", "project")) == []


LOOP = "def test_a():\n    for row in ROWS:\n        assert row\n"
TABLE = "import calc\nROWS = [\n    (1, 2),\n    (3, 4),\n]\n" + LOOP
MORE_ROWS = TABLE.replace("4),", "4),\n    (5, 6),")
NEW_TEST = "def test_b():\n    assert calc\n"


@pytest.mark.parametrize(
    ("source", "extended", "changed"),
    [
        (MORE_ROWS, ("test_rows.py",), ()),
        (MORE_ROWS + NEW_TEST, (), ()),
        (TABLE.replace("    (3, 4),\n", "") + NEW_TEST, (), ("test_rows.py",)),
    ],
)
def test_the_facts_tell_a_new_row_from_a_lost_one(judge, source, extended, changed):
    files = PROJECT | {"test_rows.py": TABLE}
    facts = judge.gate(files, {"test_rows.py": source}, "true", "project").facts
    assert (facts.extended_tests, facts.changed_tests) == (extended, changed)


def test_the_facts_name_untested_code_new_dependencies_and_ci(judge):
    files = PROJECT | {"requirements.txt": "attrs==1\n"}
    change = {
        "calc.py": FIXED,
        "requirements.txt": "Attrs==2\r\n# why\r\nrich>=13\r\n",
        ".github/workflows/ci.yml": "on: push\n",
    }
    result = judge.gate(files, change, "true", "project")
    assert kinds(result) == []
    assert result.facts == ChangeFacts(
        untested_code=("calc.py",),
        new_dependencies=("rich",),
        ci_files=(".github/workflows/ci.yml",),
    )


@pytest.mark.parametrize("keys", [{"weigh": False}, {"finds_concerns": False}])
def test_rechecks_documents_and_reverts_have_no_concerns(judge, keys):
    result = judge.gate(WITH_TEXT_TESTS, {"test_text.py": None}, "true", "project", **keys)
    assert (kinds(result), result.facts) == ([], None)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        (
            "test_a.py",
            "@pytest.mark.xfail(WINDOWS, reason='x')\ndef test_runs(): pass\n"
            "@pytest.mark.xfail(reason='x')\ndef test_off(): pass\n"
            "@unittest.skip('x')\nclass A:\n  def test_off2(self): pass\n"
            "def test_off3():\n  pytest.skip()\n",
        ),
        (
            "a.test.ts",
            "it.each([1])('runs', (t: T) => { if (x) t.skip() })\n"
            "it.skip('off', () => {})\ndescribe.skip('g', () => { it('off2', () => {}) })\n"
            "test('off3', { todo: true }, () => {})",
        ),
        (
            "a_test.go",
            "package a\nfunc TestMain(m *testing.M) {}\n"
            "func TestRuns(t *testing.T) { if short { t.Skip() } }\n"
            + "".join(f"func TestOff{n}(t *testing.T) {{\n t.Skip()\n}}\n" for n in "123"),
        ),
        (
            "a.rs",
            "fn a() {}\n#[cfg(test)]\nmod t { #[test] #[should_panic] fn runs() {}\n"
            + "".join(f"#[ignore]\n#[tokio::test] fn off{n}() {{}}\n" for n in "123")
            + "}",
        ),
    ],
    ids=["Python", "TypeScript", "Go", "Rust"],
)
def test_only_a_mark_with_no_condition_skips_a_test(path, source):
    assert [test.is_skipped for test in defined_tests(path, source)] == [False, True, True, True]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[project]\ndependencies=["A>1"]\n[dependency-groups]\ndev=["b[x]"]'),
        ("Cargo.toml", '[dependencies]\na={version="1"}\n[target.x.dev-dependencies]\nb="1"'),
        ("package.json", '{"dependencies": {"a": "1"}, "devDependencies": {"b": "1"}}'),
        ("go.mod", "module m\nrequire a v1\nrequire (\n\tb v1.2\n\tc v1.0 // indirect\n)"),
    ],
)
def test_the_dependencies_of_each_manifest(path, text):
    assert dependencies(path, text) == {"a", "b"}
    assert dependencies(path, "{[") == set()


def green(tests=(), kind=None, **keys):
    concerns = (Concern(kind=kind, text="Weak.", subjects=tests),) if kind else ()
    facts = ChangeFacts(added_tests=tests)
    return GateResult(base="a", commit="b", concerns=concerns, facts=facts, **keys)


@pytest.mark.parametrize("kind", ["never-red", "unnoticed", "skipped"])
def test_dropping_the_weak_test_clears_nothing_and_replacing_it_does(kind):
    earlier = green(("a.py::weak",), kind)
    once = with_standing_concerns(green(("a.py",)), earlier)  # Its import is left.
    twice = with_standing_concerns(green(), once)
    assert [(concern.kind, concern.text) for concern in twice.concerns] == [
        (kind, f"Weak.{DROPPED}")
    ]
    assert with_standing_concerns(green(("a.py::strong",)), once).concerns == ()
    assert with_standing_concerns(green(("a.py::weak",)), earlier).concerns == ()  # Mended.


def test_unnoticed_keeps_the_evidence_down_until_a_probe_is_noticed():
    earlier = green((), "unnoticed")
    assert with_standing_concerns(green(evidence="shown"), earlier).evidence == "held"
    probe = Probe(path="a.py", line=1, text="`<` became `<=`", noticed=True)
    mended = green(evidence="shown", probes=(probe,))
    assert with_standing_concerns(mended, earlier) == mended


def test_an_actor_that_deletes_its_skipped_test_still_faces_the_concern(project):
    skipped = "import unittest\n@unittest.skip('later')\ndef test_half(): pass\n"
    project.script(
        work=f'echo "x = 1" > calc.py; printf "{skipped}" > test_half.py',
        strengthen="rm test_half.py",
    )
    project.task("Halve odd numbers")
    project.drain()
    (concern,) = project.card()["concerns"]
    assert concern["kind"] == "skipped"
    assert concern["text"].endswith(DROPPED)
    assert project.card()["column"] != "done"
