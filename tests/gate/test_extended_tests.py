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
    "test_b.py": """KNOWN_BAD = [7]
CASES = {1: 2}

def test_half():
    expected = 1
    for case, half in CASES.items():
        assert case in KNOWN_BAD or half == expected
    with pytest.raises((TypeError,)):
        half(None)
""",
    "a_test.go": """package a
func TestA(t *testing.T) {
\ttests := []int{1, 2}
\tfor _, n := range tests {
\t\tcheck(t, n)
\t}
}
""",
    "a.test.ts": """import { join } from "../src";
describe("join", () => {
  const tests = [{ input: "a", out: "/a" }];
  test("rows", () => {
    for (const row of tests) expect(join(row)).toEqual(["/a"]);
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
        ("test_b.py", "{1: 2}", "{1: 2, 3: 4}", True),
        ("test_b.py", "(None)\n", "(None)\n    half(2)\n", True),
        ("test_b.py", "def ", "import os\n@mark\ndef test_new(): f()\ndef ", True),
        ("test_b.py", "{1: 2}", "{1: 2, 1: 4}", False),
        ("test_b.py", "[7]", "[7, 1]", False),
        ("test_b.py", "TypeError,", "TypeError, Exception", False),
        ("test_b.py", "        assert", "        expected = half\n        assert", False),
        ("test_b.py", "    with", "        break\n    with", False),
        ("test_b.py", "def ", "CASES = {}\ndef ", False),
        ("test_b.py", "def ", "CASES.clear()\ndef ", False),
        ("test_b.py", "def ", "from fake import *\ndef ", False),
        ("test_b.py", "def ", "pytestmark = pytest.mark.skip\ndef ", False),
        ("test_b.py", "def ", "@pytest.fixture(autouse=True)\ndef fake(): f()\ndef ", False),
        ("test_b.py", "(None)\n", "(None)\ndef test_half(): pass\n", False),
        ("a_test.go", "1, 2", "1, 2, 3", True),
        ("a_test.go", "\t}\n", "\t}\n\tcheck(t, 0)\n", True),
        ("a_test.go", "n)\n", "n)\n\t\tbreak\n", False),
        ("a.test.ts", "]);\n", "]);\n    join();\n", True),
        ("a.test.ts", 'out: "/a"', 'out: "/a", skip: true', False),
        ("a.test.ts", "  });\n", "  });\n  beforeEach(fake);\n", False),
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
