"""Says how far an edit to a test file can reach: to no old test, to that file's, or to any."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Literal

from bandit_py.gate.additions.containment import Containment
from bandit_py.gate.additions.grammars import GRAMMARS
from bandit_py.gate.additions.imports import imported_names, is_from_project, text_of
from bandit_py.gate.additions.nodes import CALLS, descendants, stores_into_object
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.strength.source_text import MAX_PARSED_CHARACTERS, language_of, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Reach = Literal["nothing", "file", "suite"]
# A statement, after the first lines of the classes or groups around it.
Item = tuple[tuple[str, ...], "SgNode"]

_TEST_NAME = re.compile(r"test\w*|(Test|Fuzz|Example|Benchmark)(?!Main$)\w*")
_TEST_CALL = re.compile(r"(test|it)(\.each\b.*)?", re.DOTALL)
_DEFINITIONS = ("function_definition", "class_definition", "function_declaration")
_VARIABLES = ("assignment", "variable_declarator", "var_spec", "const_spec", "type_spec")
_HARMLESS_ON_IMPORT = re.compile(
    r"(module\.)?exports(\.\w+)? =|require\([^()]*\)$"
    r"|@(property|staticmethod|classmethod|dataclass|(\w+\.)?overload)$"
)


def reach_of_edit(path: str, base: CommitFiles, candidate: CommitFiles) -> Reach:
    """Return which old tests the edit can sway. What cannot be read reaches the whole suite."""
    language = language_of(path)
    old = base.exact_text(path) if path in base.files else ""
    new = candidate.exact_text(path) if path in candidate.files else ""
    if language not in GRAMMARS or old is None or new is None:
        return "suite"
    if not (old or re.fullmatch(GRAMMARS[language].file_name, posixpath.basename(path))):
        return "suite"
    try:
        return _Edit(path, language, old, new, candidate).reach()
    except (SyntaxError, RecursionError):
        return "suite"


def gains_import(path: str, base: CommitFiles, candidate: CommitFiles) -> bool:
    """Tell whether a test file, which `reach_of_edit` could read, imports anything new."""
    language = language_of(path) or ""
    old, new = (
        {
            origin
            for _, node in _items(_statements(tree.text(path) or "", language), ())
            for origin in (imported_names(node, language) or {}).values()
        }
        for tree in (base, candidate)
    )
    return not new <= old


def acts_on_import(path: str, base: CommitFiles, candidate: CommitFiles) -> bool:
    """Tell whether a product file gained a call or a store that runs when a test imports it."""
    language = language_of(path)
    if language not in GRAMMARS:
        return False
    try:
        old, new = (
            set(_effects_on_import(_statements(tree.text(path) or "", language)))
            for tree in (base, candidate)
        )
    except (SyntaxError, RecursionError):
        return True
    return not new <= old


def _effects_on_import(nodes: list["SgNode"]) -> Iterator[str]:
    """Yield the calls, and the stores into other objects, that lie outside of any function."""
    for node in nodes:
        is_effect = node.kind() in (*CALLS, "decorator") or stores_into_object(node)
        if is_effect and not _HARMLESS_ON_IMPORT.match(node.text()):
            yield node.text()
        is_function = re.search("func|lambda|method_de", node.kind())
        runs_later = is_function and text_of(node, "name") != "init"  # Go calls that itself.
        body = node.field("body") if runs_later else None
        parts = [p for p in node.named_children() if not (body and p.range() == body.range())]
        yield from _effects_on_import(parts)


class _Edit:
    """Compares two versions of one test file, statement by statement."""

    def __init__(self, path: str, language: str, old: str, new: str, tree: CommitFiles) -> None:
        self._path = path
        self._language = language
        self._tree = tree
        before = _statements(old, language)
        after = _statements(new, language)
        self._old = list(_items(before, ()))
        self._new = list(_items(after, ()))
        self._old_classes = _class_names(before)
        self._new_classes = _class_names(after)
        self._old_imports = self._imports(self._old)
        self._old_names = {
            node.text()
            for _, item in self._old
            for node in descendants(item)
            if node.kind() == "identifier"
        }
        defined = {name for _, node in self._new for name in defined_names(node)}
        defined.update(self._new_classes)
        self._containment = Containment(tree, language, self._imports(self._new), defined)

    def reach(self) -> Reach:
        """Return how far the edit reaches."""
        added, gone = _differences(self._old, self._new)
        if self._hides_a_class():
            return "suite"
        freed = {name for _, node in gone for name in defined_names(node)}
        if not all(self._is_safe_addition(item, freed) for item in added):
            return "suite"
        imports = self._imports(self._new).items()
        gone = [item for item in gone if not self._is_kept_import(item, set(imports))]
        if not gone:
            return "nothing"
        is_local = (_is_test(node) or self._names(node) or _is_comment(node) for _, node in gone)
        return "file" if all(is_local) else "suite"

    def _hides_a_class(self) -> bool:
        """Tell whether a new Python class takes a name that the file had."""
        old = self._old_classes
        new = self._new_classes
        return any(old[name] or not self._is_free(name) for name in new - old)

    def _names(self, node: "SgNode") -> dict[str, str]:
        """Return the names that the node imports, with their origins."""
        return imported_names(node, self._language) or {}

    def _imports(self, items: list[Item]) -> dict[str, str]:
        """Return the names that these items import, with their origins."""
        return {name: origin for _, node in items for name, origin in self._names(node).items()}

    def _is_kept_import(self, item: Item, imports: set[tuple[str, str]]) -> bool:
        """Tell whether an old item is an import whose names all are still imported."""
        names = self._names(item[1])
        return bool(names) and imports.issuperset(names.items())

    def _is_safe_addition(self, item: Item, freed: set[str]) -> bool:
        """Tell whether an added statement hides no old name, and is contained."""
        groups, node = item
        if _is_comment(node):
            # Above the code, or in these forms, a comment may be a directive.
            is_first = all(map(_is_comment, node.prev_all())) and not groups
            is_directive = node.text().startswith(("//go:", "//line")) or "coding" in node.text()
            return not (is_directive or (is_first and self._old))
        if imports := self._names(node):
            return all(self._is_safe_import(*each) for each in imports.items())
        if _does_nothing(node):
            return not self._old or bool(groups)
        names = defined_names(node)
        if not (names or _is_test(node)) or not all(map(self._is_free, names - freed)):
            return False
        if not _is_test(node) and any(map(self._is_used_by_go_package, names)):
            return False
        is_in_old_group = bool(groups) and any(groups == old for old, _ in self._old)
        if is_in_old_group and not _is_test(node):
            return False  # It may replace a method that the old tests inherit.
        is_variable = not (_is_test(node) or _definition(node).kind() in _DEFINITIONS)
        if is_variable and any(map(_is_call, descendants(node))):
            return False
        return self._containment.holds_for(node)

    def _is_free(self, name: str) -> bool:
        """Tell whether a new name means nothing to the runner or to the old code of the file."""
        reserved = GRAMMARS[self._language].reserved
        return name.isascii() and name not in self._old_names and not re.fullmatch(reserved, name)

    def _is_used_by_go_package(self, name: str) -> bool:
        """Tell whether another Go file in the folder has the name, which they then share."""
        if self._language != "go":
            return False
        folder = posixpath.dirname(self._path)
        others = set(self._tree.mentioning(rf"(^|\W){name}(\W|$)")) - {self._path}
        return any(path.endswith(".go") and posixpath.dirname(path) == folder for path in others)

    def _is_safe_import(self, name: str, origin: str) -> bool:
        """Tell whether an import hides no old name, and loads the project or a listed library."""
        if name == "*":
            return False
        if self._old_imports.get(name) == origin:
            return True
        if not self._is_free(name):
            return False
        if is_from_project(origin, self._tree, self._language):
            return True
        return bool(re.fullmatch(GRAMMARS[self._language].libraries, origin))


def _statements(source: str, language: str) -> list["SgNode"]:
    """Return a file's top-level statements. Raise `SyntaxError` if it cannot be parsed."""
    if len(source) > MAX_PARSED_CHARACTERS:
        raise SyntaxError
    root = parse(source.replace("\r\n", "\n"), language)
    if root.find(kind="ERROR"):
        raise SyntaxError
    return root.named_children()


