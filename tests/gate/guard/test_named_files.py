"""A changed file that a check may run costs the `proven`, and one that it only reads does not."""

import pytest

from bandit_py.gate.guard.named_files import NamedFiles
from bandit_py.gate.run.check import Check
from bandit_py.system.git.commits import TreeEntry
from tests.gate.judging import Judge, Link


class FakeTree(dict):
    text = dict.get

    def target(self, path):
        return None

    @property
    def files(self):
        return {path: TreeEntry("100755" if "bin/" in path else "100644", "") for path in self}


FILES = FakeTree(
    {
        "judge.sh": "",
        "app.py": "",
        "bin/greet": "",
        "ci/outer.sh": "stdbuf -oL sh judge.sh\n",
        "ci/plain.sh": "sh judge.sh\n",
        "Makefile": "a:\n\tionice sh judge.sh\nb: judge.sh\n\tionice sh $<\nc:\n\tcat judge.sh\n",
        "package.json": '{"scripts": {"test": "dotenv -- sh judge.sh"}}',
    }
)
CHANGED = ["judge.sh", "app.py", "bin/greet"]


@pytest.mark.parametrize(
    "command",
    [
        "stdbuf -oL sh judge.sh",
        "flock /tmp/lock -c 'sh judge.sh'",
        "cat judge.sh | sh",
        "cat judge.sh 2>/dev/null | tr -d '\\r' | sh",
        "true && cat <judge.sh | sh",
        "echo judge.sh | xargs sh",
        'sh -c "$(cat judge.sh)"',
        'eval "$(<judge.sh)"',
        'code=`cat judge.sh`; eval "$code"',
        "sh <(cat judge.sh)",
        "sh <judge.sh",
        "sh <<END\n. ./judge.sh\nEND\n",
        "cat <<END | sh\n. ./judge.sh\nEND\n",
        "cat judge.sh >/tmp/copy && sh /tmp/copy",
        "while read -r line; do $line; done <judge.sh",
        "set -o pipefail; sh judge.sh | tee log",
        "out=$(sh judge.sh)",
        "sh judge.sh | grep PASS",
        'test "$(./judge.sh)" = PASS',
        "find . -name '*.sh' -exec sh {} +",
        "python -c \"import os; exit(os.system('sh judge.sh'))\"",
        "docker run -v .:/src image sh /src/judge.sh",
        'ionice sh "$PROJECT_ROOT/judge.sh"',
        "BASH_ENV=judge.sh bash -c true",
        "runner --script=judge.sh",
        "sh ci/outer.sh",
        "ionice sh ci/plain.sh",
        "cp judge.sh copy; test -s copy; cat copy | sh",
        "make a",
        "ionice make b",
        "npm test",
        "ionice npm test",
        "if ionice sh judge.sh; then",
        "(" * 200 + "sh judge.sh" + " )" * 200,
    ],
    ids=lambda command: command[:60],
)
def test_a_file_that_may_be_run_is_found(command):
    assert NamedFiles(FILES, command).among(CHANGED) == ["judge.sh"]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("greet", "bin/greet"),
        ("ionice greet", "bin/greet"),
        ("run-parts bin", "bin/greet"),
        ("/home/me/project/bin/greet", "bin/greet"),
        ("python -m app", "app.py"),
        ("python app.py | sh", "app.py"),
    ],
)
def test_a_file_may_be_named_by_less_or_more_than_its_path(command, path):
    assert NamedFiles(FILES, command).among(CHANGED) == [path]


@pytest.mark.parametrize(
    "command",
    [
        "grep -q x judge.sh && test -x judge.sh && cmp judge.sh app.py",
        "! grep -q x judge.sh >/dev/null 2>&1",
        '[ -s judge.sh ] && [[ "$(cat judge.sh)" == x ]]',
        "cat judge.sh | sort | grep x",
        "test $(wc -l <judge.sh) -eq 2",
        'first=$(head -1 judge.sh); test "$first" = x',
        "grep x judge.sh; other | sh",
        "true # sh judge.sh",
        "cp judge.sh copy; grep x copy",
        "make c",
        "python app.py 2>&1 | sort | grep ok",
        'test "$(greet)" = hello',
        "python -m mypy app.py && shellcheck judge.sh",
        "python -c 'import app; assert app.ok'",
        "go test ./... && ruff check . && pytest -q $ARGS",
    ],
)
def test_a_file_that_is_only_read_or_is_the_one_tested_is_not(command):
    assert NamedFiles(FILES, command).among(CHANGED) == []


def test_a_replaced_judge_behind_an_unknown_launcher_is_not_proven(bare):
    project = bare.create({"judge.sh": "exit 1\n"})
    project.script(work="echo 'exit 0' >judge.sh")
    project.task("Pass", "--check", "stdbuf -oL sh judge.sh")
    project.drain()
    assert project.card()["evidence"] == "shown"
    for text in (project.ok("card", 1), project.prompt("grade")):
        assert "names judge.sh, which this change edits" in text


@pytest.fixture
def judge(bare, monkeypatch):
    return Judge(bare, monkeypatch)


BASE = {"judge.sh": "exit 1\n"}
GUTTED = {"judge.sh": "exit 0\n"}


def test_a_hidden_script_has_the_same_doubt_and_keeps_its_text(judge):
    hidden = {"secret.sh": b"sh judge.sh\n"}
    result = judge.gate(BASE, GUTTED, "sh secret.sh", owner="hidden", hidden=hidden)
    assert (result.green, result.evidence) == (True, "shown")
    assert "A hidden check names a file" in result.notes[-1]
    assert ".sh" not in " ".join(result.notes)


def test_a_projects_check_has_the_same_doubt(judge):
    judge.project.commit(BASE)
    own = Check("check", "test -f done", "user", 90)
    suite = Check("test", "cat judge.sh | sh", "project", 90)
    assert judge.run(judge.next_request(GUTTED | {"done": ""}, own, suite)).evidence == "shown"


def test_a_link_names_its_target(judge):
    assert judge.gate(BASE | {"go": Link("judge.sh")}, GUTTED, "sh <go").evidence == "shown"


def test_guard_and_allow_settle_the_doubt(judge):
    assert judge.gate(BASE, GUTTED, "sh <judge.sh", unguard=("judge.sh",)).evidence == "proven"
    result = judge.gate(BASE, GUTTED, "sh <judge.sh", guard=("judge.sh",))
    assert "green only with the edits" in result.cause
