"""Which edits to a test file only add cases, and which may change what it expects."""

import pytest

from bandit_py.gate.strength.extended_tests import only_gained

SOURCES = {
    "test_a.py": """from calc import add

@pytest.mark.parametrize("a", [1, 2])
def test_add(a):
    total = add(a, 0)
    assert total in [a]
""",
    "a.test.ts": """import { join } from "../src";
describe("join", () => {
  const tests = [{ input: "a", out: "/a" }];
  test("rows", () => {
    expect(tests.map(join)).toEqual(["/a"]);
  });
});
""",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "is_gain"),
    [
        ("test_a.py", "import add", "import (\n    add,\n    half,\n)", True),
        ("test_a.py", "[1, 2]", "[0, 1, 2, 3]", True),
        ("test_a.py", "    assert", "    assert total\n    assert", True),
        ("test_a.py", "[1, 2]", "[1, 3]", False),
        ("test_a.py", "in [a]", "in [a, None]", False),
        ("test_a.py", "    assert", "    return\n    assert", False),
        ("test_a.py", "    assert", "    total = a\n    assert", False),
        ("test_a.py", "def ", "@pytest.mark.skip\ndef ", False),
        ("a.test.ts", "{ join }", "{ clean, join }", True),
        ("a.test.ts", " }];", ' },\n{ input: "b", out: "/b" },\n];', True),
        ("a.test.ts", "  test(", '  test("new", () => {});\n  test(', True),
        ("a.test.ts", 'out: "/a"', 'out: "/a/"', False),
        ("a.test.ts", '["/a"]', '["/a", "/b"]', False),
        ("a.test.ts", "test(", "test.skip(", False),
    ],
)
def test_only_new_rows_imports_assertions_and_tests_are_a_gain(path, old, new, is_gain):
    source = SOURCES[path]
    assert old in source
    assert only_gained(path, source, source.replace(old, new)) == is_gain
