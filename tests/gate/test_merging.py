"""Merging a test file to which two sides added at the same place."""

import pytest

from bandit_py.gate.additions.import_lines import with_joined_imports
from bandit_py.gate.additions.merging import merge_additions
from bandit_py.system.git.repository import Git

PYTHON = ("test_a.py", "from app import f\n\n\ndef test_old():\n    assert f(0)\n@")
HELPER = ("test_a.py", PYTHON[1].replace("@", "\n\ndef helper():\n    f(0)\n@"))
KEYS = ("test_a.py", PYTHON[1].replace("@", "\n\nCASES = {\n    0: 0,\n@}\n"))
SCRIPT = ("a.test.ts", 'describe("f", () => {\n  it("old", () => f(0));\n@});\n')
TABLE = ("a.test.ts", 'const rows = [\n  { n: 0 },\n@];\nit("old", () => rows.map(f));\n')
GO = ("a_test.go", "package a\n\nfunc TestOld(t *testing.T) {\n\tf(0)\n}\n@")


def function(name, value=1):
    return f"\n\ndef {name}():\n    value = {value}\n    assert f(value)\n"


def case(title, value=1):
    return f'  it("{title}", () => {{\n    const n = {value};\n    f(n);\n  }});\n'


def go(name):
    return f"\nfunc {name}(t *testing.T) {{\n\tf(1)\n}}\n"


KEPT = {
    "functions that share lines": (PYTHON, function("test_a"), function("test_b")),
    "helpers": (PYTHON, function("one") + function("test_a"), function("two")),
    "tests in a group": (SCRIPT, case("a"), case("b")),
    "rows of a table": (TABLE, "  { n: 1 },\n", "  { n: 2 },\n"),
    "keys": (KEYS, "    1: 1,\n", "    2: 2,\n"),
    "Go": (GO, go("TestA"), go("TestB")),
}
REFUSED = {
    "one test name": (PYTHON, function("test_a"), function("test_a", 2)),
    "one title": (SCRIPT, case("a"), case("a", 2)),
    "one helper name": (PYTHON, function("one"), function("one", 2)),
    "one constant": (SCRIPT, "  const n = 1;\n", "  const n = 2;\n"),
    "one imported name": (PYTHON, "from a import g\n", "from b import g\n"),
    "one key": (KEYS, "    1: 1,\n", "    1: 2,\n"),
    "a longer old test": (PYTHON, "    assert f(1)\n", function("test_b")),
    "lines that would join a new test": (HELPER, function("test_a"), "    f(2)\n"),
    "lines that would join a new helper": (HELPER, function("one"), "    f(2)\n"),
    "rows that lack a comma between them": (TABLE, "  { n: 1 }\n", "  { n: 2 }\n"),
    "a file with no test": (("conftest.py", "import os\n@"), function("one"), function("two")),
    "an unknown language": (("a_spec.rb", "old\n@"), "a\n", "b\n"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", KEPT)
def test_what_both_sides_added_is_kept(tmp_path, kind, newline):
    (path, text), first, second = KEPT[kind]
    additions = ("", first, second, first + second)
    *versions, expected = (text.replace("@", each).replace("\n", newline) for each in additions)
    assert merge_additions(Git(tmp_path), path, *versions) == expected


@pytest.mark.parametrize("kind", REFUSED)
def test_what_takes_judgement_is_not_merged(tmp_path, kind):
    (path, text), *additions = REFUSED[kind]
    versions = (text.replace("@", each) for each in ("", *additions))
    assert merge_additions(Git(tmp_path), path, *versions) is None


def test_a_side_that_also_changes_a_line_is_not_merged(tmp_path):
    path, text = PYTHON
    base, one, other = (text.replace("@", t) for t in ("", function("test_a"), function("test_b")))
    edited = other.replace("from app", "from fake")
    assert merge_additions(Git(tmp_path), path, base, one, edited) is None
    assert merge_additions(Git(tmp_path), path, base, edited, one) is None


@pytest.mark.parametrize("line", ["from app import @\n", 'import { @ } from "../src";\r\n'])
@pytest.mark.parametrize(
    ("one", "other", "joined"),
    [("f, g", "a, f", "a, f, g"), ("g, f", "f, a", "g, f, a"), ("f", "g, f", "g, f")],
)
def test_names_that_were_added_to_one_import_are_joined(line, one, other, joined):
    versions = (line.replace("@", names) for names in ("f", one, other))
    assert set(with_joined_imports(*versions)) == {line.replace("@", joined)}


def test_an_import_that_lost_a_name_is_left():
    versions = tuple(f"from app import {names}\n" for names in ("f, g", "f", "f, g, h"))
    assert with_joined_imports(*versions) == versions
