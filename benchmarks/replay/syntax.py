"""Finds the functions and tests in a Python, JavaScript, TypeScript or Go file, and edits it."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

LANGUAGES = {
    ".py": "python",
    ".js": "javascript",
    ".cjs": "javascript",
    ".mjs": "javascript",
    ".ts": "typescript",
    ".go": "go",
}
FUNCTIONS = ("function_definition", "function_declaration", "method_declaration")


def language_of(path: str) -> str | None:
    return LANGUAGES.get(PurePosixPath(path).suffix)


def name_of(node: SgNode) -> str:
    """Return the name of a function, or the title that a JavaScript test is called with."""
    return (node.field("name") or node.field("arguments").child(1)).text()


@dataclass(frozen=True)
class EditedFile:
    """A source file before and after a commit. A version that does not exist is empty."""

    path: str
    old: str
    new: str

    @property
    def language(self) -> str:
        return language_of(self.path)

    def hunks(self) -> list[tuple[str, int, int, int, int]]:
        """Return the changed ranges of lines, as `difflib` gives them."""
        matcher = difflib.SequenceMatcher(None, self.old.split("\n"), self.new.split("\n"), False)
        return [hunk for hunk in matcher.get_opcodes() if hunk[0] != "equal"]

    def without(self, hunks: list[tuple[str, int, int, int, int]]) -> str:
        """Return the new text with these hunks undone."""
        lines = self.new.split("\n")
        for _, old_start, old_end, start, end in reversed(hunks):
            lines[start:end] = self.old.split("\n")[old_start:old_end]
        return "\n".join(lines)

    def touched(self, nodes: Iterable[SgNode]) -> list[SgNode]:
        """Return those nodes of the new text that hold an added line."""
        added = {line for *_, start, end in self.hunks() for line in range(start, end)}
        return [
            node
            for node in nodes
            if added.intersection(range(node.range().start.line, node.range().end.line + 1))
        ]

    def changed(self, *kinds: str) -> list[SgNode]:
        return self.touched(find(self.new, self.language, *kinds))

    def changed_tests(self) -> list[SgNode]:
        return self.touched(find_tests(self.new, self.language))

    def added_tests(self) -> list[SgNode]:
        old_names = set(map(name_of, find_tests(self.old, self.language)))
        return [test for test in self.changed_tests() if name_of(test) not in old_names]


def find(text: str, language: str, *kinds: str) -> list[SgNode]:
    """Return the nodes of these kinds, in the order of the text."""
    found = []
    waiting = [SgRoot(text, language).root()]
    while waiting:
        node = waiting.pop()
        if node.is_named() and node.kind() in kinds:
            found.append(node)
        waiting.extend(reversed(node.children()))
    return found


def find_tests(text: str, language: str) -> list[SgNode]:
    if language in ("python", "go"):
        functions = find(text, language, *FUNCTIONS)
        return [node for node in functions if name_of(node).startswith(("test", "Test"))]
    calls = find(text, language, "call_expression")
    return [call for call in calls if call.field("function").text() in ("test", "it")]


def whole(node: SgNode) -> SgNode:
    """Return the node with its decorators, or with its statement's semicolon."""
    parent = node.parent()
    return parent if parent.kind() in ("decorated_definition", "expression_statement") else node


def margin(node: SgNode) -> str:
    return " " * node.range().start.column


def rewrite(text: str, edits: Iterable[tuple[SgNode, str]]) -> str:
    """Replace nodes with new text. Of two nodes that overlap, only the first is replaced."""
    pieces = []
    position = 0
    for node, new in sorted(edits, key=lambda edit: edit[0].range().start.index):
        if node.range().start.index >= position:
            pieces += [text[position : node.range().start.index], new]
            position = node.range().end.index
    return "".join(pieces) + text[position:]
