"""Which breaks are made in the changed lines of each language."""

import pytest

from bandit_py.gate.strength.mutations import ChangedCode, choose
from bandit_py.gate.strength.probe_languages import probe_language

PYTHON = '''import os
def f(x: Literal[1], ä):
    """Doc."""
    log.info("ü %s", x + 1)  # 1 < 2
    if x <= ä:
        x.go()
    return x
'''
SCRIPT = """import a from "a";
function f(x, y) {
  console.log("ü", x + 1); // 1 < 2
  if (x <= y) {
    x.go();
  }
  return x;
}
"""
TYPED = 'type T = "a" | 1;\n' + SCRIPT.replace("(x, y)", '(x: "b" | 2, y)')
GO = """package p
import "log"
func f(x T, y T) (T, error) {
	log.Print("ü", x+1) // 1 < 2
	if x <= y {
		x.Go()
	}
	return x, nil
}
"""
RUST = """use a::b;
fn f(x: u8, y: u8) -> u8 {
    debug!("ü {}", x + 1); // 1 < 2
    if x <= y {
        x.go();
    }
    x
}
#[cfg(test)]
#[allow(unused)]
mod tests {
    fn helper() -> u8 { 1 + 2 }
}
"""


def changed(path, source, lines=range(100)):
    return ChangedCode(path, source, lines, probe_language(path))


def broken_lines(file):
    return [m.apply(file.source).split("\n")[m.line - 1].strip() for m in file.mutations]


SCRIPT_BREAKS = ["if (!((x <= y))) {", ";", "return (undefined);", "if (x < y) {"]
TYPED_BREAKS = [line.replace("undefined", "undefined as never") for line in SCRIPT_BREAKS]


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.py", PYTHON, ["if (not (x <= ä)):", "pass", "return None", "if x < ä:"]),
        (
            "a.py",
            PYTHON.replace("\n", "\r\n"),
            ["if (not (x <= ä)):", "pass", "return None", "if x < ä:"],
        ),
        ("a.js", SCRIPT, SCRIPT_BREAKS),
        ("a.jsx", SCRIPT + "const b = <p>hi</p>;", SCRIPT_BREAKS),
        ("a.ts", TYPED, TYPED_BREAKS),
        ("a.tsx", TYPED + "const b = <p>hi</p>;", TYPED_BREAKS),
        (
            "a.go",
            GO,
            [
                "if !(x <= y) {",
                "if false { x.Go() }",
                "return func() (zero T) { _ = x; return }(), nil",
                "if x < y {",
            ],
        ),
        (
            "a.rs",
            RUST,
            [
                "if !(x <= y) {",
                "if false { x.go(); }",
                "if true { Default::default() } else { x }",
                "if x < y {",
            ],
        ),
    ],
    ids=lambda value: value if len(value) < 6 and isinstance(value, str) else "",
)
def test_behaviour_is_broken_and_types_imports_logging_and_inline_tests_are_not(
    path, source, expected
):
    file = changed(path, source)
    assert broken_lines(file) == expected
    assert len(file.statements) == 3


def test_only_changed_lines_are_broken():
    assert broken_lines(changed("a.py", PYTHON, {3, 4, 6})) == ["pass"]


def test_python_with_crashes_still_compiles_and_keeps_its_text():
    source = PYTHON + "def g(x):\n\tmatch x:\n\t\tcase 1: return 2\n\ttry: x()\n\texcept E: pass\n"
    crashing = changed("a.py", source).with_crashes()
    compile(crashing, "a.py", "exec")
    assert crashing.count("_exit(70)") == 7
    assert "if x <= ä:" in crashing


def test_the_choice_is_seeded_and_spread_over_files_and_lines():
    large = changed("a.py", "def f(x):\n" + "    x.go(x + 1)\n" * 30)
    small = changed("b.py", "def g(x):\n    return x\n")
    mutations = large.mutations + small.mutations
    chosen = choose(mutations, "one", 8)
    assert chosen == choose(mutations, "one", 8) != choose(mutations, "two", 8)
    assert len({(m.path, m.line) for m in chosen}) == 8
    assert {m.path for m in chosen[:2]} == {"a.py", "b.py"}
    assert not any(m.is_literal for m in chosen)
