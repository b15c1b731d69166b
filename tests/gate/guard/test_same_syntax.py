"""What counts as only reformatted, and what merely looks so."""

import pytest

from bandit_py.gate.guard.rust_source import read_rust
from bandit_py.gate.guard.same_syntax import has_same_syntax

GO = "package a\n"
REFORMATTED = [
    ("py", "x=f( 'a',u'b' ) ;y=(1) #noqa\r\n", 'x = f(\n    "a",\n    "b",\n)\ny = 1  # noqa\n'),
    (
        "py",
        "def f():\n  '''Hi. \n  >>> 1\n  1\n  '''",
        'def f():\n    """Hi. \n    >>> 1\n    1\n    """',
    ),
    ("js", "t('it\\'s', x => new A, {'a': .50})", 't("it\'s", (x) => new A(), { a: 0.5, });'),
    ("js", "x = a && b || c\n;[1].map(f)", "x = (a && b) || c;\n[1].map(f);"),
    ("ts", "type A = {a: 1, b: 2}\ntype B = 1 | 2", "type A = {a: 1; b: 2};\ntype B = | 1 | 2;"),
    (
        "go",
        GO + 'import (\n"os"\n"io"\n)\nfunc f() {if (a) {g(1,\n)};}',
        GO + 'import (\n"io"\n"os"\n)\nfunc f() {\nif a {\ng(1)\n}\n}\n',
    ),
    (
        "rs",
        "use b::{y, x};\nuse a;\nfn f() { g(|x| x) }",
        "use a;\nuse b::{x, y};\nfn f() { g(|x| { x },) }",
    ),
    (
        "rs",
        "fn f() { match a { 1 => b, _ => { return } } }",
        "fn f() { match a { 1 => { b } _ => { return; } } }",
    ),
]
CHANGED = [
    ("py", "x = 1", "x = 1  # type: ignore"),
    ("py", "x = 1  # noqa\ny = 2", "x = 1\ny = 2  # noqa"),
    ("py", "x = 1\n# noqa", "x = 1  # noqa"),
    ("py", "#!/bin/python\n", "# !/bin/python\n"),
    ("py", "\n\n# coding: latin-1\nx = 'é'", "# coding: latin-1\nx = 'é'"),
    ("py", "x = 'a b'", "x = 'a  b'"),
    ("py", "'''\n>>> f()\na b\n'''", "'''\n>>> f()\na  b\n'''"),
    ("py", "assert a, b", "assert (a, b)"),
    ("py", "if a:\n  b\n  c", "if a:\n  b\nc"),
    ("py", "x = (", "x =  ("),
    ("js", "function f() { return g() }", "function f() { return\ng() }"),
    ("js", "x = (a + b) * c", "x = a + b * c"),
    ("js", "x = [a,,]", "x = [a,]"),
    ("js", "x = `a ${b} c`", "x = `a ${b}  c`"),
    ("js", "x = 'a b'", "x = 'a  b'"),
    ("js", "x = /a b/", "x = /a  b/"),
    ("js", "if (a) b()", "if (a); b()"),
    ("js", "(a?.b).c", "a?.b.c"),
    ("js", "x = String.raw`\\'`", "x = String.raw`'`"),
    ("ts", "// @ts-expect-error\nf()\ng()", "f()\n// @ts-expect-error\ng()"),
    ("go", "// go:build x\n\n" + GO, "//go:build x\n\n" + GO),
    ("go", GO + "func Example() {\n// Output: a b\n}", GO + "func Example() {\n// Output: a  b\n}"),
    (
        "go",
        GO + "func Example() {\n// Output:\n// a\n//\n// b\n}",
        GO + "func Example() {\n// Output:\n// a\n// b\n}",
    ),
    ("go", GO + "var a = `x y`", GO + "var a = `x  y`"),
    ("rs", "fn f() -> T { g() }", "fn f() -> T { g(); }"),
    ("rs", "fn f() { assert!(a == b); }", "fn f() { assert!(a != b); }"),
    ("rs", "fn f() { g((a,)); }", "fn f() { g((a)); }"),
    ("rs", "#[cfg(x)]\nuse b;\nuse a;", "#[cfg(x)]\nuse a;\nuse b;"),
    ("rs", "/// assert!(a)\nfn f() {}", "// assert!(a)\nfn f() {}"),
    ("sh", "echo a", "echo  a"),
]


@pytest.mark.parametrize(("suffix", "old", "new"), REFORMATTED)
def test_what_a_formatter_changes_leaves_the_syntax(suffix, old, new):
    assert has_same_syntax(f"a.{suffix}", old, new)


@pytest.mark.parametrize(("suffix", "old", "new"), CHANGED)
def test_what_only_looks_like_formatting_is_a_change(suffix, old, new):
    assert not has_same_syntax(f"a.{suffix}", old, new)


def test_an_inline_rust_test_keeps_its_strings_and_loses_its_layout():
    test = '#[test]\nfn t() { let f = |x| x; assert_eq!(f(1), "a b"); }'
    assert read_rust(test).tests == read_rust(test.replace("| x;", "| {\n x\n };")).tests
    assert read_rust(test).tests != read_rust(test.replace("a b", "ab")).tests
