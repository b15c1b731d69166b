"""Pull requests from a fork, with the real `gh` against a stand-in API."""

from contextlib import closing

from bandit_py.system.git.remote import Remote
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from tests.kit.github import GitHub
from tests.kit.github_issues import IssueTracker


def test_the_branch_goes_to_the_fork_and_all_else_happens_at_the_upstream(project):
    with closing(GitHub(project)) as github:
        github.use_fork()
        project.configure(land="pr", consult="never")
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


def test_the_remotes_are_chosen_as_git_and_gh_choose_them(bare):
    def chosen(name="origin"):
        remote = Remote(Git(bare.root), name, new_cancel_token())
        return remote.upstream().name, remote.for_pushing().name, remote.fork_owner()

    bare.git("init", "--quiet")
    bare.git("remote", "add", "origin", "https://github.localhost/acme/shop")
    assert chosen() == ("origin", "origin", None)
    bare.git("remote", "add", "mine", "git@github.localhost:me/shop.git")
    assert chosen() == ("origin", "origin", None)
    assert chosen("mine") == ("mine", "mine", None)
    bare.git("config", "remote.pushDefault", "mine")
    assert chosen() == ("origin", "mine", "me")
    bare.git("remote", "add", "upstream", "https://github.localhost/first/shop")
    assert chosen() == ("upstream", "mine", "me")
    bare.git("config", "remote.mine.gh-resolved", "base")
    assert chosen() == ("mine", "mine", None)
    bare.git("config", "remote.mine.gh-resolved", "Acme/shop")
    assert chosen() == ("origin", "mine", "me")


def test_the_issues_source_reads_the_upstream_and_needs_write_access_there(project):
    project.configure(sources=[{"kind": "issues"}], consult="never")
    project.script(work="echo 'QUESTION: Which one?'")
    with closing(IssueTracker(project)) as tracker:
        tracker.use_fork()
        tracker.open(1)
        assert "Must have push access" in project.drain().stdout
        assert not project.events("card.created")
        tracker.fork = None  # The user is given write access.
        project.drain()
        assert "/acme/shop/" in project.card()["issue"]["url"]
