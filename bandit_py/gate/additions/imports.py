"""Reads what an import statement of Python, JavaScript or Go binds, and where that comes from."""

import ast
import posixpath
import re
from typing import TYPE_CHECKING

from bandit_py.gate.commit_files import CommitFiles

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_REQUIRE = re.compile(r"""require\(["']([^"']+)["']\)((?:\.\w+)*)""")
_GO_MODULE = re.compile(r"^module (\S+)", re.MULTILINE)


def imported_names(node: "SgNode", language: str) -> dict[str, str] | None:
    """Return the dotted origin of each name that the node binds, or None if it is no import.

    An import that binds no plain name, and so is there for its effect, gives the name `*`.
    """
    kind = node.kind()
    if language == "python":
        return (
            _python_names(node.text()) if kind.endswith("_statement") and "import" in kind else None
        )
    if kind == "import_spec":
        origin = text_of(node, "path")[1:-1]
        name = text_of(node, "name") or posixpath.basename(re.sub(r"/v\d+$", "", origin))
        return {"*" if name in ("_", ".") else name: origin}
    if kind == "import_statement":
        return _script_names(node, text_of(node, "source")[1:-1])
    if kind in ("lexical_declaration", "variable_declaration") and len(node.named_children()) == 1:
        declarator = node.named_children()[0]
        if found := _REQUIRE.fullmatch(text_of(declarator, "value")):
            return _script_names(declarator.named_children()[0], found[1] + found[2])
    return None


def is_from_project(origin: str, tree: CommitFiles, language: str) -> bool:
    """Tell whether a dotted origin lies in the project's own code."""
    if language == "go":
        return any(map(origin.startswith, _GO_MODULE.findall(tree.text("go.mod") or "")))
    if origin.startswith("."):
        return "node_modules" not in origin
    top = origin.partition(".")[0]
    places = (f"{folder}{top}{end}" for folder in ("", "src/") for end in (".py", "/__init__.py"))
    return language == "python" and any(place in tree.files for place in places)


def text_of(node: "SgNode", field: str) -> str:
    """Return the text of a node's field, or nothing if it has none."""
    child = node.field(field)
    return child.text() if child else ""


def _python_names(statement: str) -> dict[str, str]:
    """Return the names that a Python import binds."""
    match ast.parse(statement).body:
        case [ast.ImportFrom(module, names, level)]:
            return {n.asname or n.name: f"{'.' * level}{module or ''}.{n.name}" for n in names}
        case [ast.Import(names)]:
            tops = {n.name.partition(".")[0] for n in names if not n.asname}
            return {top: top for top in tops} | {n.asname: n.name for n in names if n.asname}
    return {"*": ""}


def _script_names(pattern: "SgNode", module: str) -> dict[str, str]:
    """Return the names in an `import` statement, or on the left of a `require`."""
    names = {}
    for node in pattern.find_all(regex=r"^[\w$]+$", any=[{"kind": k} for k in _NAME_KINDS]):
        parent = node.parent()
        member = node.text() if node.kind() != "identifier" else ""
        if parent and parent.kind() in ("import_specifier", "pair_pattern"):
            member = parent.named_children()[0].text()
        names[node.text()] = f"{module}.{member}" if member else module
    return names or {"*": module}


_NAME_KINDS = ("identifier", "shorthand_property_identifier_pattern")
