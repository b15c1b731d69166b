"""Lines that both sides added at one place in a changelog are kept, and the rest is a conflict."""

import pytest

from bandit_py.system.git import commits
from bandit_py.system.git.changelogs import is_changelog, merge_changelog
from bandit_py.system.git.repository import Git

LIST = "# Changes\n\n## Unreleased\n\n{}- old\n- older\n"
TOP = "# Changes\n\n{}## 1.0\n\n- old\n- older\n"
RST = "{}Version 1.0\n-----------\n\n-   old\n"
RST_NEW = "Version 1.1\n-----------\n\nUnreleased\n\n"
# The file with a gap, what landed in the gap, what the card put there, and the result.
ADDITIONS = {
    "one line each": (LIST, "- a\n", "- b\n", "- a\n- b\n"),
    "at the end": ("- old\n{}", "- a\n", "- b\n", "- a\n- b\n"),
    "a new file": ("{}", "# News\n\n- a\n", "# News\n\n- b\n", "# News\n\n- a\n- b\n"),
    "entries that end alike": (LIST, "- a\n  Al\n", "- b\n  Al\n", "- a\n  Al\n- b\n  Al\n"),
    "entries that start alike": (LIST, "- x\n  a\n", "- x\n  b\n", "- x\n  a\n- x\n  b\n"),
    "a shared entry": (LIST, "- x\n- a\n", "- x\n- b\n", "- x\n- a\n- b\n"),
    "an entry that has landed": (LIST, "- a\n- b\n- c\n", "- b\n", "- a\n- b\n- c\n"),
    "more of the entry above": ("- old\n{}", "- a\n", "  more\n", "  more\n- a\n"),
    "a spaced list": ("{}- old\n\n- older\n", "- a\n\n", "- b\n\n", "- a\n\n- b\n\n"),
    "the same heading": (TOP, "## New\n\n- a\n\n", "## New\n\n- b\n\n", "## New\n\n- a\n- b\n\n"),
    "the same underlined heading": (
        RST,
        f"{RST_NEW}-   a\n\n",
        f"{RST_NEW}-   b\n\n",
        f"{RST_NEW}-   a\n-   b\n\n",
    ),
    "headings in another order": (
        TOP,
        "### Added\n- a\n\n### Fixed\n- f\n\n",
        "### Fixed\n- g\n\n### Added\n- b\n\n",
        "### Added\n- a\n- b\n\n### Fixed\n- f\n- g\n\n",
    ),
    "a release that landed": (LIST, "## 1.1\n\n", "- b\n", "- b\n\n## 1.1\n\n"),
    "a release by the card": (LIST, "- a\n", "## 1.1\n\n", "- a\n\n## 1.1\n\n"),
    "two releases": (TOP, "## 1.10\n\n", "## 1.9\n\n", "## 1.10\n\n## 1.9\n\n"),
    "a heading that a release has too": (
        TOP,
        "## 1.1\n\n### Fixed\n- a\n\n",
        "## Unreleased\n\n### Fixed\n- b\n\n",
        "## Unreleased\n\n### Fixed\n- b\n\n## 1.1\n\n### Fixed\n- a\n\n",
    ),
    "a comment in code": (
        LIST,
        "```\n# 1.1\na\n```\n",
        "```\n# 1.1\nb\n```\n",
        "```\n# 1.1\na\n```\n```\n# 1.1\nb\n```\n",
    ),
}
SAVED_AS = {
    "LF": str.encode,
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.removesuffix("\n").encode(),
}


@pytest.mark.parametrize("kind", ADDITIONS)
def test_both_sides_lines_are_kept_however_the_file_is_saved(tmp_path, kind):
    text, *additions = ADDITIONS[kind]
    for save in SAVED_AS.values():
        *versions, expected = (save(text.format(lines)) for lines in ("", *additions))
        assert merge_changelog(Git(tmp_path), *versions) == expected


@pytest.mark.parametrize(
    "versions",
    [
        (b"- old\n", b"- reworded\n", b"- old\n- b\n"),
        (b"- old\n- x\n", b"- old\n- x\n- a\n", b"- old\n"),
        (b"\0\n", b"\0\na\n", b"\0\nb\n"),
        (b"#!/bin/sh\n", b"#!/bin/sh\na\n", b"#!/bin/sh\nb\n"),
    ],
)
def test_a_changed_line_a_binary_file_and_a_script_stay_in_conflict(tmp_path, versions):
    assert merge_changelog(Git(tmp_path), *versions) is None


def test_a_changelog_is_known_by_its_name():
    assert all(map(is_changelog, ["NEWS", "a/b/Changes.rst", "history.TXT", "CHANGELOG.md"]))
    assert not any(map(is_changelog, ["history.py", "news/a.md", "my-news.md", "changes.json"]))


def test_a_merge_resolves_the_changelog_and_no_other_file(bare):
    bare.git("init", "--quiet")
    names = ("docs/NEWS", "notes.md")
    base = bare.commit(dict.fromkeys(names, "old\n"))
    landed = bare.commit(dict.fromkeys(names, "old\na\n"))
    bare.git("checkout", "--quiet", "--detach", base)
    card = bare.commit(dict.fromkeys(names, "old\nb\n"))
    tree, conflicts = commits.replay(Git(bare.root, bare.env), base, card, landed)
    assert conflicts == ("notes.md",)
    assert bare.git("show", f"{tree}:docs/NEWS").split() == ["old", "a", "b"]
