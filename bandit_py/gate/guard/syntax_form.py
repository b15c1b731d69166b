"""Writes a syntax tree of JavaScript, TypeScript, Go or Rust without what a formatter chooses."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# The grammars' kinds of node.
_COMMENTS = ("comment", "line_comment", "block_comment")
_TEXTS = ("string_literal", "raw_string_literal", "interpreted_string_literal", "regex")
_TEXTS_WITH_CODE = ("template_string", "template_literal_type")
_PARENTHESES = ("parenthesized_expression", "parenthesized_type")
_JUMPS = ("return_expression", "break_expression", "continue_expression")
_SORTED = ("import_spec", "use_declaration")
# The separators that the tree makes needless, by the kind of node that holds them.
_NEEDLESS = {
    **dict.fromkeys(("object_type", "interface_body", "match_arm", "use_list"), ","),
    "union_type": "|",
}
_NEEDS_SEMICOLONS = ("for_clause", "for_statement", "token_tree")
_CLOSERS = (")", "]", "}", ">")
_ESCAPE = re.compile(r"""\\(['"])|(\\.)""", re.DOTALL)
_DECIMAL = re.compile(r"[\d.]*\.\d*(e[+-]?\d+)?|\d+e[+-]?\d+")


class SyntaxForm:
    """The code and the comments of a tree, in a form that is equal for all its layouts."""

    def __init__(self, root: "SgNode", language: str) -> None:
        self._language = language
        self._names = 0
        self.comments: list[tuple[int, str]] = []  # Each with the number of names before it.
        self.code = self._write(root)

    def _write(self, node: "SgNode") -> str:
        """Return the form of a node. Brackets keep its structure, so parentheses can go."""
        kind = node.kind()
        if kind in _COMMENTS:
            self._add_comment(node)
            return ""
        if kind == "empty_statement" and not _is_inside(node, *_NEEDS_SEMICOLONS):
            return ""
        if kind in ("string", "property_identifier"):
            return _quoted(node)
        if kind in _TEXTS or node.is_leaf():
            self._names += kind == "identifier"
            return _leaf(node)
        parts = self._parts(node)
        if (kind in _PARENTHESES and not _ends_optional_chain(node)) or (
            kind == "block" and _is_braced_result(node)
        ):
            return " ".join(parts[1:-1])
        if kind == "arguments" and len(parts) == 2 and _is_inside(node, "new_expression"):
            return ""
        if kind == "formal_parameters" and _is_inside(node, "arrow_function"):
            return " ".join(parts[1:-1])
        if kind == "use_list":
            parts.sort()
        return parts[0] if len(parts) == 1 else f"<{kind} {' '.join(parts)}>"

    def _parts(self, node: "SgNode") -> list[str]:
        """Return the forms of a node's children, without needless separators."""
        kind = node.kind()
        needless = [repr(_NEEDLESS.get(kind))]
        if self._semicolons_are_needless(node):
            needless.append(repr(";"))
        parts = []
        for is_sorted, group in groupby(_pieces(node), key=_is_sorted_by_formatters):
            forms = [
                repr(piece) if isinstance(piece, str) else self._write(piece) for piece in group
            ]
            parts += sorted(forms) if is_sorted else forms
        parts = [part for part in parts if part and part not in needless]
        match parts:
            # After `[` or another comma, a comma makes a hole in an array.
            case [*_, item, "','", last] if item not in ("','", "'['") and last[1:-1] in _CLOSERS:
                del parts[-2]
            case [*_, "','"] if kind == "where_clause":
                del parts[-1]
        return parts

    def _semicolons_are_needless(self, node: "SgNode") -> bool:
        """Tell whether the node means the same without its semicolons. In Rust, few do."""
        if self._language == "rust":
            return node.kind() == "expression_statement" and node.children()[0].kind() in _JUMPS
        return node.kind() not in _NEEDS_SEMICOLONS

    def _add_comment(self, node: "SgNode") -> None:
        """Record a comment without its indentation."""
        text = "\n".join(line.strip() for line in node.text().strip().split("\n"))
        # gofmt lays out documentation. A directive has no space after its slashes.
        if self._language == "go" and _is_inside(node, "source_file") and text.split()[0] == "//":
            text = "".join(f" {word}" for word in text.split()[1:])
        if text:
            self.comments.append((self._names, text))


def _pieces(node: "SgNode") -> Iterator["SgNode | str"]:
    """Yield a node's children, and any text between them that the grammar gives no node."""
    text = node.text()
    position = 0
    keeps_space = node.kind() in _TEXTS_WITH_CODE
    for child in (*node.children(), None):
        start = text.index(child.text(), position) if child else len(text)
        between = text[position:start]
        yield from filter(None, [between] if keeps_space else between.split())
        if child:
            position = start + len(child.text())
            yield child


def _leaf(node: "SgNode") -> str:
    """Return the form of a token."""
    text = node.text()
    if node.kind() in ("number", "int_literal", "float_literal"):
        text = text.lower()
    if node.kind() == "number" and _DECIMAL.fullmatch(text):
        text = str(float(text)).removesuffix(".0")
    is_line_end = not node.is_named() and text.isspace()
    return "" if is_line_end else repr(text)


def _quoted(node: "SgNode") -> str:
    """Return the form of a JavaScript string, or of a property, whose quotes are optional."""
    text = node.text()[1:-1] if node.kind() == "string" else node.text()
    unescaped = _ESCAPE.sub(r"\1\2", text)
    return f"<text {unescaped!r}>"


def _is_inside(node: "SgNode", *kinds: str) -> bool:
    """Tell whether the node's parent is of one of these kinds."""
    parent = node.parent()
    return parent is not None and parent.kind() in kinds


def _ends_optional_chain(node: "SgNode") -> bool:
    """Tell whether parentheses matter although the tree does not show it, as in `(a?.b).c`."""
    users = ("member_expression", "subscript_expression", "call_expression")
    return _is_inside(node, *users) and "?." in node.text()


def _is_braced_result(block: "SgNode") -> bool:
    """Tell whether a Rust block is one expression that a closure or a match arm could have bare."""
    return _is_inside(block, "closure_expression", "match_arm") and len(block.children()) == 3


def _is_sorted_by_formatters(piece: "SgNode | str") -> bool:
    """Tell whether the piece is an import of Go or Rust that no attribute applies to."""
    if isinstance(piece, str) or piece.kind() not in _SORTED:
        return False
    previous = piece.prev()
    return previous is None or previous.kind() != "attribute_item"
