"""Parses Rust source to find its inline tests, and what could fake a pass for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bandit_py.core.text import encodable
from bandit_py.gate.guard.syntax_form import SyntaxForm

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_MACRO_DEPTH = 3
# The grammar's kinds of node.
_ATTRIBUTES = ("attribute_item", "inner_attribute_item")
_COMMENTS = ("line_comment", "block_comment")
_FUNCTIONS = ("function_item", "function_signature_item")
_CONSTANTS = ("const_item", "static_item")
_METHOD_BLOCKS = ("impl_item", "trait_item")

_TEST_ONLY = "#[cfg(test)]"
_DOC_ASSERTION = re.compile(r"//[/!][ \t#]*(assert\w*!.*)")
_LAYOUT = re.compile(r"\s+|,(?=\s*[)\]}])")
# These can stand among a macro's tokens, for which the grammar has no structure.
_REDEFINITION = re.compile(
    r"(?:macro_rules!\s*|\bas\s+)(?:assert|panic)(?:_eq|_ne)?\b|\bnot\(\s*test\s*\)|cfg!\(\s*test"
)


@dataclass
class RustSource:
    """What one Rust file holds that bears on its tests."""

    # Each test, helper, constant, doc assertion and test module's switch, without its layout.
    tests: list[str] = field(default_factory=list)
    # What would replace the real thing under test: an `assert!`, or a function of the same name.
    stand_ins: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Item:
    """A node of the syntax tree, with the attributes before it and what encloses it."""

    node: "SgNode"
    attributes: str = ""  # With no white space.
    in_test_module: bool = False
    is_method: bool = False
    macro_depth: int = 0


def read_rust(source: str) -> RustSource:
    """Return the inline tests of a Rust file, and the stand-ins that it defines."""
    found = RustSource()
    root = _parse(encodable(source))
    comments = root.find_all(any=[{"kind": kind} for kind in _COMMENTS])
    for comment in comments:
        if assertion := _DOC_ASSERTION.match(comment.text()):
            found.tests.append(_without_layout(assertion[1]))
    if comments:
        root = _parse(root.commit_edits([comment.replace(" ") for comment in comments]))

    product_functions = set()
    test_functions = set()
    for item in _items(root):
        if text := _test_text(item):
            found.tests.append(_form(text))
        # A method hides nothing, and a mock's methods are bound to have the product's names.
        name = item.node.field("name")
        if item.node.kind() not in _FUNCTIONS or not name or item.is_method or _is_test(item):
            continue
        if item.in_test_module or _TEST_ONLY in item.attributes:
            test_functions.add(name.text())
        else:
            product_functions.add(name.text())
    found.stand_ins = product_functions & test_functions
    found.stand_ins.update(_REDEFINITION.findall(root.text()))
    return found


def _test_text(item: _Item) -> str | None:
    """Return the part of the item that a test's result depends on, or None for product code."""
    kind = item.node.kind()
    if kind in _FUNCTIONS and (item.in_test_module or _is_test(item)):
        return item.attributes + item.node.text()
    if kind in _CONSTANTS and item.in_test_module:
        parts = [part for part in item.node.children() if part.kind() != "visibility_modifier"]
        return " ".join(part.text() for part in parts)
    if kind == "mod_item" and "test" in item.attributes:
        return item.attributes  # They switch the module on.
    return None


def _is_test(item: _Item) -> bool:
    """Tell whether the item has an attribute such as `#[test]` or `#[tokio::test(…)]`."""
    return "test]" in item.attributes or "test(" in item.attributes


def _items(root: "SgNode") -> Iterator[_Item]:
    """Yield every node that may be or hold a function or a constant, also inside macros."""
    pending = [_Item(root)]
    while pending:
        item = pending.pop()
        yield item
        pending += _children(item)


def _children(parent: _Item) -> Iterator[_Item]:
    """Yield the nodes directly inside this one, each with the attributes that precede it."""
    node = parent.node
    kind = node.kind()
    macro_depth = parent.macro_depth
    if kind == "token_tree":
        if "fn" not in node.text() or macro_depth >= MAX_MACRO_DEPTH:
            return
        node = _parse(node.text()[1:-1])  # Macros such as `proptest!` hold whole tests.
        macro_depth += 1
    is_test_module = kind == "mod_item" and _TEST_ONLY in parent.attributes
    attributes = []
    for child in node.named_children():
        if child.kind() in _ATTRIBUTES:
            attributes.append(_without_layout(child.text()))
            continue
        if not child.is_leaf():
            yield _Item(
                child,
                attributes="".join(attributes),
                in_test_module=parent.in_test_module or is_test_module,
                is_method=parent.is_method or kind in _METHOD_BLOCKS,
                macro_depth=macro_depth,
            )
        attributes = []


def _parse(source: str) -> "SgNode":
    """Return the root of the source's syntax tree. Invalid code gives error nodes."""
    from ast_grep_py import SgRoot

    return SgRoot(source, "rust").root()


def _form(code: str) -> str:
    """Return a test's code in a form that rustfmt does not change, and that keeps its strings."""
    try:
        return SyntaxForm(_parse(code), "rust").code
    except RecursionError:
        return code


def _without_layout(code: str) -> str:
    """Drop white space and trailing commas, which a formatter may change."""
    return _LAYOUT.sub("", code)
