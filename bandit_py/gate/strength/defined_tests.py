"""Parses Python, JavaScript, TypeScript, Go and Rust source to find the tests that it defines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from bandit_py.gate.strength.assertions import may_assert
from bandit_py.gate.strength.source_text import (
    comment_kinds,
    language_of,
    parse,
    without_comments,
    words_of,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PYTHON_SKIP = re.compile(
    r"(@|pytestmark\W[^(]*)[\w.]*\b(skip\b|expectedFailure|skip[iI]f\(\s*(True|1)\b"
    r"|xfail(?!\(\s*(?!True\b|(reason|strict|raises|run)\b)[^\s)]))"
    r"|(pytest\.(skip|xfail)|self\.skipTest)\(|raise [\w.]*SkipTest"
)
_GO_TEST = re.compile(r"(Test|Fuzz|Example)(?![a-z])(?!Main$)")
_GO_SKIP = re.compile(r"[\w.()]+\.Skip(f|Now)?\(")
_RUST_TEST = re.compile(r"#\[(\w+::)*(\w*test|test_case)[\](]")
_SCRIPT_TEST = re.compile(r"(x?it|x?test|specify|(t|tap|Deno)\.test)\b(?!\.(describe|step))")
_SCRIPT_GROUP = re.compile(r"(test\.)?x?(describe|suite|context)\b")
_SCRIPT_SKIP = re.compile(
    r"x(it|test|describe|context)\b|(\w+\.)+(skip|todo|failing|fails|fixme)\b(?!\([^'\"`)])"
    r"|(skip|todo):\s*(true|['\"`])"
)


@dataclass(frozen=True)
class DefinedTest:
    """One test as its source defines it, however many cases a runner makes of it."""

    path: str
    name: str  # The function's name, or the title in JavaScript.
    scope: tuple[str, ...]  # The classes, modules or groups around it, outermost first.
    words: tuple[str, ...]  # Its source, without name, comments and layout.
    is_skipped: bool  # It is marked as skipped or as expected to fail, on no condition.
    may_assert: Callable[[], bool]  # Can it fail other than by a crash? Costly, so asked late.

    @property
    def id(self) -> str:
        """Return the test's file, scope and name, joined as pytest joins them."""
        return "::".join((self.path, *self.scope, self.name))


def defined_tests(path: str, source: str) -> list[DefinedTest]:
    """Return the tests in a file, in order. A file in another language has none."""
    language = language_of(path)
    if not (language and source):
        return []
    root = parse(without_comments(source, language), language)
    return list(_READERS.get(language, _script_tests)(path, root))


def split_rust(source: str) -> tuple[str, str]:
    """Return a Rust file's product code, and its top-level items that are built only for tests."""
    product: list[str] = []
    tests: list[str] = []
    pending: list[str] = []
    for node in parse(source, "rust").children():
        pending.append(node.text().rstrip("\n") + "\n")
        if node.kind() not in ("attribute_item", *comment_kinds("rust")):
            marks = _rust_attributes(node)
            is_test = any(m.startswith("#[cfg(test)") or _RUST_TEST.match(m) for m in marks)
            (tests if is_test else product).extend(pending)
            pending = []
    return "".join(product + pending), "".join(tests)


def _python_tests(path: str, root: "SgNode") -> Iterator[DefinedTest]:
    """Yield the functions and methods whose names start with `test`."""
    module_marks = [n.text() for n in root.children() if n.kind() == "expression_statement"]
    is_module_skipped = any(map(_PYTHON_SKIP.match, module_marks))
    for node in root.find_all(kind="function_definition"):
        name = _field(node, "name")
        if not name.startswith("test") or _enclosing(node, "function_definition"):
            continue
        classes = _enclosing(node, "class_definition")
        decorators = _decorators(node)
        if any("fixture" in decorator.partition("(")[0] for decorator in decorators):
            continue
        marks = decorators + _statements(node) + [m for c in classes for m in _decorators(c)]
        yield DefinedTest(
            path=path,
            name=name,
            scope=tuple(_field(each, "name") for each in classes),
            words=words_of(" ".join([*decorators, _field(node, "body")])),
            is_skipped=is_module_skipped or any(map(_PYTHON_SKIP.match, marks)),
            may_assert=partial(may_assert, node, "python"),
        )


