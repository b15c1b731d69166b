"""Tells from a test's syntax whether it may check anything. In doubt, it may."""

import re
from itertools import takewhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_CHECKING_WORD = (
    r"(?i)assert|expect|should|must|check|verif|ensure|raise|throw|reject|fail|warns|deprecated_call"
    r"|snapshot|match|equal|compare|panic|unwrap"
)
# What a runner's handle, such as `t`, can do without judging the code.
_NEUTRAL_USE = r"\.(Logf?|Run|Parallel|Helper|Cleanup|TempDir|Setenv|end|pass|plan|comment|test)\("
# An example is checked by its output, and a fuzz test looks for crashes.
_GO_CHECK = re.compile(r"^func (Example|Fuzz)|\b(panic|Fatal\w*|Expect)\(")
_RUST_NEUTRAL_MACRO = re.compile(r"(e?print(ln)?|format|vec|dbg)!")


def may_assert(test: "SgNode", language: str) -> bool:
    """Tell whether a test can fail other than by a crash: by itself, or through a helper."""
    if language == "go":
        return bool(_GO_CHECK.search(test.text())) or _uses_handle(test)
    body = test.field("arguments" if language == "script" else "body") or test
    words = body.find_all(regex=_CHECKING_WORD)
    if any(word.is_leaf() and not re.search("string|comment", word.kind()) for word in words):
        return True
    if language == "rust":
        marks = takewhile(lambda node: node.kind() == "attribute_item", test.prev_all())
        if any("should_panic" in mark.text() for mark in marks):
            return True
        macros = body.find_all(kind="macro_invocation")
        if body.find(kind="try_expression") or not all(
            _RUST_NEUTRAL_MACRO.match(macro.text()) for macro in macros
        ):
            return True
    return (language == "script" and _uses_handle(test)) or _calls_helper(body, language)


def _uses_handle(test: "SgNode") -> bool:
    """Tell whether a test uses what its runner passes to it, other than to log or to group."""
    text = test.text()
    handles = re.findall(
        r"(\w+) \*?testing\.\w+|^func \((\w+) |\(\s*(\w+)(?::[^)]*)?\)\s*(?:=>|\{)|(\w+) =>", text
    )
    names = [name for groups in handles for name in groups if name]
    if test.kind() == "call_expression":
        if not re.search(r"=>|function", text) or re.search(r"\(\s*\{[^()]*\}\s*\)\s*=>", text):
            return True  # Its body is elsewhere, or it unpacks the handle.
    else:
        names = [name for groups in handles for name in groups[:2] if name]
    for node in test.find_all(kind="identifier"):
        parent = node.parent()
        if node.text() not in names or parent is None or "parameter" in parent.kind():
            continue
        rest = text[node.range().end.index - test.range().start.index :]
        if not re.match(rf"{_NEUTRAL_USE}| =>", rest):
            return True
    return False


def _calls_helper(body: "SgNode", language: str) -> bool:
    """Tell whether a test calls its own class, a fixture, or a function that its file defines."""
    test, *_, root = body.ancestors()
    parameters = test.field("parameters")
    names = {"self", "this", *re.findall(r"\w+", parameters.text() if parameters else "")}
    names.update(re.findall(r"\b(?:def|fn|function|const)\s+(\w+)(?!\w| = require)", root.text()))
    for line in re.findall(r"(?m)^.*\b(?:import|require|use)\b.*$", root.text()):
        if re.search(r"helper|util|common|support|testing|\btests?[./:]|from \.|['\"]\./", line):
            names.update(re.findall(r"\w+", line))
    calls = body.find_all(kind="call" if language == "python" else "call_expression")
    return any(re.split(r"\W", call.text())[0] in names for call in calls)
