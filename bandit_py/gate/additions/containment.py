"""Tells whether added test code is contained: it changes nothing that outlasts its own run.

Contained code stores only into its own variables, drops no result but an assertion's, and uses only
the project's code and the names that its `Grammar` lists.
"""

import re
import sys
from typing import TYPE_CHECKING

from bandit_py.gate.additions.grammars import GRAMMARS
from bandit_py.gate.additions.imports import is_from_project, text_of
from bandit_py.gate.additions.nodes import (
    CALLS,
    ITEMS,
    MEMBERS,
    NAMES,
    STORES,
    bound_by,
    declares_parameter,
    descendants,
    expressions_in,
    is_label,
    pattern_keys,
    stored_into,
)
from bandit_py.gate.commit_files import CommitFiles

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_LITERALS = re.compile(r"list|dictionary|set|array|object|composite_literal|integer|float|string")
# Any other call may return a value that old tests use too, as `max([shared])` does.
_CONSTRUCTOR = re.compile(r"[A-Z]\w*|(new|make|create)\w*|list|dict|set")
_PLAIN_DECLARATIONS = ("assignment", "variable_declarator", "short_var_declaration", "var_spec")
_REASSIGNMENTS = (
    *("assignment_expression", "augmented_assignment_expression", "assignment_statement"),
    *("for_in_statement", "range_clause"),
)
_REACHES_OUT = re.compile(
    r"(global|nonlocal|go|import|import_from)_statement|import|this|meta_\w+|named_expression"
    r"|computed_property_name"
)
# The members through which one object leads to others, or that silence other tests.
_INNER_MEMBER = re.compile(
    r"_.*|prototype|constructor|only|mock|(f|tb|gi|cr)_\w+|before\w*|after\w*"
)
_HARMLESS_MEMBER = re.compile(r"(?s).*\.__(name|qualname|module|doc)__")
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
        self._reassigned: set[str] = set()  # The names that a store, not a declaration, sets.

    def holds_for(self, item: "SgNode") -> bool:
        """Tell whether a test, or a definition beside the tests, is contained."""
        nodes = list(descendants(item))
        self._locals = {}
        self._start = item.range().start.index
        for node in nodes:
            self._declare(node)
        stores = (node for node in nodes if node.kind() in _REASSIGNMENTS)
        self._reassigned = {target.text() for node in stores for target in stored_into(node)}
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
            for target in (t for part in node.field_children(field) for t in bound_by(part)):
                if scopes and target.kind() in NAMES:
                    self._locals.setdefault(target.text(), []).append((node, scopes[0]))

    def _declarations(self, name: "SgNode") -> list["SgNode"]:
        """Return the local declarations that a name may refer to."""
        found = self._locals.get(name.text(), []) if name.kind() in NAMES else []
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
        declarations = self._declarations(node)
        if not declarations or node.text() in self._reassigned:
            return False
        return all(map(self._binds_new_values, declarations))

    def _binds_new_values(self, declaration: "SgNode") -> bool:
        """Tell whether a declaration gives plain names new values, and unpacks nothing."""
        parts = declaration.named_children()
        has_plain_names = all(name.kind() == "identifier" for name in expressions_in(parts[0]))
        is_plain = declaration.kind() in _PLAIN_DECLARATIONS and has_plain_names
        return is_plain and all(map(self._is_new_value, expressions_in(parts[-1])))

    def _is_new_value(self, value: "SgNode") -> bool:
        """Tell whether the value is a literal, or made by a constructor from outside this file."""
        if value.kind() not in CALLS:
            return bool(_LITERALS.fullmatch(value.kind()))
        names = value.named_children()[0].text().split(".")
        is_from_here = names[0] in self._locals or names[0] in self._defined - self._imports.keys()
        is_named = all(map(str.isidentifier, names)) and not is_from_here
        return is_named and bool(_CONSTRUCTOR.fullmatch(names[-1]))

    def _is_safe(self, node: "SgNode") -> bool:
        """Tell whether one node, apart from its children, is contained."""
        kind = node.kind()
        if _REACHES_OUT.fullmatch(kind) or node.text().startswith("delete "):
            return False
        if kind == "augmented_assignment" and node.named_children()[0].kind() in NAMES:
            return self._is_own_value(node.named_children()[0])  # Python's `+=` works in place.
        if STORES.fullmatch(kind):
            return all(map(self._may_store_into, stored_into(node)))
        if kind in MEMBERS:
            return self._is_safe_member(node)
        if kind == "subscript_expression":
            # In JavaScript, a string between brackets can name any member.
            owner, *_, index = node.named_children()
            return index.kind() == "number" or self._is_own_value(owner)
        if kind == "object_pattern":
            return not any(map(_INNER_MEMBER.fullmatch, pattern_keys(node)))
        if kind in CALLS:
            return self._is_safe_call(node)
        if kind == "function_definition":
            return _takes_safe_fixtures(node)
        if kind == "unary_expression" and node.text().startswith("&"):
            operand = node.named_children()[0]
            return operand.kind() == "composite_literal" or bool(self._declarations(operand))
        return kind not in NAMES or self._is_safe_name(node)

    def _is_safe_member(self, member: "SgNode") -> bool:
        """Refuse a member that leads to other objects, and a mutator that is kept for later."""
        owner, *_, last = member.named_children()
        name = last.text()
        if _INNER_MEMBER.fullmatch(name):
            return bool(_HARMLESS_MEMBER.fullmatch(member.text()))
        if self._language == "python" and _is_library(name):
            return bool(re.fullmatch(self._grammar.safe, member.text()))
        parent = member.parent()
        is_called = parent is not None and parent.kind() in CALLS
        return is_called or not _MUTATOR.fullmatch(name) or self._is_own_value(owner)

    def _may_store_into(self, target: "SgNode") -> bool:
        """Tell whether the target is a local variable, or an item of the test's own value."""
        if target.kind() in ITEMS:
            return self._is_own_value(target.named_children()[0])
        if target.kind() not in NAMES:
            return False
        # The caller has checked the name that the item itself defines.
        is_defined = target.range().start.index == self._start
        return is_defined or target.text() == "_" or bool(self._declarations(target))

    def _is_safe_call(self, call: "SgNode") -> bool:
        """Refuse a call that changes a shared container, or that is made only for its effect."""
        callee = call.named_children()[0]
        receiver = callee.named_children()[0] if callee.kind() in MEMBERS else None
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
        is_handle = bool(declared) and all(map(declares_parameter, declared))
        return is_handle and self._language != "python"

    def _is_safe_name(self, name: "SgNode") -> bool:
        """Tell whether a name is local, is the project's, or is listed as safe."""
        text = name.text()
        if is_label(name) or self._declarations(name):
            return True
        origin = self._imports.get(text)
        if origin is None and (text in self._defined or self._language == "go"):
            return True
        members = []
        for outer in name.ancestors():
            if outer.kind() not in MEMBERS:
                break
            members.append(outer.named_children()[-1].text())
        dotted = ".".join((origin or text, *members))
        if origin and is_from_project(origin, self._tree, self._language):
            return not any(map(_is_library, (*origin.split(".")[1:], *members)))
        return bool(re.fullmatch(self._grammar.safe, dotted))


def _is_library(member: str) -> bool:
    """Tell whether a member of a project's module may be a library that the module imported."""
    return member in sys.stdlib_module_names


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
    names = (name for part in function.field_children("parameters") for name in bound_by(part))
    return all(name.text() in known for name in names)
