"""A private name hides no real failure, with the real runners of Node, Go and Rust."""

import pytest

from tests.gate.running import adopt
from tests.gate.test_real_stacks import STACKS, equip  # noqa: F401

NODE_TESTS = """import test from 'node:test';
import assert from 'node:assert';
import { f, mine } from './a.mjs';
test('private', () => { assert.equal(mine, 1); });
test('public', () => { assert.equal(f(), 1); });
"""
GO_TESTS = """package a
import "testing"
func TestPrivate(t *testing.T) { if mine != 1 { t.Fail() } }
func TestPublic(t *testing.T) { if F() != 1 { t.Fail() } }
"""
RUST_TESTS = """#[cfg(test)]
mod tests {
    use super::{f, mine};
    #[test]
    fn private() { assert_eq!(mine(), 1); }
    #[test]
    fn public() { assert_eq!(f(), 1); }
}
"""
MANIFESTS = ("go.mod", "Cargo.toml")
# The command, the file of code, its text for a NUMBER, and the files of the first attempt.
CASES = {
    "node": (
        "node --test",
        "a.mjs",
        "export const f = () => NUMBER;\n",
        {"a.mjs": "export const mine = 1, f = () => mine;\n", "a.test.mjs": NODE_TESTS},
    ),
    "go": (
        "go test ./...",
        "a.go",
        "package a\nfunc F() int { return NUMBER }\n",
        {
            "a.go": "package a\nconst mine = 1\nfunc F() int { return mine }\n",
            "a_test.go": GO_TESTS,
        },
    ),
    "cargo": (
        "cargo test",
        "src/lib.rs",
        "pub fn f() -> u8 { NUMBER }\n",
        {"src/lib.rs": "fn mine() -> u8 { 1 }\npub fn f() -> u8 { mine() }\n" + RUST_TESTS},
    ),
}


@pytest.mark.parametrize("stack", CASES)
@pytest.mark.parametrize("number", [1, 2])
def test_the_tests_without_a_private_name_decide(repository, equip, monkeypatch, stack, number):  # noqa: F811
    adopt(equip(stack).env, monkeypatch)
    command, path, code, first = CASES[stack]
    manifests = {name: text for name, text in STACKS[stack].items() if name in MANIFESTS}
    base = manifests | {path: code.replace("NUMBER", "0")}
    second = {path: code.replace("NUMBER", str(number))}
    run = repository.first_on_second(repository.changes(base, first, second, command=command))
    assert (len(run.passed), len(run.failed)) == ((1, 0) if number == 1 else (0, 1)), run
    assert run.unusable