def _items(statements: list["SgNode"], groups: tuple[str, ...]) -> Iterator[Item]:
    """Yield each statement. A plain class or `describe` gives the statements in it."""
    for node in statements:
        if node.kind() == "import_declaration":
            yield from ((groups, spec) for spec in node.find_all(kind="import_spec"))
        elif body := _group_body(node):
            head = node.text()[: body.range().start.index - node.range().start.index]
            yield from _items(body.named_children(), (*groups, head.strip()))
        else:
            yield groups, node


def _class_names(statements: list["SgNode"]) -> Counter[str]:
    """Count the Python classes of each name, at any depth."""
    nodes = (node for statement in statements for node in descendants(statement))
    return Counter(text_of(node, "name") for node in nodes if node.kind() == "class_definition")


def _group_body(node: "SgNode") -> "SgNode | None":
    """Return the body of a plain test class or `describe`, whose first line runs nothing."""
    if node.kind() == "class_definition":
        is_plain = re.fullmatch(r"(\([\w\s.,]*\))?", text_of(node, "superclasses"))
        return node.field("body") if is_plain else None
    plain = r"""describe\((["'])[^"'\\]*\1,\s*(\(\) =>|function ?\(\)) \{"""
    if node.kind() == "expression_statement" and (head := re.match(plain, node.text())):
        body = node.find(kind="statement_block")
        rest = node.text()[head.end() - 1 :].removeprefix(body.text() if body else "")
        return body if rest in (")", ");") else None
    return None


