"""A landing that fails halfway leaves the user's checkout as it was."""

import os
import shutil
import signal

import pytest

from bandit_py.system.git import branches
from bandit_py.system.git.repository import Git
from tests.kit.counterparts import need_program
from tests.kit.unattended import add, finish, install, once, signal_daemon, works

GIT = shutil.which("git")
FILES = {"a": "old\n", "gone": "x\n", "swap": "x\n", "tree/x": "x\n", "z/big": "old\n", "mine": "0"}
WORK = """
echo new > a; chmod +x a; rm -r gone swap tree; mkdir -p swap new/deep; ln -s z tree
echo x | tee 1.txt swap/x new/deep/x; seq 30000 > z/big
"""


def checkout(project):
    """Return everything that the user can see of their checkout."""
    files = {}
    for path in project.root.rglob("*"):
        if path.relative_to(project.root).parts[0] not in (".git", ".bandit"):
            files[path] = (path.lstat().st_mode, path.is_file() and path.read_bytes())
    return files, project.git("ls-files", "--stage"), project.git("rev-parse", "HEAD")


def keep_own_work(project):
    project.write({"mine": "staged"})
    project.git("add", "mine")
    project.write({"mine": "edited", "notes": "untracked"})
    return checkout(project)


def around_merge(project, script):
    install(project, "git", f'case "$*" in *--ff-only*) {script};; esac; exec {GIT} "$@"')


def filter_big_file(project, smudge):
    project.write({".git/info/attributes": "big filter=f\n"})
    for key, value in {"smudge": smudge, "clean": "cat", "required": "true"}.items():
        project.git("config", f"filter.f.{key}", value)


@pytest.fixture
def commit(bare):
    """Make the commit that `WORK` gives, with no factory."""
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit(FILES)
    bare.git("switch", "-qc", "card")
    bare.git("-c", f"alias.work=!{WORK}", "work")
    made = bare.commit({})
    bare.git("switch", "-q", "main")
    return made


def advance(project, commit):
    git = Git(project.root, project.env)
    branches.advance(git, "main", git.tip("main"), commit)


@pytest.mark.parametrize("failure", ["disk", "folder", "filter", "kill", "ref"])
def test_a_failed_landing_changes_nothing_and_the_next_one_works(bare, commit, failure):
    before = keep_own_work(bare)
    match failure:
        case "disk":
            around_merge(bare, "trap '' XFSZ; ulimit -f 100")
        case "folder":
            (bare.root / "z").chmod(0o555)
            if os.getuid() == 0:
                around_merge(bare, f'exec {need_program("setpriv")} --bounding-set=-all {GIT} "$@"')
        case "filter":
            filter_big_file(bare, "false")
        case "kill":
            filter_big_file(bare, "kill -9 $PPID")
        case "ref":
            bare.write({".git/hooks/reference-transaction": "! grep -q heads/main"})
            (bare.root / ".git/hooks/reference-transaction").chmod(0o755)
            around_merge(bare, "shift 2")  # Which lets that hook refuse the last step.
    with pytest.raises(branches.LandingBlockedError, match="are as they were"):
        advance(bare, commit)
    (bare.root / "z").chmod(0o755)
    assert checkout(bare) == before
    around_merge(bare, "true")
    filter_big_file(bare, "cat")
    advance(bare, commit)
    assert bare.git("status", "--porcelain") == "MM mine\n?? notes"
    assert bare.git("rev-parse", "HEAD") == commit


def test_an_edit_saved_during_the_landing_is_not_put_back(bare, commit):
    filter_big_file(bare, "echo saved > a; false")
    with pytest.raises(branches.LandingBlockedError):
        advance(bare, commit)
    assert (bare.root / "a").read_text() == "saved\n"
    assert bare.git("status", "--porcelain") == "M a"


def test_work_in_the_way_stays_even_if_it_looks_like_a_cut_off_file(bare, commit):
    bare.write({"a": "ne", "1.txt": "x\n"})
    bare.git("add", "1.txt")
    before = checkout(bare)
    with pytest.raises(branches.LandingBlockedError, match="commit or move"):
        advance(bare, commit)
    assert checkout(bare) == before


def test_a_landing_that_was_killed_with_its_daemon_is_undone_and_made_again(bare):
    project = bare.create(FILES)
    project.script(work=WORK)
    kill = once(project, f"{signal_daemon(project, 'KILL')}; kill -9 $PPID; exit")
    project.write({".git/kill.sh": kill.replace("$PPID", "$1")})
    filter_big_file(
        project, f"[ $PWD != {project.root} ] || [ ! -f 1.txt ] || sh .git/kill.sh $PPID; cat"
    )
    before = keep_own_work(project)
    add(project)
    finish(project, status=-signal.SIGKILL)
    assert checkout(project) != before
    project.ok("pause")
    finish(project, status=1)
    assert checkout(project) == before
    project.ok("resume")
    finish(project)
    assert project.git("status", "--porcelain") == "MM mine\n?? notes"
    assert works(project) == [(1, 1)]
