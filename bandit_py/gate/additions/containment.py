"""Tells whether added test code is contained: it changes nothing that outlasts its own run.

Contained code stores only into its own variables, drops no result but an assertion's, and uses only
the project's code and the names that its `Grammar` lists.
"""

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bandit_py.gate.additions.grammars import GRAMMARS
from bandit_py.gate.additions.imports import is_from_project, text_of
from bandit_py.gate.commit_files import CommitFiles

if TYPE_CHECKING:
    from ast_grep_py import SgNode

CALLS = ("call", "call_expression", "new_expression")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_MEMBERS = ("attribute", "member_expression", "selector_expression")
_ITEMS = ("subscript", "subscript_expression", "index_expression")
_PATTERNS = re.compile(r"\w*(pattern|_list|parameters?|_target)|tuple|list")
_NEW_VALUES = (*CALLS, "list", "dictionary", "set", "array", "object", "composite_literal")
_STORES = re.compile(
    r"(augmented_)?assignment(_expression|_statement)?|(inc|dec|delete|send)_statement"
    r"|update_expression|for_statement|for_in_(statement|clause)|range_clause|as_pattern_target"
)
_REACHES_OUT = re.compile(
    r"(global|nonlocal|go|import|import_from)_statement|import|this|meta_\w+|named_expression"
)
# The members through which one object leads to others, or that silence other tests.
_INNER_MEMBER = re.compile(
    r"_.*|prototype|constructor|only|mock|(f|tb|gi|cr)_\w+|before\w*|after\w*"
)
_HARMLESS_MEMBER = re.compile(r"(?s).*\.__(name|qualname|module|doc)__|unittest\.mock")
# How the languages' own containers are changed in place.
_MUTATOR = re.compile(
    r"append|extend|insert|remove|pop|popitem|clear|update|setdefault|add|discard|sort|reverse"
    r"|\w+_update|push|shift|unshift|splice|fill|set|delete|copy"
)
_EXPECTS_ERROR = re.compile(r"with (pytest\.raises|self\.assertRaises\w*)\(")
_SAFE_FIXTURES = ("self", "capsys", "caplog")


class Containment:
    """Judges the code that was added to one test file."""

    def __init__(
        self, tree: CommitFiles, language: str, imports: dict[str, str], defined: set[str]
    ) -> None:
        """Take the file's imports, and the names that it defines at its top level."""
        self._tree = tree
        self._language = language
        self._grammar = GRAMMARS[language]
        self._imports = imports
        self._defined = defined
        self._start = 0  # Of the item that is being judged.
        self._locals: dict[str, list[tuple[SgNode, SgNode]]] = {}  # Declaration and scope, by name.

    def holds_for(self, item: "SgNode") -> bool:
        """Tell whether a test, or a definition beside the tests, is contained."""
        nodes = list(descendants(item))
        self._locals = {}
        self._start = item.range().start.index
        for node in nodes:
            self._declare(node)
        return all(map(self._is_safe, nodes))

    def _declare(self, node: "SgNode") -> None:
        """Record the local names that the node declares."""
        if node.kind() in ("range_clause", "for_in_statement") and not (
            node.field("kind") or any(child.text() == ":=" for child in node.children())
        ):
            return  # The loop assigns to a name that was there before.
        for kind, field in self._grammar.declarations:
            if node.kind() != kind:
                continue
            scopes = [n for n in (node, *node.ancestors()) if n.kind() in self._grammar.scopes]
            for target in (t for part in node.field_children(field) for t in _targets(part)):
                if scopes and target.kind() in _NAMES:
                    self._locals.setdefault(target.text(), []).append((node, scopes[0]))

    def _declarations(self, name: "SgNode") -> list["SgNode"]:
        """Return the local declarations that a name may refer to."""
        found = self._locals.get(name.text(), []) if name.kind() in _NAMES else []
        start = name.range().start.index
        return [
            node
            for node, scope in found
            if (node if self._language == "go" else scope).range().start.index
            <= start
            < scope.range().end.index
        ]

    def _is_own_value(self, node: "SgNode") -> bool:
        """Tell whether the node is a local variable that only ever holds a value made for it."""
        values = [each.named_children()[-1] for each in self._declarations(node)]
        return bool(values) and all(t.kind() in _NEW_VALUES for v in values for t in _listed(v))

    def _is_safe(self, node: "SgNode") -> bool:
        """Tell whether one node, apart from its children, is contained."""
        kind = node.kind()
        if _REACHES_OUT.fullmatch(kind) or node.text().startswith("delete "):
            return False
        if _STORES.fullmatch(kind):
            return all(map(self._may_store_into, _stored_into(node)))
        if kind in _MEMBERS:
            is_inner = _INNER_MEMBER.fullmatch(node.named_children()[-1].text())
            return not is_inner or bool(_HARMLESS_MEMBER.fullmatch(node.text()))
        if kind in CALLS:
            return self._is_safe_call(node)
        if kind == "function_definition":
            return _takes_safe_fixtures(node)
        if kind == "unary_expression" and node.text().startswith("&"):
            operand = node.named_children()[0]
            return operand.kind() == "composite_literal" or bool(self._declarations(operand))
        return kind not in _NAMES or self._is_safe_name(node)

    def _may_store_into(self, target: "SgNode") -> bool:
        """Tell whether the target is a local variable, or an item of the test's own value."""
        if target.kind() in _ITEMS:
            return self._is_own_value(target.named_children()[0])
        if target.kind() not in _NAMES:
            return False
        # The caller has checked the name that the item itself defines.
        is_defined = target.range().start.index == self._start
        return is_defined or target.text() == "_" or bool(self._declarations(target))

    def _is_safe_call(self, call: "SgNode") -> bool:
        """Refuse a call that changes a shared container, or that is made only for its effect."""
        callee = call.named_children()[0]
        receiver = callee.named_children()[0] if callee.kind() in _MEMBERS else None
        if re.fullmatch(self._grammar.asserts, callee.text()):
            return True
        if receiver and self._is_own_value(receiver):
            return True
        if receiver and _MUTATOR.fullmatch(callee.named_children()[-1].text()):
            # `calc.add(1, 2)` calls a module's function.
            origin = self._imports.get(receiver.text(), "")
            is_module = self._language != "python" or origin == receiver.text()
            if not (origin and is_module):
                return False
        if not _is_dropped(call):
            return True
        # A test's parameter, such as `t`, is the runner's handle for that one test.
        declared = self._declarations(receiver) if receiver else []
        is_handle = bool(declared) and all(map(_declares_parameter, declared))
        return is_handle and self._language != "python"

    def _is_safe_name(self, name: "SgNode") -> bool:
        """Tell whether a name is local, is the project's, or is listed as safe."""
        text = name.text()
        if _is_label(name) or self._declarations(name):
            return True
        origin = self._imports.get(text)
        if origin is None and (text in self._defined or self._language == "go"):
            return True
        members = []
        for outer in name.ancestors():
            if outer.kind() not in _MEMBERS:
                break
            members.append(outer.named_children()[-1].text())
        dotted = ".".join((origin or text, *members))
        if origin and is_from_project(origin, self._tree, self._language):
            return not any(map(_is_library, (*origin.split(".")[1:], *members)))
        return bool(re.fullmatch(self._grammar.safe, dotted))