def _differences(old: list[Item], new: list[Item]) -> tuple[list[Item], list[Item]]:
    """Return the items that were added and those that are gone. One that moved is both."""
    before, after = ([(groups, node.text()) for groups, node in items] for items in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    added = [item for *_, start, end in changes for item in new[start:end]]
    return added, [item for _, start, end, *_ in changes for item in old[start:end]]


def _definition(node: "SgNode") -> "SgNode":
    """Return a statement without its decorators."""
    return node.field("definition") or node


def defined_names(node: "SgNode") -> set[str]:
    """Return the plain names that a statement defines, or none if it does anything else."""
    if _definition(node).kind() in _DEFINITIONS:
        return {text_of(_definition(node), "name")}
    parts = node.named_children()
    if not all(part.kind() in _VARIABLES for part in parts):
        return set()
    names = {name.text() for p in parts for f in ("left", "name") for name in p.field_children(f)}
    return names if all(map(str.isidentifier, names)) else set()


def _is_test(node: "SgNode") -> bool:
    """Tell whether a statement is one test."""
    if _definition(node).kind() in ("function_definition", "function_declaration"):
        return bool(_TEST_NAME.fullmatch(text_of(_definition(node), "name")))
    calls = node.named_children() if node.kind() == "expression_statement" else []
    return any(_TEST_CALL.fullmatch(text_of(call, "function")) for call in calls)


def _does_nothing(node: "SgNode") -> bool:
    """Tell whether a statement is `pass`, the name of a Go package, or a plain string."""
    if node.kind() == "expression_statement" and node.text().startswith(("'", '"')):
        return [child.kind() for child in node.named_children()] == ["string"]
    return node.kind() in ("pass_statement", "package_clause")


def _is_call(node: "SgNode") -> bool:
    """Tell whether the node is a call."""
    return node.kind() in CALLS


def _is_comment(node: "SgNode") -> bool:
    """Tell whether the node is a comment."""
    return node.kind() == "comment"
