"""Merges two versions of a test file by keeping the lines of both, if that harms no test."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from bandit_py.gate.additions.file_edits import defined_names
from bandit_py.gate.additions.import_lines import with_joined_imports
from bandit_py.gate.additions.imports import imported_names, text_of
from bandit_py.gate.additions.nodes import descendants
from bandit_py.gate.strength.defined_tests import DefinedTest, defined_tests
from bandit_py.gate.strength.source_text import MAX_PARSED_CHARACTERS, language_of, parse
from bandit_py.system.git.file_merge import merge_file
from bandit_py.system.git.repository import Git

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def merge_additions(git: Git, path: str, base: str, landed: str, added: str) -> str | None:
    """Return a test file with what both sides added to `base`, or None if that takes judgement.

    `landed` is the version that was there first, so its lines go first.
    """
    language = language_of(path)
    if language is None or max(len(landed), len(added)) > MAX_PARSED_CHARACTERS:
        return None
    tests = _tests_of_both(*(defined_tests(path, text) for text in (base, landed, added)))
    base, landed, added = with_joined_imports(base, landed, added)
    if not (tests and _only_adds(base, landed) and _only_adds(base, added)):
        return None
    merged = merge_keeping_tests(git, path, (landed, base, added), tests)
    if merged is None:
        return None
    roots = [parse(text, language) for text in (base, landed, added, merged)]
    try:
        is_sound = _keeps_places(roots, language) and not _repeats_a_name(roots, language)
    except SyntaxError:
        return None
    return merged if is_sound else None


def merge_keeping_tests(
    git: Git, path: str, versions: Sequence[str], tests: Iterable[DefinedTest]
) -> str | None:
    """Merge our, the base's and their version, in that order, and keep both sides of a conflict.

    Return None unless the result parses and defines just these tests, unchanged.
    """
    language = language_of(path)
    union = merge_file(git, [text.encode() for text in versions], "--union")
    if language is None or union is None:
        return None
    merged = union.decode()
    if parse(merged, language).find(kind="ERROR"):
        return None
    found = defined_tests(path, merged)
    return merged if Counter(map(_content, found)) == Counter(map(_content, tests)) else None


def _only_adds(before: str, after: str) -> bool:
    """Tell whether `after` has all the lines of `before`, in their order."""
    remaining = iter(after.splitlines())
    return all(line in remaining for line in before.splitlines())


def _tests_of_both(
    base: list[DefinedTest], landed: list[DefinedTest], added: list[DefinedTest]
) -> list[DefinedTest]:
    """Return the tests of both sides, or none if a side changed an old one or names clash."""
    old = set(map(_content, base))
    if not all(old.issubset(map(_content, side)) for side in (landed, added)):
        return []
    new = [test for test in added if _content(test) not in old]
    return [] if {test.id for test in new} & {test.id for test in landed} else landed + new


def _content(test: DefinedTest) -> object:
    """Return a test's id, its words and whether it is skipped."""
    return test.id, test.words, test.is_skipped


def _keeps_places(roots: Sequence["SgNode"], language: str) -> bool:
    """Tell whether the merge has just the code of both sides, each part where its side put it.

    Lines that one side adds to the end of a helper could otherwise end up in the other's new one.
    """
    base, landed, added, merged = (_placed_tokens(root, language) for root in roots)
    return merged + base == landed + added


def _placed_tokens(root: "SgNode", language: str) -> Counter[object]:
    """Count the tokens outside imports, each with the kinds and names of the nodes around it."""
    tokens: Counter[object] = Counter()
    pending: list[tuple[SgNode, tuple[str, ...]]] = [(root, ())]
    while pending:
        node, place = pending.pop()
        if "comment" in node.kind() or imported_names(node, language):
            continue
        if children := node.children():
            inside = (*place, node.kind(), text_of(node, "name"))
            pending += [(child, inside) for child in children]
        elif place:
            tokens[place, node.kind(), node.text()] += 1
    return tokens


def _repeats_a_name(roots: Sequence["SgNode"], language: str) -> bool:
    """Tell whether the merge defines a name twice in one block where neither side did."""
    _, landed, added, merged = (_repeated_names(root, language) for root in roots)
    return not merged <= landed | added


def _repeated_names(root: "SgNode", language: str) -> Counter[str]:
    """Count each further definition of a name, or of a key, in the same block or table."""
    repeated: Counter[str] = Counter()
    for node in descendants(root):
        names = [name for child in node.named_children() for name in _names(child, language)]
        repeated += Counter(names) - Counter(set(names))
    return repeated


def _names(node: "SgNode", language: str) -> Iterable[str]:
    """Return the names that a statement defines or imports, or the key of a table's entry."""
    node = node.field("declaration") or node  # It may be exported.
    if node.kind() == "pair":
        return [text_of(node, "key").strip("'\"")]
    return imported_names(node, language) or defined_names(node)