def descendants(node: "SgNode") -> Iterator["SgNode"]:
    """Yield the node and all the named nodes in it."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += node.named_children()


def _is_library(member: str) -> bool:
    """Tell whether a member of a project's module may be a library that the module imported."""
    return member in sys.stdlib_module_names


def _listed(node: "SgNode") -> list["SgNode"]:
    """Return the expressions in a list of them, or else the one expression."""
    return node.named_children() if node.kind() == "expression_list" else [node]


def _targets(node: "SgNode") -> Iterator["SgNode"]:
    """Yield what a pattern such as `a, (b, c.d)` binds, without its types and default values."""
    children = node.named_children()
    if node.kind() in _NAMES or not _PATTERNS.fullmatch(node.kind()):
        yield node
        return
    if node.kind() == "pair_pattern":
        children = children[1:]
    elif re.search(r"parameter$|assignment_pattern", node.kind()):
        children = children[:1]
    for child in children:
        yield from _targets(child)


def _stored_into(store: "SgNode") -> Iterator["SgNode"]:
    """Yield the targets of an assignment, an increment, a deletion or a loop."""
    if store.kind() in ("for_statement", "range_clause") and not store.field("left"):
        return
    yield from _targets(store.field("left") or store.named_children()[0])


def _is_label(name: "SgNode") -> bool:
    """Tell whether a name refers to no variable: it is a member, a keyword or being defined."""
    parent = name.parent()
    if parent is None:
        return False
    if parent.kind() == "attribute":
        return parent.range().start.index != name.range().start.index
    is_keyword = parent.kind() == "keyword_argument" and name.prev() is None
    return is_keyword or parent.kind() in ("function_definition", "class_definition")


def _declares_parameter(declaration: "SgNode") -> bool:
    """Tell whether the declaration is that of a function's parameter."""
    return bool(re.search("function|parameter", declaration.kind()))


def _is_dropped(call: "SgNode") -> bool:
    """Tell whether nothing uses the call's result, and no error is expected of it."""
    outer = [node for node in call.ancestors() if not node.kind().startswith("await")]
    if not outer or outer[0].kind() not in ("expression_statement", "defer_statement"):
        return False
    if call.named_children()[0].kind() == "func_literal":
        return False  # Its body is judged where it stands.
    is_last = outer[0].next() is None
    return not (is_last and len(outer) > 2 and _EXPECTS_ERROR.match(outer[2].text()))


def _takes_safe_fixtures(function: "SgNode") -> bool:
    """Tell whether each parameter of a Python test is a safe fixture or comes from a decorator."""
    if not text_of(function, "name").startswith("test"):
        return True
    marks = " ".join(node.text() for node in function.prev_all() if node.kind() == "decorator")
    known = {*_SAFE_FIXTURES, *re.findall(r"\w+", marks)}
    names = (name for part in function.field_children("parameters") for name in _targets(part))
    return all(name.text() in known for name in names)
