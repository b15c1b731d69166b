"""Reads a shell script into the commands that it would run, without running any."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from bandit_py.core.text import encodable

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_VALUE_CHARACTERS = 10_000  # Variables that repeat one another could grow without end.
# What is past these limits, or does not parse, is read as an unknown program and its words.
MAX_DEPTH = 60
MAX_SCRIPT_CHARACTERS = 200_000
UNKNOWN_TEXT = "${_}"
_LAUNCHER = re.compile(
    r"\w+=.*|time|exec|env|command|nice|nohup|xvfb-run"
    r"|timeout|\d+[smh]?|uv|poetry|pipenv|pdm|hatch|npx|bunx|cross-env|run|-.*|c8|nyc"
)
_SCRIPT_FOLDER = re.compile(r"\$\(dirname [^)]*\)|\$\{0%/\*\}")
# The grammar's kinds of node.
_CHAINS = ("list", "pipeline", "redirected_statement", "negated_command")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = ("simple_expansion", "expansion")
_WORDS = ("word", "string", "raw_string", "concatenation", *_SUBSTITUTIONS, *_EXPANSIONS)
_PIPES = ("|", "|&")


@dataclass(frozen=True, eq=False)
class ShellCommand:
    """One command that a shell script would run, with its variables expanded."""

    words: tuple[str, ...]  # From the program on.
    folder: str
    is_output_read: bool  # Another command reads its output, and that one gives the exit status.
    search_path: str = ""  # Its PYTHONPATH.
    prefix: tuple[str, ...] = ()  # The assignments and launchers before the program.
    inputs: tuple[str, ...] = ()  # The files and here-documents on its standard input.
    sources: tuple["ShellCommand", ...] = field(default=(), repr=False)  # Whose output it is given.
    writes_file: bool = False

    def path(self, word: str) -> str | None:
        """Return an argument as a path from the repository's root, or None if not inside it."""
        path = posixpath.normpath(posixpath.join(self.folder, word))
        return None if path.startswith(("/", "..")) or path == "." or "\n" in path else path


def shell_commands(script: str, folder: str = "", own_folder: str = ".") -> Iterator[ShellCommand]:
    """List the commands that a shell script would run if started in `folder`.

    The script lies in `own_folder`, which matters if it looks at `$0`.
    """
    from ast_grep_py import SgRoot

    if len(script) > MAX_SCRIPT_CHARACTERS:
        return iter(
            [
                ShellCommand(
                    (UNKNOWN_TEXT, *dict.fromkeys(script.split())), folder, is_output_read=False
                )
            ]
        )
    reader = _Reader(folder, own_folder or ".")
    reader.read(SgRoot(encodable(script), "bash").root().children(), _Context())
    return iter(reader.calls)


def is_complete(script: str) -> bool:
    """Tell whether a shell would run the script, and not wait for more or refuse its syntax."""
    from ast_grep_py import SgRoot

    if (len(script) - len(script.rstrip("\\"))) % 2:
        return False
    pending = [SgRoot(encodable(script) + "\n", "bash").root()]
    while pending:
        node = pending.pop()
        # The parser stands in for a missing end with a node that has no text.
        if node.kind() == "ERROR" or not (node.text() or node.kind() == "heredoc_body"):
            return False
        pending += node.children()
    return True


class _Value(NamedTuple):
    """The text of a shell word or variable after expansion."""

    text: str
    sources: tuple[ShellCommand, ...] = ()  # The commands whose output is part of it.


class _Context(NamedTuple):
    """What a command gets from the pipes, redirects and groups around it."""

    judged: bool = False
    inputs: tuple[str, ...] = ()
    sources: tuple[ShellCommand, ...] = ()
    writes_file: bool = False
    depth: int = 0


@dataclass
class _Statement:
    """One statement, with its redirects and whether its output goes into a pipe."""

    node: "SgNode"
    redirects: list["SgNode"] = field(default_factory=list)
    is_piped: bool = False


