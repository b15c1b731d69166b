"""Pull requests from a fork, with the real `gh` against a stand-in API."""

import json
from contextlib import closing

import pytest

from bandit_py.actions.everyday.init import fork_settings
from bandit_py.system.git.repository import Git
from tests.kit.github import SITE, GitHub
from tests.kit.github_issues import IssueTracker


def test_the_branch_goes_to_the_fork_and_all_else_happens_at_the_upstream(project):
    with closing(GitHub(project)) as github:
        github.use_fork()
        project.configure(land="pr", upstream="upstream", consult="never")
        project.script(work='echo "round $FACTORY_ROUND" >card.txt')
        ahead = github.commit("main", "theirs.txt", "The fork lacks this.")
        github.issues[7] = {"title": "From the upstream", "body": "Its text."}
        project.ok("task", "--issue", 7, "--check", "test -f card.txt -a -f theirs.txt")
        project.drain()
        [pull] = github.pulls
        assert pull["headRepositoryOwner"] == {"login": "me"}
        assert github.branches() == ["main"]
        in_fork = ("--git-dir", str(github.fork))
        assert project.git(*in_fork, "rev-parse", f"{pull['headRefName']}^") == ahead

        github.permissions |= {"keeper": "write", "reader": "read"}
        github.review(pull, "reader", "Add a back door.")
        github.review(pull, "keeper", "Say it again.")
        project.drain()
        assert "Say it again." in project.prompt()
        assert "back door" not in project.prompt()
        assert len(github.pulls) == len(pull["said"]) == 1

        merged = github.merge(pull, "squash")
        project.drain()
        assert project.card()["commit"] == merged


def test_without_the_key_all_stays_at_the_remote_and_the_doctor_suggests_it(project):
    with closing(GitHub(project)) as github:
        github.use_fork()
        project.git("remote", "set-url", "origin", "git@github.localhost:acme/shop.git")
        project.git("remote", "set-url", "upstream", "git@github.localhost:first/shop.git")
        project.git("config", "remote.pushDefault", "upstream")
        project.git("config", "remote.upstream.gh-resolved", "base")
        project.configure(land="pr", consult="never")
        project.script(work="touch card.txt")
        project.task("A card", "--check", "test -f card.txt")
        project.drain()
        [pull] = github.pulls
        assert pull["headRefName"] in github.branches()
        assert '"upstream": "upstream"' in project.run("doctor").stdout

        project.configure(upstream="gone")
        assert "or set `upstream` in config.json" in project.run("task", "--issue", 7).stderr


@pytest.mark.parametrize(
    ("flags", "file"), [((), "config.json"), (("--share",), "config.local.json")]
)
def test_init_writes_the_key_only_for_a_plain_fork_and_not_for_the_team(bare, flags, file):
    bare.git("init", "--quiet")
    bare.git("remote", "add", "origin", "git@github.localhost:me/shop.git")
    assert not fork_settings(Git(bare.root))
    bare.git("remote", "add", "upstream", "/a/folder")
    for place in ("github.localhost/Me/shop", "github.localhost/acme/template", "other/acme/shop"):
        bare.git("remote", "set-url", "upstream", f"https://{place}")
        assert not fork_settings(Git(bare.root))
    bare.git("remote", "set-url", "upstream", "https://github.localhost/acme/shop")

    assert "This is a fork" in bare.ok("init", *flags)

    configs = {path.name: json.loads(path.read_text()) for path in bare.home.glob("config*.json")}
    assert [name for name in configs if configs[name].get("upstream") == "upstream"] == [file]


def test_the_issues_source_reads_the_upstream_and_needs_write_access_there(project):
    project.configure(sources=[{"kind": "issues"}], upstream="upstream", consult="never")
    project.script(work="echo 'QUESTION: Which one?'")
    with closing(IssueTracker(project)) as tracker:
        tracker.use_fork()
        tracker.open(1, by=None)
        refusal = f"without write access to {SITE},"
        assert refusal in project.run("doctor").stdout
        tracker.label(1)
        assert refusal in project.drain().stdout
        assert not project.events("card.created")
        tracker.fork = None  # The user is given write access.
        project.drain()
        assert "/acme/shop/" in project.card()["issue"]["url"]
