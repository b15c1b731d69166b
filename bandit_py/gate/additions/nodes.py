"""Takes apart the syntax nodes of Python, JavaScript and Go: their names, members and stores."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

CALLS = ("call", "call_expression", "new_expression")
NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
MEMBERS = ("attribute", "member_expression", "selector_expression")
ITEMS = ("subscript", "subscript_expression", "index_expression")
_PATTERNS = re.compile(r"\w*(pattern|_list|parameters?|_target)|tuple|list")
STORES = re.compile(
    r"(augmented_)?assignment(_expression|_statement)?|(inc|dec|delete|send)_statement"
    r"|update_expression|for_statement|for_in_(statement|clause)|range_clause|as_pattern_target"
)


def descendants(node: "SgNode") -> Iterator["SgNode"]:
    """Yield the node and all the named nodes in it."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += node.named_children()


def expressions_in(node: "SgNode") -> list["SgNode"]:
    """Return the expressions in a list of them, or else the one expression."""
    return node.named_children() if node.kind() == "expression_list" else [node]


def bound_by(node: "SgNode") -> Iterator["SgNode"]:
    """Yield what a pattern such as `a, (b, c.d)` binds, without its types and default values."""
    children = node.named_children()
    if node.kind() in NAMES or not _PATTERNS.fullmatch(node.kind()):
        yield node
        return
    if node.kind() == "pair_pattern":
        children = children[1:]
    elif re.search(r"parameter$|assignment_pattern", node.kind()):
        children = children[:1]
    for child in children:
        yield from bound_by(child)


def stored_into(store: "SgNode") -> Iterator["SgNode"]:
    """Yield the targets of an assignment, an increment, a deletion or a loop."""
    if store.kind() in ("for_statement", "range_clause") and not store.field("left"):
        return
    yield from bound_by(store.field("left") or store.named_children()[0])


def stores_into_object(node: "SgNode") -> bool:
    """Tell whether the node assigns to, or deletes, anything but plain names."""
    is_store = STORES.fullmatch(node.kind())
    return bool(is_store) and any(target.kind() not in NAMES for target in stored_into(node))


def pattern_keys(pattern: "SgNode") -> list[str]:
    """Return the members that a pattern such as `{a, b: c}` reads. A quoted key gives `_`."""
    keys = (re.match(r"[\w$]+|(?=\.\.\.)", part.text()) for part in pattern.named_children())
    return [key[0] if key else "_" for key in keys]


def is_label(name: "SgNode") -> bool:
    """Tell whether a name refers to no variable: it is a member, a keyword or being defined."""
    parent = name.parent()
    if parent is None:
        return False
    if parent.kind() == "attribute":
        return parent.range().start.index != name.range().start.index
    is_keyword = parent.kind() == "keyword_argument" and name.prev() is None
    return is_keyword or parent.kind() in ("function_definition", "class_definition")


def declares_parameter(declaration: "SgNode") -> bool:
    """Tell whether the declaration is that of a function's parameter."""
    return bool(re.search("function|parameter", declaration.kind()))
