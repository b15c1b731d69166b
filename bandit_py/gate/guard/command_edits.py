"""Takes chosen tests out of a shell command, and leaves the rest of its text as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bandit_py.core.shell import shell_commands
from bandit_py.core.text import encodable

if TYPE_CHECKING:
    from ast_grep_py import SgNode

FILTER_OPTIONS = ("-k", "-t", "-run", "--filter")  # Each is followed by the name of a test.
# The grammar's kinds of node.
_CHAINS = ("list", "pipeline", "redirected_statement", "negated_command")
_COMMANDS = ("command", "test_command", "variable_assignment", "declaration_command")
_REDIRECTS = ("file_redirect", "herestring_redirect")
_LINKS = ("|", "|&", "!")  # The next command belongs to the same pipeline.
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


@dataclass(frozen=True, order=True)
class _Edit:
    """Text to put in place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str = ""


def without_tests(command: str, unwanted: set[str], kept: set[str]) -> str:
    """Return the command without the `unwanted` words, which name tests.

    A pipeline that names one of them and none of `kept` becomes `true`, since a runner that is
    given no test would run them all.
    """
    from ast_grep_py import SgRoot

    edits: list[_Edit] = []
    for pipeline in _pipelines(SgRoot(encodable(command), "bash").root()):
        start = pipeline[0].range().start.index
        end = pipeline[-1].range().end.index
        words = {word for call in shell_commands(command[start:end]) for word in call.words}
        if not words & unwanted:
            continue
        if words & kept:
            edits += _deletions(pipeline, unwanted)
        else:
            edits.append(_Edit(start, end, "true"))
    for edit in sorted(edits, reverse=True):
        command = command[: edit.start] + edit.text + command[edit.end :]
    return command


def _pipelines(root: "SgNode") -> Iterator[list["SgNode"]]:
    """Yield the nodes of each pipeline of simple commands, in whatever group or branch it lies."""
    blocks = [root]
    while blocks:
        pipeline: list[SgNode] = []
        for node in _flattened(blocks.pop().children()):
            kind = node.kind()
            is_simple = kind in _COMMANDS and not _holds_several_commands(node)
            follows_link = bool(pipeline) and pipeline[-1].kind() in _LINKS
            if pipeline and (kind in (*_REDIRECTS, "|", "|&") or (is_simple and follows_link)):
                pipeline.append(node)
                continue
            yield from _finished(pipeline)
            pipeline = []
            if is_simple or kind == "!":
                pipeline.append(node)
            elif not node.is_leaf():
                blocks.append(node)
        yield from _finished(pipeline)


def _finished(pipeline: list["SgNode"]) -> Iterator[list["SgNode"]]:
    """Yield the pipeline without a last `|` that leads into a group, unless nothing is left."""
    if pipeline and pipeline[-1].kind() in _LINKS:
        pipeline = pipeline[:-1]
    if pipeline:
        yield pipeline


def _flattened(nodes: list["SgNode"]) -> Iterator["SgNode"]:
    """Open up lists and pipelines, since the grammar hangs a redirect on all that precedes it."""
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if node.kind() in _CHAINS:
            pending += reversed(node.children())
        elif node.kind() != "comment":
            yield node


def _holds_several_commands(node: "SgNode") -> bool:
    """Tell whether a `$(…)` in the command runs a list, whose parts are judged one by one."""
    substitutions = node.find_all(any=[{"kind": kind} for kind in _SUBSTITUTIONS])
    return any(len(each.named_children()) > 1 or each.find(kind="list") for each in substitutions)


def _deletions(nodes: list["SgNode"], unwanted: set[str]) -> Iterator[_Edit]:
    """Yield an edit that deletes each unwanted word, with a filter option that stands before it."""
    pending = list(nodes)
    while pending:
        previous = None
        for part in pending.pop().named_children():
            if part.text().strip("\"'") in unwanted:
                first = part
                if previous and previous.text() in FILTER_OPTIONS:
                    first = previous
                yield _Edit(first.range().start.index, part.range().end.index)
            else:
                pending.append(part)
            previous = part
