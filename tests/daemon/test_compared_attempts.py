"""Attempts that are run on each other's tests, through the real daemon, git and gate."""

from tests.kit.attempts import BASE, files_of, with_attempts
from tests.kit.dummy_keys import token

# Shell tests, since they start much faster than pytest.
SHELL_BASE = {"words": "", "tests/run.sh": 'for t in tests/*.test; do sh "$t" || exit; done\n'}
WORK = """
echo "$FACTORY_ATTEMPT" >words
if [ "$FACTORY_ATTEMPT" = 2 ]; then echo 1 >>words; fi
echo "grep -q $FACTORY_ATTEMPT words" >"tests/$FACTORY_ATTEMPT.test"
"""


def rounds(project):
    return project.git("for-each-ref", "--format=%(objectname)", "refs/factory/rounds").split()


def test_the_attempt_that_passes_the_others_tests_lands_and_both_are_kept_until_old(bare):
    key = token()
    bare.env["SERVICE_API_KEY"] = key
    command = f"test {key} = $(cat {bare.control}/key) && sh tests/run.sh"
    (bare.control / "key").write_text(key)
    files = SHELL_BASE | {"tests/0.test": "true\n"}
    bare.create(files, attempts=2, probes=0, consult="never")
    bare.configure(checks=[{"name": "test", "command": command}])
    bare.script(work=WORK)
    bare.task("Add the words")
    bare.drain()

    assert bare.git("show", "main:words") == "2\n1"
    (compared,) = bare.events("attempts.compared")
    assert [len(run.get("failed", ())) for run in compared["runs"]] == [0, 1]
    assert key not in str(bare.events())

    loser = bare.events("gate.finished")[0]["result"]["commit"]
    diff = compared["test_diffs"]["1"]
    bare.ok("clean")
    assert loser in rounds(bare)
    assert list(bare.home.glob(f"blobs/*/*{diff[8:]}*"))
    bare.ok("clean", "--older-than", "0")
    assert not rounds(bare)
    assert not list(bare.home.glob(f"blobs/*/*{diff[8:]}*"))


def test_attempts_are_blind_and_a_test_that_catches_a_third_lands_with_the_winner(bare):
    project = with_attempts(bare, "complete", "complete", "only spaces", "wrong", rounds=1)
    weaker = files_of("only spaces")["test_names.py"]
    (project.control / "attempt-1/test_names.py").write_text(weaker)
    project.task("Clean names of spaces and capitals")
    project.drain()

    assert (project.control / "seen-by-attempt-2").read_text() == BASE["names.py"]
    assert "attempt 1" not in (project.control / "prompt-of-attempt-2").read_text()
    assert project.events("attempt.ended")[-1]["outcome"] == "failed"
    assert project.git("branch", "--format=%(refname:short)") == "main"
    (adopted,) = project.events("attempt.adopted")
    assert (adopted["number"], adopted["borrowed"]) == (1, ["test_names.py::test_capitals"])
    assert (
        project.git("show", "main:test_names.py") == files_of("complete")["test_names.py"].strip()
    )
    project.ok("clean", "--older-than", "0")
    assert not rounds(project)
