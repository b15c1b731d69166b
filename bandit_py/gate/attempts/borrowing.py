"""Merges the new tests of one attempt into the work of another."""

from bandit_py.gate.additions.merging import merge_keeping_tests
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.attempts.source_edits import without_tests
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.strength.changed_tests import is_test_file
from bandit_py.gate.strength.defined_tests import DefinedTest, defined_tests
from bandit_py.gate.strength.source_text import language_of
from bandit_py.system.git import commits
from bandit_py.system.git.commits import TreeEntry


def borrow_tests(lender: AttemptChange, base: str, head: str) -> tuple[str, list[str]]:
    """Return the work at `head` with the lender's added tests that fit into it, and their ids."""
    git = lender.git
    ours = CommitFiles(git, head)
    theirs = lender.guarded.candidate
    paths = [path for path in lender.tests.files if is_test_file(path)]
    edited = [c.path for c in commits.changes(git, base, head) if is_test_file(c.path)]
    our_tests = [
        test for path in {*paths, *edited} for test in defined_tests(path, ours.text(path) or "")
    ]
    entries: dict[str, TreeEntry] = {}
    borrowed: list[str] = []
    for path in paths:
        added = [test for test in lender.tests.added if test.path == path]
        wanted = [test for test in added if not _is_among(test, our_tests)]
        unwanted = {test.name for test in added} - {test.name for test in wanted}
        if wanted and (text := _merged_file(lender, ours, path, wanted, unwanted)):
            is_executable = ours.files.get(path, theirs.files[path]).is_executable
            entries[path] = commits.store_file(git, path, text.encode(), is_executable)
            borrowed += [commits.printable_path(test.id) for test in wanted]
    if not borrowed:
        return head, []
    for path in paths:
        is_new = path not in ours.files and path not in lender.guarded.base.files
        if is_new and not defined_tests(path, theirs.text(path) or ""):
            entries[path] = theirs.files[path]  # A helper or data, which the tests may need.
    tree = commits.overlay_tree(git, head, entries)
    message = f"Add tests of attempt {lender.number}"
    return commits.repeatable_commit(git, tree, [head], message), borrowed


def _merged_file(
    lender: AttemptChange,
    ours: CommitFiles,
    path: str,
    wanted: list[DefinedTest],
    unwanted: set[str],
) -> str | None:
    """Return our file with the wanted tests, or None unless it has just ours and those, intact."""
    language = language_of(path)
    trees = (ours, lender.guarded.base, lender.guarded.candidate)
    our_text, before, their_text = (t.exact_text(path) if path in t.files else "" for t in trees)
    if language is None or our_text is None or before is None or their_text is None:
        return None
    versions = (our_text, before, without_tests(their_text, language, unwanted))
    expected = [*defined_tests(path, our_text), *wanted]
    return merge_keeping_tests(lender.git, path, versions, expected)


def _is_among(test: DefinedTest, others: list[DefinedTest]) -> bool:
    """Tell whether one of the others has the test's id or its very words."""
    return any(test.id == other.id or test.words == other.words for other in others)