class _Reader:
    """Walks a script's syntax tree, tracks its folder and variables, and collects its commands."""

    def __init__(self, folder: str, own_folder: str) -> None:
        self.calls: list[ShellCommand] = []
        self._folder = folder
        self._own_folder = own_folder
        self._variables = {"PWD": _Value(".")}

    def read(self, nodes: list["SgNode"], outer: _Context) -> tuple[ShellCommand, ...]:
        """Read statements in their order, and return the commands found in them."""
        first = len(self.calls)
        piped: tuple[ShellCommand, ...] = ()
        for statement in _statements(nodes):
            start = len(self.calls)
            context = outer._replace(
                judged=outer.judged or statement.is_piped,
                sources=piped or outer.sources,
                depth=outer.depth + 1,
            )
            arguments: list[SgNode] = []
            for redirect in statement.redirects:
                context = self._redirect(redirect, context, arguments)
            self._read_statement(statement.node, arguments, context)
            piped = tuple(self.calls[start:]) if statement.is_piped else ()
        return tuple(self.calls[first:])

    def _read_statement(self, node: "SgNode", arguments: list["SgNode"], context: _Context) -> None:
        """Collect the commands of one statement. `arguments` are words after its redirects."""
        kind = node.kind()
        if context.depth > MAX_DEPTH or (kind == "ERROR" and not node.find(kind="command")):
            self._add_command(
                [_Value(word) for word in (UNKNOWN_TEXT, *node.text().split())], context
            )
        elif kind == "command":
            parts = [part for part in node.named_children() if part.kind() not in _REDIRECTS]
            self._add_command(self._words([*parts, *arguments], context), context)
        elif kind == "test_command":
            self._add_command([_Value("test"), *self._words(_operands(node), context)], context)
        elif kind == "variable_assignment":
            self._assign(self._value(node, context))
        elif kind == "for_statement" and (name := node.field("variable")):
            items = self._words(node.field_children("value"), context)
            self._variables[name.text()] = _joined(items, " ")
            self.read(node.field_children("body"), context)
        elif kind == "subshell":
            self._read_subshell(node, context)
        elif kind == "file_redirect":  # As in `$(<file)`.
            self._add_command([_Value("cat")], self._redirect(node, context, []))
        elif kind in _WORDS:
            self._value(node, context)
        else:
            self.read(node.children(), context)

    def _read_subshell(self, node: "SgNode", context: _Context) -> tuple[ShellCommand, ...]:
        """Read a subshell and return its commands. A `cd` inside it has no effect outside."""
        folder = self._folder
        found = self.read(node.children(), context)
        self._folder = folder
        return found

    def _redirect(self, node: "SgNode", context: _Context, arguments: list["SgNode"]) -> _Context:
        """Return the context with a redirect applied. Words after its file go to `arguments`."""
        if node.kind() == "file_redirect":
            places = node.field_children("destination")
            arguments += places[1:]
            value = _joined(self._words(places[:1], context), " ")
            if not any(part.text() in ("<", "<>") for part in node.children()):
                is_file = not re.fullmatch(r"\d*|-|/dev/\w+", value.text)
                return context._replace(writes_file=context.writes_file or is_file)
        else:
            texts = [p for p in node.named_children() if p.kind() in ("heredoc_body", *_WORDS)]
            sources = _joined(self._words(texts, context), " ").sources
            value = _Value(" ".join(text.text() for text in texts), sources)
        return context._replace(
            inputs=(*context.inputs, value.text), sources=context.sources + value.sources
        )

    def _add_command(self, values: list[_Value], context: _Context) -> None:
        """Record the words as a command, past any assignments and launchers such as `env`.

        A `cd` is not recorded: it changes the folder of the commands that follow.
        """
        prefix = []
        for value in values:
            if not _LAUNCHER.fullmatch(value.text):
                break
            self._assign(value)
            prefix.append(value.text)
        words = tuple(value.text for value in values[len(prefix) :])
        if words[:1] == ("cd",) and len(words) > 1:
            self._folder = posixpath.join(self._folder, words[1])
        elif words:
            call = ShellCommand(
                words=words,
                folder=self._folder,
                is_output_read=context.judged,
                search_path=self._variables.get("PYTHONPATH", _Value("")).text,
                prefix=tuple(prefix),
                inputs=context.inputs,
                sources=context.sources + _joined(values, "").sources,
                writes_file=context.writes_file,
            )
            self.calls.append(call)

    def _assign(self, assignment: _Value) -> None:
        """Remember the variable that a word `NAME=value` sets."""
        name, _, text = assignment.text.partition("=")
        self._variables[name] = assignment._replace(text=text)

    def _words(self, nodes: Iterable["SgNode"], context: _Context) -> list[_Value]:
        """Expand the nodes. A variable outside quotes may stand for several words."""
        words = []
        for node in nodes:
            value = self._value(node, context)
            inner = node.children()[0] if node.kind() == "command_name" else node
            texts = value.text.split() if inner.kind() in _EXPANSIONS else [value.text]
            words += [value._replace(text=text) for text in texts]
        return words

    def _value(self, node: "SgNode", context: _Context) -> _Value:
        """Expand one shell word. A command substitution gives a placeholder, and is read too."""
        kind = node.kind()
        text = node.text()
        context = context._replace(depth=context.depth + 1)
        if _SCRIPT_FOLDER.fullmatch(text):
            return _Value(self._own_folder)
        if kind in _SUBSTITUTIONS:
            sources = self._read_subshell(node, _Context(judged=True, depth=context.depth))
            return _Value(UNKNOWN_TEXT, sources)
        if kind == "raw_string":
            return _Value(text[1:-1])
        if kind == "word":
            return _Value(re.sub(r"\\(.)", r"\1", text))
        if node.is_leaf() or context.depth > MAX_DEPTH:
            return _Value(text)
        if kind in _EXPANSIONS:
            return self._expand(node, context)
        if kind == "string":
            return self._string(node, context)
        return _joined([self._value(part, context) for part in node.children()], "")

    def _string(self, node: "SgNode", context: _Context) -> _Value:
        """Expand a string in double quotes. Its line ends are in none of the grammar's nodes."""
        rest = node.text()[1:].removesuffix('"')
        values = []
        for part in node.named_children():
            if part.kind() != "string_content":
                plain, _, rest = rest.partition(part.text().lstrip())
                values += [_unescaped(plain), self._value(part, context)]
        return _joined([*values, _unescaped(rest)], "")

    def _expand(self, node: "SgNode", context: _Context) -> _Value:
        """Return a variable's value or its default. An unknown one stays as it is written."""
        parts = node.named_children()
        known = self._variables.get(parts[0].text(), _Value("")) if parts else _Value("")
        operand = _joined([self._value(part, context) for part in parts[1:]], "")
        operators = {operator.text() for operator in node.field_children("operator")}
        if operators <= {"-", ":-", "=", ":="} and (known.text or operand.text):
            return known if known.text else operand
        return _Value(node.text().lstrip(), known.sources + operand.sources)


