"""Two versions of a change are the same only where they make the same edits."""

import pytest

from bandit_py.core.events.results import Work
from bandit_py.system.git import commits
from bandit_py.system.git.change_versions import diff_of_files, new_files
from bandit_py.system.git.repository import Git

OLD = "a\nb\nc\nd\ne\n"
MINE = "mine\n" + OLD
THEIRS = "theirs\n" + OLD
ABSENT = None
# The file before and after the earlier version, then before and after the later one.
SAME = {
    "nothing moved": (OLD, MINE, OLD, MINE),
    "the context moved": (OLD, MINE, OLD + "f\n", MINE + "f\n"),
    "a conflict keeps both, mine first": (OLD, MINE, THEIRS, "mine\n" + THEIRS),
    "a conflict keeps both, mine last": (OLD, MINE, THEIRS, "theirs\n" + MINE),
    "the same binary": ("\0a", "\0b", "\0a", "\0b"),
}
NEW = {
    "a resolution adds a line": (OLD, MINE, THEIRS, "mine\nmore\n" + THEIRS),
    "a resolution drops their line": (OLD, MINE, THEIRS, MINE),
    "a resolution drops my line": (OLD, MINE, THEIRS, THEIRS),
    "a resolution indents my line": (OLD, MINE, THEIRS, " mine\n" + THEIRS),
    "a resolution changes the mode": (OLD, MINE, THEIRS, ("mine\n" + THEIRS, True)),
    "my lines are reordered": (OLD, "1\n2\n" + OLD, THEIRS, "2\n1\n" + THEIRS),
    "my line goes elsewhere": (OLD, MINE, OLD, OLD + "mine\n"),
    "a resolution moves my line away": (OLD, MINE, THEIRS, THEIRS + "mine\n"),
    "only the mode differs": (OLD, MINE, OLD, (MINE, True)),
    "a binary replaces another's": ("\0a", "\0b", "\0c", "\0b"),
    "a deletion takes their line along": (OLD, ABSENT, THEIRS, ABSENT),
    "the file was untouched before": (OLD, OLD, OLD, MINE),
}


def with_files(git, commit, files):
    entries = {}
    for path, content in files.items():
        text, is_program = content if isinstance(content, tuple) else (content, False)
        if text is ABSENT:
            entries[path] = commits.TreeEntry(commits.ABSENT_MODE, "0" * 40)
        else:
            entries[path] = commits.store_file(git, path, text.encode(), is_program)
    return commits.overlay(git, commit, entries)


@pytest.fixture
def git(tmp_path):
    git = Git(tmp_path)
    git.run("init", "--quiet")
    return git


def version(git, before, after):
    base = with_files(git, commits.empty_commit(git), before)
    return Work(base=base, head=with_files(git, base, after))


@pytest.mark.parametrize("name", SAME | NEW)
def test_what_is_new(git, name):
    first, second, third, fourth = ({"log": text} for text in (SAME | NEW)[name])
    earlier = version(git, first, second | {"code": "x\n"})
    later = version(git, third, fourth | {"code": "x\n"})
    assert new_files(git, earlier, later) == (() if name in SAME else ("log",))


def test_a_rename_is_the_same_only_to_the_same_name(git):
    earlier = version(git, {"a": OLD}, {"a": ABSENT, "b": OLD})
    assert new_files(git, earlier, version(git, {"a": THEIRS}, {"a": ABSENT, "b": THEIRS})) == ()
    assert new_files(git, earlier, version(git, {"a": OLD}, {"a": ABSENT, "c": OLD})) == ("b", "c")


def test_a_version_that_git_has_lost_compares_with_nothing(git):
    later = version(git, {"a": OLD}, {"a": MINE})
    assert new_files(git, later.with_head("1" * 40), later) is None


def test_a_path_is_no_pattern(git):
    work = version(git, {"a": OLD}, {"a": MINE, "*": "star\n"})
    patch = diff_of_files(git, work.base, work.head, ["*"])
    assert b"+star" in patch
    assert b"+mine" not in patch
