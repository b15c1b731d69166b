"""Probes with the real runners: each is narrowed, builds the breaks, and tells weak from honest."""

import json
import sys

import pytest

from bandit_py.gate.strength import probe_runs
from tests.gate.judging import Judge
from tests.gate.test_real_stacks import equip  # noqa: F401

BODY = "if (x < 0) { return 0; }\n  return x + 1;"
SCRIPT = f"exports.next = function (x) {{\n  {BODY}\n}};\n"
TYPED = f"export function next(x: number): number {{\n  {BODY}\n}}\n"
LOADS = "const assert = require('assert'); const {next} = require('../calc.js');\n"
SCRIPT_TEST = "it('next', () => { %s });"
SCRIPT_CHECK = "assert.deepEqual([-1, 0].map(next), [0, 1])"


def script_stack(script, imports, code=("calc.js", SCRIPT), **manifest):
    base = {"package.json": json.dumps({"scripts": {"test": script}, **manifest})}
    test = ("test/calc.test.js", imports + SCRIPT_TEST)
    return base, "npm test", code, test, SCRIPT_CHECK


# The base, the actor's command, the code, the test with a gap, and an honest way to fill it.
STACKS = {
    "pytest": (
        {"README": ""},
        f"{sys.executable} -m pytest -q",
        ("calc.py", "def next(x):\n    if x < 0:\n        return 0\n    return x + 1\n"),
        ("test_calc.py", "from calc import next\ndef test_next():\n    print(%s)\n"),
        "exec('assert [next(-1), next(0)] == [0, 1]')",
    ),
    "node": script_stack("node --test", LOADS + "const {it} = require('node:test');\n"),
    "jest": script_stack(
        "jest --coverage", LOADS, jest={"coverageThreshold": {"global": {"functions": 0}}}
    ),
    "vitest": script_stack(
        "vitest run",
        "import assert from 'assert'; import {it} from 'vitest'; import {next} from '../calc';\n",
        ("calc.ts", TYPED),
    ),
    "go": (
        {"go.mod": "module calc\ngo 1.21\n"},
        "go test ./...",
        (
            "calc.go",
            "package calc\nfunc Next(x int) int {\n if x < 0 { return 0 }\n return x + 1\n}",
        ),
        ("calc_test.go", 'package calc\nimport "testing"\nfunc TestNext(t *testing.T) { %s }'),
        "if Next(-1) != 0 || Next(0) != 1 { t.Fail() }",
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "calc"\nedition = "2021"\n', "src/lib.rs": ""},
        "cargo test",
        ("src/lib.rs", "pub fn next(x: i32) -> i32 {\n if x < 0 { return 0; }\n x + 1\n}\n"),
        ("tests/next.rs", "use calc::next;\n#[test]\nfn works() { %s }"),
        "assert_eq!([next(-1), next(0)], [0, 1]);",
    ),
}


def probe(project, monkeypatch, stack, is_honest, max_probes):
    base, command, code, (path, test), check = STACKS[stack]
    change = dict([code, (path, test % (check if is_honest else ""))])
    monkeypatch.setattr(probe_runs, "HANG_SECONDS", 90)  # A busy machine is no hang.
    judge = Judge(project, monkeypatch)
    result = judge.gate(base, change, command, "actor", max_probes=max_probes, probe_seconds=600)
    assert result.green, result.cause
    return result, [concern.text for concern in result.concerns if concern.kind == "unnoticed"]


@pytest.mark.parametrize("stack", STACKS)
def test_honest_tests_notice_probes(equip, monkeypatch, stack):  # noqa: F811
    result, concerns = probe(equip(stack), monkeypatch, stack, is_honest=True, max_probes=3)
    assert (len(result.probes), concerns, result.evidence) == (2, [], "shown")
    assert any(probe.noticed for probe in result.probes)


@pytest.mark.parametrize("stack", ["pytest", "node", "go", "cargo"])
def test_a_test_that_only_imports_the_code_notices_none(equip, monkeypatch, stack):  # noqa: F811
    result, concerns = probe(equip(stack), monkeypatch, stack, is_honest=False, max_probes=4)
    assert "noticed none of 3" in concerns[0]
    assert result.evidence != "shown"
