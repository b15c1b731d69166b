"""Answers that spare a run of git are the ones that git would give."""

import pytest

from bandit_py.system.git import remembered
from bandit_py.system.git.repository import Git


class CountingGit(Git):
    runs = 0

    def attempt(self, *args, **options):
        self.runs += args[0] in ("config", "for-each-ref")
        return super().attempt(*args, **options)


def test_tags_are_asked_for_again_only_after_a_change(repo):
    project = repo.project
    git = CountingGit(repo.root)
    first = project.git("rev-parse", "HEAD")
    second = project.commit({"b": "b\n"})
    assert remembered.merged_tags(git, second) == {}
    assert git.runs == 0
    project.git("tag", "v/1", first)
    for _ in range(2):
        assert remembered.merged_tags(git, second) == {"refs/tags/v/1": first}
    assert git.runs == 1
    project.git("replace", "--graft", second)
    assert remembered.merged_tags(git, second) == {}
    project.git("tag", "--force", "v/1", second)
    project.git("pack-refs", "--all")
    assert remembered.merged_tags(git, second) == {"refs/tags/v/1": second}
    project.git("tag", "--delete", "v/1")
    assert remembered.merged_tags(git, second) == {}


@pytest.mark.parametrize(
    "name", ["project/.git/config", "home/.gitconfig", "home/.config/git/config"]
)
def test_settings_follow_each_config_file_and_its_includes(repo, name):
    project = repo.project
    git = CountingGit(repo.root)
    file = project.folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(2):
        assert remembered.settings(git, "core.eol") == {}
    assert git.runs == 1
    project.git("config", "--file", str(file), "core.eol", "crlf")
    assert remembered.settings(git, "core.eol") == {"core.eol": "crlf"}
    included = project.folder / "included"
    project.git("config", "--file", str(file), "include.path", str(included))
    assert remembered.settings(git, "core.whitespace") == {}
    included.write_text("[core]\nwhitespace = cr-at-eol\n")
    assert remembered.settings(git, "core.whitespace") == {"core.whitespace": "cr-at-eol"}


@pytest.mark.parametrize("other", ["factory", "factory/1", "factory/1/more"])
def test_a_branch_in_the_way_is_never_ruled_out(repo, other):
    git = Git(repo.root)
    assert not git.may_block_branch("factory/1")
    repo.project.git("branch", other)
    assert git.may_block_branch("factory/1")
    repo.project.git("pack-refs", "--all")
    assert git.may_block_branch("factory/1")
