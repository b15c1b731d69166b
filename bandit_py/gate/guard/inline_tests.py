"""Tests that live inside source files. They cannot be put back, only compared."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from bandit_py.gate.commit_files import CommitFiles

# One ends before the next begins, or a line of them could be split in every way.
_ATTRIBUTE = r"(?:#!?\[(?:(?!\]\s*#!?\[).){0,2000}\]\s*+)"
_FUNCTION = re.compile(rf"({_ATTRIBUTE}{{0,50}})(?:pub(?:\(\w+\))?\s+)?(?:async\s+)?fn\s+(\w+)")
_LITERAL = r'"(?:\\.|[^"\\])*+"?|\'(?:\\.|[^\'\\])\''
_BRACES = re.compile(rf"{_LITERAL}|[{{}};]", re.DOTALL)
_COMMENT = re.compile(rf"({_LITERAL})|//[^\n]*", re.DOTALL)
_DOC_ASSERTION = re.compile(r"^[ \t]*//[/!][ \t#]*(assert\w*!.*)", re.MULTILINE)
_METHODS = re.compile(r"^[ \t]*(?:pub |unsafe )*(?:impl|trait)\b", re.MULTILINE)
_STAND_IN = re.compile(
    r"(?:macro_rules!\s*|\bas\s+)(?:assert|panic)(?:_eq|_ne)?\b|\bnot\(\s*test\s*\)|cfg!\(\s*test"
)
_TEST_MODULE = re.compile(rf"#\[cfg\(test\)\]\s*{_ATTRIBUTE}*(?:pub\s+)?mod\b")
_LAYOUT = re.compile(r"\s+|,(?=\s*[)\]}])")
_CONSTANT = re.compile(r"\b(?:const|static)\s+\w+\s*:[^=]*=[^;]*")


def edited_inline_tests(
    base: CommitFiles, candidate: CommitFiles, paths: list[str], doctests: bool
) -> list[str]:
    """The files whose tests were changed or removed. Moving one to another file is neither."""
    readers: dict[str, Callable[[str], Iterator[str]]] = {".rs": _rust_tests}
    if doctests:
        readers[".py"] = _doctests
    edited = []
    for suffix, read in readers.items():
        files = [path for path in paths if path.endswith(suffix)]
        kept = Counter(test for path in files for test in read(candidate.text(path) or ""))
        for path in files:
            old, new = base.text(path) or "", candidate.text(path) or ""
            had = Counter(read(old))
            if had - kept or (suffix == ".rs" and _stand_ins(new) - _stand_ins(old)):
                edited.append(path)
            kept -= had
    return edited


def _rust_tests(source: str) -> Iterator[str]:
    yield from (_LAYOUT.sub("", line) for line in _DOC_ASSERTION.findall(source))
    source = _COMMENT.sub(r"\1", source)
    module = _TEST_MODULE.search(source)
    start = module.start() if module else -1
    end = _block_end(source, start) if start >= 0 else start
    for function in _FUNCTION.finditer(source):
        is_test = "test]" in function[1] or "test(" in function[1]
        if is_test or start < function.start() < end:
            body = source[function.start() : _block_end(source, function.end())]
            yield _LAYOUT.sub("", body)
    for constant in _CONSTANT.findall(source[start:end]):
        yield _LAYOUT.sub("", constant)
    # What switches a module of tests on: `#[cfg(test)] mod tests`, with any other attributes.
    for switch in re.finditer(rf"({_ATTRIBUTE}{{1,50}})(?:pub\s+)?mod\s+\w+", source):
        if "test" in switch[1]:
            yield re.sub(r"\s+", "", switch[1])


def _stand_ins(source: str) -> set[str]:
    """What would take the real thing's place in tests: an `assert!`, or a function's twin."""
    source = _COMMENT.sub(r"\1", source)
    product, _, tests = source.partition("#[cfg(test)]")
    return (_free_functions(product) & _free_functions(tests)) | set(_STAND_IN.findall(source))


def _free_functions(source: str) -> set[str]:
    """A method hides nothing, and a mock's are bound to have the product's names."""
    names, start = set[str](), 0
    while start < len(source):
        block = _METHODS.search(source, start)
        end = block.start() if block else len(source)
        names |= {f[2] for f in _FUNCTION.finditer(source, start, end) if "test" not in f[1]}
        start = _block_end(source, end)
    return names


def _block_end(source: str, start: int) -> int:
    depth = 0
    for token in _BRACES.finditer(source, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0 and token[0] in "};":
            return token.end()
    return len(source)


def _doctests(source: str) -> Iterator[str]:
    import doctest

    with suppress(ValueError):
        for example in doctest.DocTestParser().get_examples(re.sub("\"{3}|'{3}", "\n", source)):
            yield f"{example.source}{example.want}"
