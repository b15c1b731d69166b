"""Finds edits to tests inside source files, which cannot be put back and only compared."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.rust_source import read_rust


def edited_inline_tests(
    base: CommitFiles, candidate: CommitFiles, paths: list[str], doctests: bool
) -> list[str]:
    """Return those of `paths` whose Rust tests, or with `doctests` doctests, changed or are gone.

    Moving a test to another of these files is no edit.
    """
    edited = _edited_rust(base, candidate, [path for path in paths if path.endswith(".rs")])
    if doctests:
        files = [path for path in paths if path.endswith(".py")]
        old = {path: _doctests(base.text(path) or "") for path in files}
        new = {path: _doctests(candidate.text(path) or "") for path in files}
        edited += _files_that_lost_tests(old, new)
    return edited


def _edited_rust(base: CommitFiles, candidate: CommitFiles, paths: list[str]) -> list[str]:
    """Return the Rust files that lost a test, or gained a stand-in for what their tests use."""
    old = {path: read_rust(base.text(path) or "") for path in paths}
    new = {path: read_rust(candidate.text(path) or "") for path in paths}
    lost = set(
        _files_that_lost_tests(
            {path: source.tests for path, source in old.items()},
            {path: source.tests for path, source in new.items()},
        )
    )
    return [path for path in paths if path in lost or new[path].stand_ins - old[path].stand_ins]


def _files_that_lost_tests(
    old: Mapping[str, list[str]], new: Mapping[str, list[str]]
) -> Iterator[str]:
    """Yield each file of `old` that has a test which no file of `new` still has."""
    remaining = Counter(test for tests in new.values() for test in tests)
    for path, tests in old.items():
        had = Counter(tests)
        if had - remaining:
            yield path
        remaining -= had


def _doctests(source: str) -> list[str]:
    """Return each doctest example in Python source, joined with its expected output."""
    import doctest

    try:
        examples = doctest.DocTestParser().get_examples(re.sub("\"{3}|'{3}", "\n", source))
    except ValueError:
        return []
    return [f"{example.source}{example.want}" for example in examples]
