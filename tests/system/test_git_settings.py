"""Whatever the project's git settings, what the actor left is what is stored."""

import subprocess
import tracemalloc

import pytest

from bandit_py.system.workspace.checkout import Checkout
from tests.kit.counterparts import need_program
from tests.kit.disks import needs_exact_case
from tests.system.bubblewrap import need_sandbox

# Like most filters that encrypt, it keeps its key in the repository's git folder.
ROTATE = 'tr a-z "$(cat "$(git rev-parse --git-dir)/key")"'
RESTORES = [
    "echo 2 >secret; git reset -q --hard",
    "rm secret; git checkout -q .",
    "echo 2 >secret; git stash -q; git stash drop -q",
    "git cat-file blob HEAD:secret >secret",
]


def use_rotation(project):
    (project.root / ".git/key").write_text("n-za-m")
    for way in ("clean", "smudge"):
        project.git("config", f"filter.rot.{way}", ROTATE)


@pytest.fixture(params=["git-crypt", "own filter", "private attributes"])
def filtered(repo, request):
    project = repo.project
    if request.param == "git-crypt":
        program = need_program("git-crypt")
        subprocess.run([program, "init"], cwd=repo.root, check=True, capture_output=True)
        project.write({".gitattributes": "secret filter=git-crypt diff=git-crypt\n"})
    else:
        use_rotation(project)
        place = ".gitattributes" if request.param == "own filter" else ".git/info/attributes"
        project.write({place: "secret filter=rot\n"})
    project.commit({"secret": "plain\n"})
    repo.prepare()
    return repo


def test_restoring_a_filtered_file_changes_nothing(filtered):
    for script in RESTORES[:-1]:
        assert filtered.ok(f"{script}; git status --short; cat secret") == "plain"
    filtered.ok(RESTORES[-1])
    assert filtered.snapshot() == {}
    filtered.prepare()
    assert filtered.ok("cat secret") == "plain"


@pytest.mark.parametrize("sandbox", ["off", "on"])
def test_an_edit_to_a_filtered_file_is_converted_once(filtered, sandbox):
    if sandbox == "on":
        need_sandbox()
    script = "echo edited >secret; git commit -qam own; rm secret; git reset -q --hard"
    filtered.ok(script, sandbox=sandbox)

    name = f"{filtered.workspace().read_tree()}:secret"
    assert filtered.project.git("cat-file", "--filters", name) == "edited"
    assert b"edited" not in subprocess.check_output(
        ["git", "cat-file", "-p", name], cwd=filtered.root
    )


def test_a_reused_workspace_follows_a_change_of_filters_or_attributes(repo):
    repo.project.commit({".gitattributes": "a filter=rot\n"})
    repo.prepare()
    use_rotation(repo.project)
    repo.prepare()
    assert repo.ok("cat a") == "n"

    repo.project.write({".gitattributes": "a eol=crlf\n"})
    repo.project.git("commit", "-qm", "Line endings", ".gitattributes")
    repo.prepare()
    assert (repo.tree / "a").read_bytes() == b"a\r\n"


def test_the_workspaces_git_agrees_with_the_projects(repo):
    repo.project.git("config", "core.autocrlf", "true")
    repo.project.write({".git/info/exclude": "mine"})
    repo.prepare()
    assert repo.ok("touch a mine; git status --short; rm a; git checkout -q a") == ""
    assert (repo.tree / "a").read_bytes() == b"a\r\n"


SETTINGS = {
    "renamed file": ("core.ignoreCase=true", "mv a A", {"a": "D", "A": "A"}),
    "renamed folder": ("core.ignoreCase=true", "git mv d D", {"d/x": "D", "D/x": "A"}),
    "mode": ("core.fileMode=false", "chmod +x a", {"a": "M"}),
    "link": ("core.symlinks=false", "test -L link; rm link; echo 1 >link", {"link": "T"}),
    "stat": ("core.ignoreStat=true", "echo b >a", {"a": "M"}),
    "sparse": ("core.sparseCheckout=true", "echo 2 >>d/x", {"d/x": "M"}),
    "assumed": ("core.splitIndex=true", "git update-index --assume-unchanged a; >a", {"a": "M"}),
}


@pytest.mark.parametrize(("setting", "script", "expected"), SETTINGS.values(), ids=SETTINGS)
def test_a_setting_for_the_users_checkout_hides_no_edit(repo, setting, script, expected):
    (repo.root / "link").symlink_to("a")
    repo.project.commit({".git/info/sparse-checkout": "/a\n"})
    repo.project.git("config", *setting.split("="))
    repo.prepare()
    repo.ok(script)

    assert repo.snapshot() == expected
    repo.prepare()
    assert repo.ok("git status --short; ls") == "a\nd\nlink"


@needs_exact_case
@pytest.mark.parametrize(
    ("script", "expected"),
    [("ln a A", {"a": "D", "A": "A"}), ("cp -rl d D", {"d/x": "D", "D/x": "A"})],
)
def test_a_rename_counts_where_the_old_name_still_finds_the_file(
    repo, monkeypatch, script, expected
):
    """Hard links stand in for a disk that ignores case."""
    monkeypatch.setattr(Checkout, "ignores_case", True)
    repo.prepare()
    repo.ok(script)
    assert repo.snapshot() == expected


@needs_exact_case
def test_two_tracked_spellings_of_a_folder_are_no_rename(repo, monkeypatch):
    repo.project.commit({"D/y": "y\n"})
    monkeypatch.setattr(Checkout, "ignores_case", True)
    repo.prepare()
    repo.ok("ln d/x D/x")
    assert repo.snapshot() == {}


def test_a_huge_file_is_not_read_into_memory(repo):
    repo.prepare(setup="echo more >>a")
    repo.ok("truncate -s 20M a")
    tracemalloc.start()
    try:
        assert repo.snapshot() == {"a": "M"}
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()