def _statements(nodes: list["SgNode"]) -> list[_Statement]:
    """Flatten lists and pipelines, since the grammar hangs a redirect on all that precedes it."""
    found: list[_Statement] = []
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        kind = node.kind()
        if kind in _CHAINS:
            pending += reversed(node.children())
        elif kind in _PIPES and found:
            found[-1].is_piped = True
        elif kind in _REDIRECTS and found:
            found[-1].redirects.append(node)
            if kind == "heredoc_redirect":  # It holds the rest of its line.
                rest = ("command", *_CHAINS, *_REDIRECTS)
                pending += [part for part in reversed(node.children()) if part.kind() in rest]
        elif node.is_named() and kind != "comment":
            parts = node.children() if kind == "command" else []
            found.append(_Statement(node, [part for part in parts if part.kind() in _REDIRECTS]))
    return found


def _operands(test: "SgNode") -> Iterator["SgNode"]:
    """Yield the operands of a `[ ... ]` or `[[ ... ]]` test, from left to right."""
    pending = [test]
    while pending:
        node = pending.pop()
        if node is test or node.kind().endswith("_expression"):
            pending += reversed(node.named_children())
        else:
            yield node


def _joined(values: list[_Value], separator: str) -> _Value:
    """Join values into one of limited length, which has the source commands of them all."""
    text = separator.join(value.text for value in values)
    sources = dict.fromkeys(source for value in values for source in value.sources)
    return _Value(text[:MAX_VALUE_CHARACTERS], tuple(sources))


def _unescaped(text: str) -> _Value:
    """Return text from inside double quotes with its backslash escapes resolved."""
    return _Value(re.sub(r'\\([$`"\\])|\\\n', r"\1", text))
