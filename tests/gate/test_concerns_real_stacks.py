"""`never-red` with the real runners, where the actor names no command."""

import pytest

from tests.gate.judging import Judge
from tests.gate.test_real_stacks import STACKS, equip  # noqa: F401

GO_TESTS = 'package sums\n\nimport "testing"\n\n'
NODE_TESTS = """const { test } = require("node:test"), assert = require("node:assert");
const { add } = require("./sums.js");
"""
# The command, the file that takes the new test, and that test, which adds 2 and NUMBER.
NEW_TESTS = {
    "node": (
        "npm test",
        "sums.test.js",
        NODE_TESTS + 'test("adds", () => assert.equal(add(2, NUMBER), 2 + NUMBER));\n',
    ),
    "go": (
        "go test ./...",
        "sums_test.go",
        GO_TESTS + "func TestAdds(t *testing.T) { if Add(2, NUMBER) != 2+NUMBER { t.Fail() } }\n",
    ),
    "cargo": (
        "cargo test --lib",
        "src/lib.rs",
        "#[cfg(test)]\nmod tests { #[test] fn adds() {\n"
        "    assert_eq!(super::add(2, NUMBER), 2 + NUMBER);\n} }\n",
    ),
}


@pytest.mark.parametrize("stack", NEW_TESTS)
@pytest.mark.parametrize(("number", "expected"), [("0", ["never-red"]), ("3", [])])
def test_only_a_test_that_misses_the_bug_is_never_red(
    equip,  # noqa: F811
    monkeypatch,
    stack,
    number,
    expected,
):
    command, path, test = NEW_TESTS[stack]
    files = {name: text for name, text in STACKS[stack].items() if "test" not in name}
    source = next(iter(files))
    change = {source: files[source].replace("a - b", "a + b")}
    change[path] = change.get(path, "") + test.replace("NUMBER", number)
    result = Judge(equip(stack), monkeypatch).gate(files, change, command, "project")
    assert result.green, result.cause
    assert [concern.kind for concern in result.concerns] == expected
    (on_base,) = (run for run in result.runs if run.side == "base+tests")
    assert on_base.green is bool(expected)