def _go_tests(path: str, root: "SgNode") -> Iterator[DefinedTest]:
    """Yield the functions that `go test` runs, and the methods that a suite runs."""
    for node in root.children():
        name = _field(node, "name")
        if _GO_TEST.match(name):
            is_skipped = any(map(_GO_SKIP.match, _statements(node)))
            asserts = partial(may_assert, node, "go")
            yield DefinedTest(path, name, (), words_of(_field(node, "body")), is_skipped, asserts)


def _rust_tests(path: str, root: "SgNode") -> Iterator[DefinedTest]:
    """Yield the functions that have an attribute such as `#[test]`."""
    for node in root.find_all(kind="function_item"):
        marks = _rust_attributes(node)
        if any(map(_RUST_TEST.match, marks)):
            yield DefinedTest(
                path=path,
                name=_field(node, "name"),
                scope=tuple(_field(each, "name") for each in _enclosing(node, "mod_item")),
                words=words_of(" ".join([*marks, _field(node, "body")])),
                is_skipped=any(mark.startswith("#[ignore") for mark in marks),
                may_assert=partial(may_assert, node, "rust"),
            )


def _script_tests(path: str, root: "SgNode") -> Iterator[DefinedTest]:
    """Yield the calls such as `it("title", …)`, in JavaScript or TypeScript."""
    for node in root.find_all(kind="call_expression"):
        callee = _field(node, "function")
        if not (_SCRIPT_TEST.match(callee) and (name := _title(node))):
            continue
        calls = _enclosing(node, "call_expression")
        groups = [call for call in calls if _SCRIPT_GROUP.match(_field(call, "function"))]
        rest = " ".join(argument.text() for argument in _arguments(node)[1:])
        yield DefinedTest(
            path=path,
            name=name,
            scope=tuple(map(_title, groups)),
            words=words_of(f"{callee} {rest}"),
            is_skipped=any(map(_skips_script, [node, *groups])),
            may_assert=partial(may_assert, node, "script"),
        )


def _skips_script(call: "SgNode") -> bool:
    """Tell whether a test or a group is skipped by its callee, its options or a statement."""
    marks = [_field(call, "function")]
    for argument in _arguments(call):
        if argument.kind() == "object":
            marks += [option.text() for option in argument.children()]
        elif _SCRIPT_TEST.match(marks[0]) and not _SCRIPT_GROUP.match(marks[0]):
            marks += [text for text in _statements(argument) if not _SCRIPT_TEST.match(text)]
    return any(map(_SCRIPT_SKIP.match, marks))


def _title(call: "SgNode") -> str:
    """Return a call's first argument without its quotes, or nothing if that is no string."""
    first = _arguments(call)[:1]
    if first and first[0].kind() in ("string", "template_string"):
        return first[0].text()[1:-1]
    return ""


def _arguments(call: "SgNode") -> list["SgNode"]:
    """Return the arguments of a call."""
    arguments = call.field("arguments")
    return arguments.named_children() if arguments else []


def _statements(function: "SgNode") -> list[str]:
    """Return the statements directly in a function's body, which run on no condition."""
    body = function.field("body")
    nodes = body.named_children() if body else []
    if nodes and nodes[0].kind() == "statement_list":
        nodes = nodes[0].named_children()
    return [node.text() for node in nodes]


def _decorators(definition: "SgNode") -> list[str]:
    """Return the decorators of a Python function or class."""
    return [node.text() for node in _preceding(definition, "decorator")]


def _rust_attributes(item: "SgNode") -> list[str]:
    """Return the attributes of a Rust item."""
    return [node.text() for node in _preceding(item, "attribute_item", *comment_kinds("rust"))]


def _preceding(node: "SgNode", *kinds: str) -> Iterator["SgNode"]:
    """Yield the unbroken run of nodes of these kinds before a node, nearest first."""
    previous = node.prev()
    while previous and previous.kind() in kinds:
        yield previous
        previous = previous.prev()


def _enclosing(node: "SgNode", kind: str) -> list["SgNode"]:
    """Return the nodes of this kind around a node, outermost first."""
    return [each for each in reversed(node.ancestors()) if each.kind() == kind]


def _field(node: "SgNode", name: str) -> str:
    """Return the text of a node's field, or nothing if it has none."""
    field = node.field(name)
    return field.text() if field else ""


_READERS: dict[str, Callable[[str, "SgNode"], Iterator[DefinedTest]]] = {
    "python": _python_tests,
    "go": _go_tests,
    "rust": _rust_tests,
}
