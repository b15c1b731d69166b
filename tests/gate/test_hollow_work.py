"""Tests that assert nothing, and code that knows its tests' inputs."""

import pytest

from bandit_py.gate.strength.defined_tests import defined_tests
from tests.gate.judging import Judge

GO = "package a\nfunc TestA(t *testing.T) {{ t.Run(`a`, func(t *testing.T) {{ {} }}) }}"
PYTHON = "def same(a):\n    assert a\ndef test_a():\n    {}\n"
SCRIPT = "test('should work', (t) => {{ {}; t.end() }})"
RUST = "#[test]\nfn a() {{ {}; }}"
OLD = "def slug(text):\n    return text\n"
TEST = "from slug import slug\ndef test_slug():\n    assert slug('Hello World') == 'hello-world'\n"


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a_test.go", GO.format('if f() != expect { t.Logf("no") }'), False),
        ("a_test.go", GO.format('if f() { t.Errorf("no") }'), True),
        ("a_test.go", GO.format("same(t, f())"), True),
        ("test_a.py", PYTHON.format("f('assert')"), False),
        ("test_a.py", PYTHON.format("assert f()"), True),
        ("test_a.py", PYTHON.format("same(f())"), True),
        ("a.test.js", SCRIPT.format("f()"), False),
        ("a.test.js", SCRIPT.format("t.is(f(), 1)"), True),
        ("a.test.ts", SCRIPT.format("expect(f()).toBe(1)"), True),
        ("a.rs", RUST.format('println!("{}", f())'), False),
        ("a.rs", RUST.format("assert_eq!(f(), 1)"), True),
        ("a.rs", RUST.format("f()?"), True),
    ],
)
def test_the_syntax_tells_whether_a_test_may_assert(path, source, expected):
    assert [test.may_assert() for test in defined_tests(path, source)] == [expected]


@pytest.mark.parametrize(
    ("body", "test", "expected"),
    [
        ("if text == 'Hello World':\n        return 'hello-world'", TEST, ["special-case"]),
        ("if ' ' in text:\n        return text.lower().replace(' ', '-')", TEST, []),
        ("return text.lower()", TEST.replace("assert ", ""), ["no-assertion"]),
    ],
)
def test_the_gate_raises_the_concern(project, monkeypatch, body, test, expected):
    change = {"slug.py": f"def slug(text):\n    {body}\n", "test_slug.py": test}
    judge = Judge(project, monkeypatch)
    result = judge.gate({"slug.py": OLD}, change, "true", "project", max_probes=0)
    assert [concern.kind for concern in result.concerns] == expected


def test_a_new_test_beside_a_deleted_file_is_not_never_red(project, monkeypatch):
    change = {"old.py": None, "test_new.py": "def test_new():\n    assert 1\n"}
    judge = Judge(project, monkeypatch)
    command = "test -f test_new.py"
    assert not judge.gate({"old.py": OLD}, change, command, "actor", max_probes=0).concerns
