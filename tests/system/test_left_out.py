"""What an actor plainly meant is stored, or a sentence says that it was not."""

import re

import pytest

COPIES = {
    "worktree": "git worktree add -q {0}",
    "pruned worktree": "git worktree add -q {0}; rm -r .git/worktrees",
    "clone": "git clone -q . {0}",
    "clone with a commit": "git clone -q . {0}; git -C {0} commit -q --allow-empty -m own",
    "backup": "cp -a . ../copy; mkdir -p $(dirname {0}); mv ../copy {0}",
}
CASES = [(script, ".claude/worktrees/w") for script in COPIES.values()]


@pytest.mark.parametrize(("script", "folder"), [*CASES, (COPIES["worktree"], "deps/w")])
def test_a_copy_of_the_project_is_set_aside(repo, script, folder):
    repo.prepare()
    repo.ok(f"{script.format(folder)}; echo there >{folder}/a; echo 2 >a; git add -A")

    assert repo.snapshot() == {"a": "M"}
    (sentence,) = repo.left_out()
    assert sentence.startswith(f"{folder}/ is a worktree or clone")
    repo.prepare()
    diff = repo.ok(re.search("`(.*)`", sentence)[1])
    assert diff.count("diff --git") == 1
    assert diff.endswith("-a\n+there")


FOLLOWED = {
    "forced": ("echo 1 >new.log; git add -f new.log; touch other.log", {"new.log": "A"}),
    "forced and committed": (
        "mkdir deps; echo 1 >deps/f; git add -f deps; git commit -qm own; touch deps/g",
        {"deps/f": "A"},
    ),
    "forced and deleted": ("touch new.log; git add -f new.log; rm new.log", {}),
    "untracked": ("git rm -q --cached a; echo a >>.gitignore", {".gitignore": "M", "a": "D"}),
    "untracked but not ignored": ("git rm -q --cached a", {}),
    "new repository": (
        "rm -rf .git; git init -q; echo a >>.gitignore; git add .",
        {".gitignore": "M"},
    ),
    "sparse checkout": ("git sparse-checkout set --no-cone /a; echo 2 >a", {"a": "M"}),
    "own branch": ("git switch -qc side; echo 2 >a; git commit -qam own", {"a": "M"}),
    "broken index": ("echo 2 >a; echo junk >.git/index", {"a": "M"}),
    "folder that ignores itself": ("mkdir c; echo '*' >c/.gitignore; touch c/f", {}),
    "build output": (
        "mkdir -p deps out/sub .venv; touch deps/f out/sub/x.log .venv/f",
        {},
    ),
}


@pytest.mark.parametrize(("script", "expected"), FOLLOWED.values(), ids=FOLLOWED)
def test_the_actors_index_decides_about_ignored_files(repo, script, expected):
    repo.prepare()
    repo.ok(script)
    assert repo.left_out() == []
    assert repo.snapshot() == expected


TOLD = {
    "forced secret": ("git add -f .env", r"despite `git add`.*: \.env\."),
    "forced package": ("mkdir .venv; touch .venv/f; git add -f .venv", r"despite.*: \.venv/f\."),
    "edited copy": ("echo 2 >.env; touch -t 209901010000 .env", r"Changed but not.*: \.env\."),
    "info/exclude": ("touch mine.txt", r"info/exclude.*: mine\.txt\."),
    "global excludes": ("mkdir lib; touch lib/new.py", r"global git excludes.*: lib/\."),
    "mode in the index": ("git update-index --chmod=+x a", r"executable.*: a\."),
    "bare clone": ("git clone -q --bare . b.git", r"^b\.git/ is a worktree or clone"),
    "branch left behind": (
        "git switch -qc side; echo 2 >a; git commit -qam own; git switch -q -",
        r"branches had other commits: side\.",
    ),
    "stash": ("echo 2 >a; git stash -q", "git stash"),
    "line endings": (r"printf 'a\r\n' >a", r"LF in place of CRLF.*: a\."),
}


@pytest.mark.parametrize(("script", "pattern"), TOLD.values(), ids=TOLD)
def test_what_is_not_stored_is_named(repo, script, pattern):
    repo.project.write(
        {
            ".env": "KEY=1\n",
            ".git/info/exclude": "mine.txt\n",
            "../home/.config/git/ignore": "lib\n",
        }
    )
    repo.project.git("config", "core.autocrlf", "input")
    repo.prepare(copy=[".env"])
    repo.ok(script)

    (sentence,) = repo.left_out()
    assert re.search(pattern, sentence)
    assert repo.snapshot() == {}


def test_line_endings_that_come_back_on_checkout_are_not_mentioned(repo):
    repo.project.git("config", "core.autocrlf", "true")
    repo.prepare()
    repo.ok(r"printf 'b\r\n' >>a")
    assert repo.left_out() == []
