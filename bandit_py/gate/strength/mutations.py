"""Finds the small breaks that can be made in a file's changed lines, and chooses among them."""

import random
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bandit_py.core.text import one_line
from bandit_py.gate.strength.probe_languages import SWAPS, Language, Rule

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_QUOTED_CHARACTERS = 50
MAX_SEARCH_STEPS = 30_000_000  # A few seconds. A module of 2,500 lines takes a tenth of that.
_EMPTY_VALUE = re.compile(r"""None|null|undefined|nil|[Ff]alse|0|""|''|\w+::(new|default)\(\)""")
# Python's compound statements cannot follow another statement on one line.
_COMPOUND = re.compile(r"(if|for|while|with|try|match)_statement|.*_definition|case_clause")


@dataclass(frozen=True)
class Mutation:
    """One break in a file: the text from `start` to `end` gives way to `replacement`."""

    path: str
    line: int
    text: str  # What was broken, for a person to read.
    start: int
    end: int
    replacement: str
    is_literal: bool = False  # Honest tests often leave a message or a constant unchecked.

    def apply(self, source: str) -> str:
        """Return the file's text with this break in it."""
        return source[: self.start] + self.replacement + source[self.end :]


class ChangedCode:
    """One file of the product, with the numbers of the lines that the card changed."""

    def __init__(self, path: str, source: str, lines: Collection[int], language: Language) -> None:
        from ast_grep_py import SgRoot

        self.path = path
        self.source = source
        self.language = language
        self._lines = lines
        self._root = SgRoot(source, language.grammar).root()

    @property
    def is_searchable(self) -> bool:
        """Tell whether the rules can be matched in a short time, as in all but generated code.

        A rule looks at the siblings of a node and of its ancestors, and no other thread runs
        meanwhile. So a long table or a deep expression could stop the daemon for minutes.
        """
        steps = 0
        pending = [(self._root, 0)]
        while pending and steps <= MAX_SEARCH_STEPS:
            node, around = pending.pop()
            steps += around
            children = node.children()
            pending += [(child, around + len(children)) for child in children]
        return steps <= MAX_SEARCH_STEPS

    @cached_property
    def mutations(self) -> list[Mutation]:
        """Return every break that can be made in the changed lines."""
        return [*self._of_statements(), *self._of_tokens()]

    @cached_property
    def statements(self) -> list["SgNode"]:
        """Return the changed statements inside functions."""
        language = self.language
        found = self._find({"regex": "", "inside": language.block}, in_function=True)
        return [
            node
            for node in found
            if node.is_named() and not re.search("comment|case_clause|_item$", node.kind())
            if node.kind() != "pass_statement"
            if not ((before := node.prev()) and before.kind() in ("case", "attribute_item"))
        ]

    def with_crashes(self) -> str:
        """Return the file's text, with a crash before each changed statement in a function."""
        source = self.source
        for node in reversed(self.statements):
            start = node.range().start.index
            crash = self.language.crash
            if self.language.grammar == "python" and _COMPOUND.fullmatch(node.kind()):
                crash += "\n" + source[source.rfind("\n", 0, start) + 1 : start]
            source = source[:start] + crash + source[start:]
        return source

    def _of_statements(self) -> Iterator[Mutation]:
        """Yield the negated conditions, the dropped statements and the emptied results."""
        language = self.language
        for node in self._find(language.condition, in_function=True):
            yield self._mutation(
                node, language.negated, f"the condition {_quote(node)} was negated"
            )
        for node in self._find(language.droppable, in_function=True):
            yield self._mutation(node, language.dropped, f"{_quote(node)} was dropped")
        for node in self._find(language.result, in_function=True):
            emptied = self._emptied(node)
            if emptied and not _EMPTY_VALUE.fullmatch(node.text()) and "comment" not in node.kind():
                yield self._mutation(node, emptied, f"the result {_quote(node)} was emptied")

    def _emptied(self, result: "SgNode") -> str | None:
        """Return the replacement that empties a result. Go's needs the function's result type."""
        emptied = self.language.emptied
        if "{type}" not in emptied:
            return emptied
        function = next(n for n in result.ancestors() if n.matches(**self.language.function))
        declared = function.field("result")
        if declared and declared.kind() == "parameter_list":
            if not result.next():
                return None  # One call gives all the values.
            declared = declared.named_children()[0].field("type")
        return emptied.replace("{type}", declared.text()) if declared else None

    def _of_tokens(self) -> Iterator[Mutation]:
        """Yield the swapped operators and words, and the altered numbers and strings."""
        language = self.language
        for operation in self._find(language.operation):
            for node in operation.children():
                if not node.is_named() and node.text() in SWAPS and self._is_changed(node):
                    swap = SWAPS[node.text()]
                    text = f"`{node.text()}` became `{swap}` in {_quote(operation)}"
                    yield self._mutation(node, swap, text)
        for node in self._find({"regex": "^([Tt]rue|[Ff]alse|min|max)$"}):
            is_called = self.source.startswith("(", node.range().end.index)
            if node.is_leaf() and (is_called or node.kind() in ("true", "false")):
                swap = SWAPS[node.text()]
                text = f"{_quote(node)} became `{swap}`"
                yield self._mutation(node, swap, text, is_literal=not is_called)
        for node in self._find({**language.number, "regex": "^(0|[1-9][0-9]{0,8})$"}):
            number = str(int(node.text()) + 1)
            yield self._mutation(node, number, f"{_quote(node)} became `{number}`", is_literal=True)
        for node in self._find(language.string):
            yield self._mutation(
                node, "XX", f"the text {_quote(node)} was altered", is_literal=True
            )

    def _find(self, rule: Rule, in_function: bool = False) -> list["SgNode"]:
        """Return the nodes on changed lines that match the rule, and are in nothing ignored."""
        language = self.language
        ignored = {"any": [language.ignored, {"inside": {**language.ignored, "stopBy": "end"}}]}
        rules = [rule, {"not": ignored}]
        if in_function:
            rules.append({"inside": {**language.function, "stopBy": "end"}})
        query: Rule = {"all": rules}
        return list(filter(self._is_changed, self._root.find_all(**query)))

    def _is_changed(self, node: "SgNode") -> bool:
        """Tell whether a line of the node changed: its first, if it holds statements."""
        span = node.range()
        lines = range(span.start.line + 1, span.end.line + 2)
        if lines[0] in self._lines:
            return True
        return any(line in self._lines for line in lines) and not node.find(**self.language.block)

    def _mutation(
        self, node: "SgNode", replacement: str, text: str, is_literal: bool = False
    ) -> Mutation:
        """Build the break that puts `replacement`, with the node's text for `{}`, in its place."""
        span = node.range()
        return Mutation(
            path=self.path,
            line=span.start.line + 1,
            text=text,
            start=span.start.index,
            end=span.end.index,
            replacement=replacement.replace("{}", node.text()),
            is_literal=is_literal,
        )


def choose(mutations: list[Mutation], seed: str, limit: int) -> list[Mutation]:
    """Return up to `limit` breaks, spread over files and lines. The same seed gives the same ones.

    Breaks of logic come before those of literals.
    """
    remaining = list(mutations)
    random.Random(seed).shuffle(remaining)
    files: Counter[str] = Counter()
    lines: Counter[tuple[str, int]] = Counter()
    chosen: list[Mutation] = []
    while remaining and len(chosen) < limit:
        best = min(
            remaining,
            key=lambda m: (m.is_literal + lines[m.path, m.line], m.is_literal, files[m.path]),
        )
        remaining.remove(best)
        chosen.append(best)
        files[best.path] += 1
        lines[best.path, best.line] += 1
    return chosen


def _quote(node: "SgNode") -> str:
    """Return the start of the node's text, on one line and in backticks."""
    return f"`{one_line(node.text(), MAX_QUOTED_CHARACTERS)}`"
