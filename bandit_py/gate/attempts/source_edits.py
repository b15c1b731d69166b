"""Takes tests and imports out of the source of a test file."""

import ast
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from bandit_py.gate.additions.imports import text_of
from bandit_py.gate.attempts.private_names import words_in
from bandit_py.gate.strength.source_text import comment_kinds, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_FUNCTIONS = {
    "python": "function_definition",
    "go": "function_declaration",
    "rust": "function_item",
}
_IMPORTS = ("import_statement", "import_from_statement", "use_declaration")


def without_tests(source: str, language: str, names: Collection[str]) -> str:
    """Return the source without the tests of these names, their marks and the gaps before them."""
    lines = source.split("\n")
    dropped: set[int] = set()
    for node in _tests_named(parse(source, language), language, names):
        first = node
        marks = ("attribute_item", *comment_kinds(language))
        while (previous := first.prev()) and previous.kind() in marks:
            first = previous
        start = first.range().start.line
        while start and not lines[start - 1].strip():
            start -= 1
        dropped.update(range(start, node.range().end.line + 1))
        parent = node.parent()
        if language == "python" and parent and parent.kind() == "block" and node.prev() is None:
            dropped.remove(start)
            lines[start] = " " * node.range().start.column + "pass"  # A class may not be empty.
    return "\n".join(line for number, line in enumerate(lines) if number not in dropped)


def without_imports(source: str, language: str, names: set[str]) -> tuple[str, set[str]]:
    """Return the source without its imports of these names, and the names that those bound."""
    root = parse(source, language)
    edits = []
    unbound: set[str] = set()
    for node in _imports(root):
        if names & words_in(node.text()):
            rewrite = _python_import if language == "python" else _other_import
            text, bound = rewrite(node, names)
            edits.append(node.replace(text))
            unbound |= bound
    if not edits:
        return source, unbound
    return root.commit_edits(edits), unbound


def _tests_named(root: "SgNode", language: str, names: Collection[str]) -> Iterator["SgNode"]:
    """Yield the statements that define the tests of these names."""
    if kind := _FUNCTIONS.get(language):
        for node in root.find_all(kind=kind):
            parent = node.parent()
            if text_of(node, "name") in names:
                yield parent if parent and parent.kind() == "decorated_definition" else node
        return
    for call in root.find_all(kind="call_expression", inside={"kind": "expression_statement"}):
        arguments = call.field("arguments")
        if arguments and any(a.text()[1:-1] in names for a in arguments.named_children()[:1]):
            yield call


def _imports(root: "SgNode") -> Iterator["SgNode"]:
    """Yield the imports at the top of a file, and in its Rust modules."""
    for node in root.named_children():
        if node.kind() in _IMPORTS:
            yield node
        elif node.kind() == "mod_item" and (body := node.field("body")):
            yield from _imports(body)
        elif node.kind() == "lexical_declaration" and "= require(" in node.text():
            yield node


def _python_import(node: "SgNode", names: set[str]) -> tuple[str, set[str]]:
    """Return a Python import without these names, and what it no longer binds."""
    (statement,) = ast.parse(node.text()).body
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    module = getattr(statement, "module", None) or ""
    gone = [alias for alias in statement.names if names & words_in(f"{module} {alias.name}")]
    statement.names = [alias for alias in statement.names if alias not in gone]
    bound = {alias.asname or alias.name.rpartition(".")[2] for alias in gone}
    return ast.unparse(statement) if statement.names else "pass", bound


def _other_import(node: "SgNode", names: set[str]) -> tuple[str, set[str]]:
    """Return an import of JavaScript or Rust without these names, and what it no longer binds."""
    before, _, rest = node.text().partition("{")
    listed, _, after = rest.rpartition("}")
    items = listed.split(",")
    if names & words_in(before + after):
        # The module itself is missing. Of `a::b` and `a as b`, the last word is bound.
        bound = (item.replace(":", " ").split() for item in items if item.strip())
        default = node.find(kind="identifier") if node.kind() != "use_declaration" else None
        return "", {words[-1] for words in bound} | ({default.text()} if default else set())
    gone = [item for item in items if names & words_in(item)]
    kept = ",".join(item for item in items if item not in gone)
    return f"{before}{{{kept}}}{after}", {item.replace(":", " ").split()[-1] for item in gone}
