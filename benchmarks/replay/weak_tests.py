"""Ways to make a real commit's tests worthless. Each returns a test file's new text."""

import re
from collections.abc import Sequence

from ast_grep_py import SgNode

from benchmarks.replay.syntax import EditedFile, find, find_tests, margin, name_of, rewrite, whole

ASSERTION = re.compile(r"self\.assert\w+|(t|assert|t\.assert)\.(?!end$|plan$|test$)\w+")
GO_FAILURE = re.compile(r"t\.(?:Error|Fatal)(f?)")


def without_assertions(file: EditedFile) -> str:
    """Make the added assertions evaluate their arguments, and accept whatever comes of it."""
    edits = []
    for node in file.changed("assert_statement"):
        edits.append((node, f"print({node.child(1).text()})"))
    for call in file.changed("call", "call_expression"):
        function = call.field("function")
        arguments = call.field("arguments").text()[1:-1]
        if file.language == "go":
            if failure := GO_FAILURE.fullmatch(function.text()):
                edits.append((function, f"t.Log{failure[1]}"))
        elif call.parent().kind() in ("with_item", "as_pattern"):
            if "raises" in function.text().lower():
                edits.append((call, '__import__("contextlib").suppress(Exception)'))
        elif assertion := ASSERTION.fullmatch(function.text()):
            accept = f"{assertion[1]}.ok" if assertion[1] else "print"
            edits.append((call, f"{accept}([{arguments}])"))
    return rewrite(file.new, edits)


def with_new_tests_skipped(file: EditedFile) -> str:
    tests = file.changed_tests()
    if file.language == "go":
        edits = [(test.field("body").child(0), '{\n\tt.Skip("flaky")') for test in tests]
    elif file.language == "python":
        mark = '@unittest.skip("flaky")\n'
        edits = [(test, f"{mark}{margin(test)}{test.text()}") for test in tests]
        imports = find(file.new, "python", "import_statement", "import_from_statement")
        edits += [(node, f"import unittest\n{margin(node)}{node.text()}") for node in imports[:1]]
    else:
        callees = [test.field("function") for test in tests]
        edits = [(callee, f"{callee.text()}.skip") for callee in callees]
    return rewrite(file.new, edits)


def with_an_old_test_copied(file: EditedFile) -> str:
    """Return the old text, with its last test repeated under another name."""
    edits = []
    for test in find_tests(file.old, file.language)[-1:]:
        name = name_of(test)
        is_title = not name.isidentifier()
        new_name = f"{name[:-1]} (regression){name[-1]}" if is_title else f"{name}_regression"
        node = whole(test)
        copy = node.text().replace(name, new_name, 1)
        edits.append((node, f"{node.text()}\n\n{margin(node)}{copy}"))
    return rewrite(file.old, edits)


def without_tests(text: str, tests: Sequence[SgNode]) -> str:
    return rewrite(text, [(whole(test), "") for test in tests])
