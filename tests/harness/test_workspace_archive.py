"""What leaves for a UHP host, and what may come back."""

import io
import os
import subprocess
import tarfile

import pytest

from bandit_py.core.events.faults import FaultError
from bandit_py.harness.hosted.uhp.workspace_archive import ARCHIVE, PATCH, WorkspaceArchive
from bandit_py.system import disk

ATTRIBUTES = "*.txt text eol=crlf export-ignore ident\n"


@pytest.fixture
def workspace_archive(bare):
    bare.git("init", "--quiet")
    (bare.folder / "outside").mkdir()
    (bare.folder / "outside/secret").write_text("private\n")
    (bare.root / "out").symlink_to(bare.folder / "outside")
    bare.commit({"a.txt": "$Id$\r\n", ".gitignore": ".env\n", ".gitattributes": ATTRIBUTES})
    bare.write({".env": "private\n", "copied.key": "private\n"})
    return WorkspaceArchive(bare.root, bare.folder / "tmp")


def files(top):
    paths = (path for path in top.rglob("*") if path.is_symlink() or path.is_file())
    return {
        str(path.relative_to(top)): (disk.content(path), path.lstat().st_mode & 0o100)
        for path in paths
    }


def work(top):
    return {name: file for name, file in files(top).items() if not name.startswith(".git/")}


def on_host(bare, archive, script):
    (host := bare.folder / "host").mkdir()
    (host / ARCHIVE).write_bytes(archive)
    steps = f"tar xzf {ARCHIVE}; sh unpack.sh; cd project; {script}; sh ../hand-back.sh"
    subprocess.run(["sh", "-ec", steps], cwd=host, env={"PATH": os.environ["PATH"]}, check=True)
    return (host / PATCH).read_bytes()


def creating(path, mode="100644", line="planted\n"):
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n"
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}"


def test_only_tracked_files_leave_with_those_of_submodules(workspace_archive, bare):
    bare.write({"module/inner.py": "pass\n", "module/.env": "private\n"})
    bare.git("-C", "module", "init", "--quiet")
    bare.git("-C", "module", "add", "inner.py")
    bare.git("-C", "module", "commit", "--quiet", "-m", "Start")
    bare.git("add", "module")
    bare.git("config", "core.fsmonitor", f"touch {bare.folder}/ran")
    with tarfile.open(fileobj=io.BytesIO(workspace_archive.pack())) as archive:
        sent = {member.name for member in archive if not member.isdir()}
        assert archive.getmember("project/out").issym()
    tracked = ("a.txt", ".gitignore", ".gitattributes", "out", "module/inner.py")
    assert sent == {"unpack.sh", "hand-back.sh", *(f"project/{name}" for name in tracked)}
    assert not (bare.folder / "ran").exists()


def test_every_kind_of_change_comes_back_byte_for_byte(workspace_archive, bare):
    bare.write({"gone": "1\n", "tool": "2\n", "swap/inner": "3\n"})
    bare.git("add", "gone", "tool", "swap")
    script = r"""printf 'trailing \r\nlf\n' >>a.txt; rm -r gone swap out; chmod +x tool
        : >swap; mkdir out; echo 1 >out/secret; printf '\0\377' >'odd "é"'; ln -s a.txt link
        git add -A; git commit -qm 'By the agent'; git init -q nested; echo 4 >nested/file"""
    workspace_archive.apply(on_host(bare, workspace_archive.pack(), script))
    untracked = dict.fromkeys((".env", "copied.key"), (b"private\n", 0))
    assert work(bare.root) == work(bare.folder / "host/project") | untracked
    assert (bare.root / "a.txt").read_bytes() == b"$Id$\r\ntrailing \r\nlf\n"
    assert (bare.folder / "outside/secret").read_text() == "private\n"


def test_no_change_is_a_patch_too(workspace_archive, bare):
    before = files(bare.root)
    workspace_archive.apply(
        on_host(bare, workspace_archive.pack(), "mkdir __pycache__; echo 1 >__pycache__/a.pyc")
    )
    assert files(bare.root) == before


def test_a_bad_patch_changes_nothing_anywhere(workspace_archive, bare):
    workspace_archive.pack()
    paths = ["../outside/new", "a/../../outside/new", "out/new", ".git/hooks/pre-commit"]
    paths += [".GIT/config", "deep/.git/config", "git~1/config", ".g\u200cit/config"]
    patches = [creating(path) for path in paths] + [
        f"--- /dev/null\n+++ b/{bare.folder}/outside/new\n@@ -0,0 +1 @@\n+planted\n",
        creating("link", "120000", "../outside\n\\ No newline at end of file\n")
        + creating("link/new"),
        "diff --git a/.env b/leak\ncopy from .env\ncopy to leak\n",
        "diff --git a/out/secret b/leak\nrename from out/secret\nrename to leak\n",
        creating("cut")[:-9],
    ]
    before = files(bare.root), files(bare.folder / "outside")
    for patch in [*(creating("fine") + bad for bad in patches), "", "<html>Sign in</html>"]:
        with pytest.raises(FaultError, match="patch was refused"):
            workspace_archive.apply(patch.encode())
        assert (files(bare.root), files(bare.folder / "outside")) == before, patch


def test_a_patch_does_not_write_through_a_link_that_was_not_sent(workspace_archive, bare):
    (bare.root / "cache").symlink_to(bare.folder / "outside")
    workspace_archive.pack()
    workspace_archive.apply(creating("cache/secret").encode())
    assert (bare.folder / "outside/secret").read_text() == "private\n"
    assert (bare.root / "cache/secret").read_text() == "planted\n"
