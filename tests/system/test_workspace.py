"""No work is lost, whatever an agent does to its folder."""

import os
import shutil

import pytest

from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.workspace.workspace import Workspace
from tests.kit.disks import needs_raw_names

NEST = "git init -q {0}; echo 1 >{0}/f; git -C {0} add f; git -C {0} commit -qm f"
EDITS = {
    "file to folder": ("rm a; mkdir a; echo 1 >a/b", {"a": "D", "a/b": "A"}),
    "folder to file": ("rm -r d; echo 1 >d", {"d": "A", "d/x": "D"}),
    "folder to link": ("mv d e; ln -s e d", {"d": "A", "d/x": "D", "e/x": "A"}),
    "folder to link, edited": (
        "mv d e; ln -s e d; echo 2 >e/x",
        {"d": "A", "d/x": "D", "e/x": "A"},
    ),
    "file to link": ("rm a; ln -s /nowhere a", {"a": "T"}),
    "nested repositories": (
        f"{NEST.format('n')}; {NEST.format('n/m')}",
        {"n/f": "A", "n/m/f": "A"},
    ),
    "file to repository": (f"rm a; {NEST.format('a')}", {"a": "D", "a/f": "A"}),
    "odd names": ("touch -- -x ':(top)*' 'a\nb'", dict.fromkeys(["-x", ":(top)*", "a\nb"], "A")),
    "not UTF-8": pytest.param("touch $(printf '\\377')", {"\udcff": "A"}, marks=needs_raw_names),
    "unreadable": ("mkdir u; echo 1 >u/f; echo 2 >a; chmod 0 u/f u a", {"a": "M", "u/f": "A"}),
    "tracked and ignored": ("echo a >.gitignore; echo 2 >a", {".gitignore": "M", "a": "M"}),
    "pipes": ("rm a; mkfifo a p; echo 2 >d/x", {"a": "D", "d/x": "M"}),
    "no .git": ("rm -rf .git; echo 2 >a", {"a": "M"}),
    "own commits": ("echo 2 >a; git commit -qam own; chmod +x d/x", {"a": "M", "d/x": "M"}),
    "caches": ("mkdir __pycache__; touch __pycache__/m.pyc x.log; ln -s / node_modules", {}),
    "no folder": ('rm -rf "$PWD"', {}),
    "folder is a link": ('mv "$PWD" ../moved; ln -s ../../../../../../control ../tree', {}),
}


@pytest.mark.parametrize(("script", "expected"), EDITS.values(), ids=EDITS)
def test_edits_are_read_and_then_cleared(repo, script, expected):
    repo.prepare()
    repo.ok(script)

    assert repo.snapshot() == expected
    repo.prepare()
    assert repo.ok("git status --porcelain --ignored; cat a d/x") == "a\nx"
    assert (repo.project.control / "agent.sh").exists()


@pytest.mark.parametrize(
    "script",
    [
        "git checkout -qb own; git commit -q --allow-empty -m own; mkdir .git/hooks",
        "sed s/factory/someone/ .git/config >../c; cat ../c >.git/config",  # Of the same size.
        "ln .git/config ../hard-link; chmod 500 .git/refs; chmod 0 .git/HEAD",
        "mv .git/info ../info; ln -s ../../info .git/info; rm .git/HEAD; mkfifo .git/HEAD",
        "mv .git ../moved; ln -s ../moved .git",
    ],
)
def test_nothing_that_was_done_to_a_workspaces_own_git_lasts(repo, script):
    def look():
        paths = [repo.tree / ".git", *(repo.tree / ".git").rglob("*")]
        return {
            path: (path.lstat().st_mode, path.is_dir() or (path.stat().st_nlink, path.read_bytes()))
            for path in paths
            if path.name != "index"
        }

    repo.prepare()
    as_new = look()
    repo.ok(script)
    repo.prepare()
    assert look() == as_new


def test_line_ending_settings_lose_nothing(repo):
    repo.project.git("config", "core.autocrlf", "true")
    repo.project.git("config", "core.safecrlf", "true")
    repo.prepare()
    assert repo.snapshot() == {}

    repo.ok("echo new >b")
    assert repo.snapshot() == {"b": "A"}


@pytest.mark.parametrize("kind", ["shallow", "linked"])
def test_other_kinds_of_project(repo, tmp_path, kind):
    commit = repo.project.commit({"a": "second\n"})
    root = tmp_path / kind
    if kind == "shallow":
        repo.project.git("clone", "-q", "--depth=1", repo.root.as_uri(), root)
    else:
        repo.project.git("worktree", "add", "-q", "--detach", root)
    workspace = Workspace(Git(root), tmp_path / "work-1")

    workspace.check_out(commit)
    (workspace.path / "a").write_text("third\n")

    assert Git(workspace.path).run("log", "--format=%H").startswith(commit)
    assert Git(root).run("show", f"{workspace.read_tree()}:a") == "third"


@pytest.fixture
def with_submodule(repo, tmp_path):
    """`lib`, which holds `inner`. Their origins are gone."""
    git = repo.project.git
    local = ("-c", "protocol.file.allow=always")
    for name in ("inner", "lib"):
        git("init", "-q", tmp_path / name)
        (tmp_path / name / "f").write_text(f"{name}\n")
        if name == "lib":
            git("-C", tmp_path / name, *local, "submodule", "add", tmp_path / "inner")
        git("-C", tmp_path / name, "add", ".")
        git("-C", tmp_path / name, "commit", "-qm", name)
    git(*local, "submodule", "add", tmp_path / "lib")
    git(*local, "submodule", "update", "--init", "--recursive")
    repo.project.commit({})
    for name in ("inner", "lib"):
        shutil.rmtree(tmp_path / name)
    return repo


def test_submodules_come_from_the_projects_copies(with_submodule):
    repo = with_submodule
    repo.prepare(setup="git submodule update --init --recursive")
    assert repo.ok("cat lib/f lib/inner/f; git status --porcelain") == "lib\ninner"

    repo.ok("touch lib/built; echo 2 >a")
    assert repo.snapshot() == {"a": "M"}
    assert repo.left_out() == ["Not committed, since they are inside a submodule: lib/built."]

    repo.prepare("HEAD~")
    assert not (repo.tree / "lib").exists()


@pytest.mark.parametrize(
    "edit", ["echo 2 >f", "echo 2 >f; git commit -qam own", "echo 2 >inner/f", "rm -rf .git f"]
)
def test_an_edit_in_a_submodule_is_not_dropped_in_silence(with_submodule, edit):
    with_submodule.prepare()
    with_submodule.ok(f"cd lib; {edit}")

    with pytest.raises(GitError, match="submodule"):
        with_submodule.snapshot()
    with_submodule.prepare()
    assert with_submodule.ok("cat lib/f lib/inner/f") == "lib\ninner"


@pytest.mark.parametrize("is_required", [True, False])
def test_missing_lfs_is_one_clear_error(repo, tmp_path, monkeypatch, is_required):
    repo.project.commit({".gitattributes": "a filter=lfs -text\n"})
    if is_required:
        repo.project.git("config", "filter.lfs.process", "git-lfs filter-process")
        repo.project.git("config", "filter.lfs.required", "true")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setitem(os.environ, "PATH", str(tmp_path / "bin"))

    with pytest.raises(GitError, match="Install git-lfs"):
        repo.prepare()
    assert not repo.workspace().folder.exists()
