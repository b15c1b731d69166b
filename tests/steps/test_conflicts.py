"""Conflicts in which git can write no markers."""

import subprocess

import pytest

from bandit_py.system.git import conflicts
from bandit_py.system.git.repository import Git

SUBMODULE = "git update-index --add --cacheinfo 160000,{},sub; mkdir -p sub"
# What the target did, what the card did, the files to resolve, and what the actor is told.
KINDS = {
    "delete against edit": ("rm f", "echo x >>f", ["f"], "In main it was deleted"),
    "edit against delete": ("echo x >>f", "rm f", ["f"], "In the card it was deleted"),
    "delete against rename": ("rm f", "mv f g", ["g"], "In main it was deleted"),
    "two renames": ("mv f a", "mv f b", ["a", "b"], "was moved"),
    "binary": (r"printf '\0a' >f", r"printf '\0b' >f", ["f"], "git show"),
    "file against folder": ("echo x >n", "mkdir n; echo y >n/y", ["n"], "different kinds"),
    "modes": ("echo x >n", "echo x >n; chmod +x n", ["n"], "an executable file"),
    "links": ("ln -s a n", "ln -s b n", ["n"], "a symbolic link"),
    "link against file": ("ln -sf a f", "echo x >>f", ["f", "f"], "different kinds"),
    "moved folder": ("mv d e", "echo x >d/new", ["e/new"], "its folder was moved"),
    "submodules": (
        SUBMODULE.format("1" * 40),
        SUBMODULE.format("2" * 40),
        ["sub.conflict"],
        "left as in main",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_conflict_is_a_file_with_markers_that_says_what_happened(bare, kind):
    *edits, paths, words = KINDS[kind]
    bare.git("init", "--quiet")
    base = bare.commit({"f": "one\ntwo\n", "d/kept": "kept\n"})
    sides = []
    for edit in edits:
        bare.git("checkout", "--quiet", "--detach", base)
        subprocess.run(["sh", "-c", edit], cwd=bare.root, env=bare.env, check=True)
        sides.append(bare.commit({}))
    merged = conflicts.merge(Git(bare.root, bare.env), base, *sides, ("main", "the card"))
    assert [path.partition("~")[0] for path in merged.conflicts] == paths
    texts = [bare.git("show", f"{merged.tree}:{path}") for path in merged.conflicts]
    assert all(text.startswith("<<<<<<< ") for text in texts)
    assert words in " ".join(texts)


def test_silence_does_not_bring_back_a_deleted_file(bare):
    project = bare.create({"old.txt": "old\n"})
    deletion = f"git -C {project.root} rm -q old.txt; git -C {project.root} commit -qm Delete"
    project.script(
        work=f"""case $FACTORY_ROUND in
        1) echo more >>old.txt; touch new.txt; {deletion};;
        3) rm old.txt;;
        esac"""
    )
    project.task("Write it", "--check", "test -f new.txt")
    assert project.drain().returncode == 0
    assert project.git("ls-tree", "--name-only", "main") == "new.txt"
    causes = [event["result"].get("cause") for event in project.events("gate.finished")]
    assert causes == [None, "the conflict in old.txt is not resolved", None]
    assert "In main it was deleted" in project.prompt()


def test_the_actor_is_told_what_landed_first_and_the_grader_sees_only_what_changed(bare):
    project = bare.create({"f": "old\n", "other": "old\n"})
    project.script(
        work="""case $FACTORY_CARD.$FACTORY_ROUND in
        1.1) echo one >f; echo 'Made it say one.';;
        2.1) echo two >f; echo judged-before >big;;
        2.2) echo one two >f; echo smuggled >other;;
        esac"""
    )
    project.task("Say one", "--accept", "It says one", "--check", "grep one f", "--review")
    project.task("Say two", "--check", "grep two f", "--review")
    project.drain()
    project.ok("approve", 1)
    project.drain()
    project.commit({"f": "one!\n"}, "Shout")
    project.commit({"unrelated": "\n"}, "Add another file")
    project.ok("approve", 2)
    project.drain()
    told = project.prompt("work", 2)
    assert "Card 1: Say one\n>   Criterion: It says one\n>   Its actor said: Made it say" in told
    assert " Shout\n" in told
    assert "Add another file" not in told
    shown = project.prompt("grade", 2)
    assert all(line in shown for line in ("> -one!\n", "> -two\n", "> +one two\n", "> +smuggled\n"))
    assert "judged-before" not in shown
