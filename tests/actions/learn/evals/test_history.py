"""Tasks from the history of each kind of project, with the config that `init` writes."""

import json
import shutil

import pytest

from bandit_py.actions.learn.evals.commands_for_tests import green_command
from tests.kit.counterparts import missing, need

UNITTEST = "import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): assert {}\n"
NODE = "calc = require('../calc'); require('node:test')('{0}', () => {{ if (!({0})) throw 1 }})\n"
GO = 'package {}\nimport "testing"\nfunc Test{}(t *testing.T) {{ if !({}) {{ t.Fail() }} }}\n'
# The first commit, the fix, its test, and how the hidden check ends.
STACKS = {
    "script": (
        {"calc": "0\n", "verify.sh": "test -f calc\n"},
        {"calc": "2\n"},
        {"verify.sh": "grep 2 calc\n"},
        "sh verify.sh",
    ),
    "unittest": (
        {"calc.py": "two = 0\n", "tests/test_old.py": UNITTEST.format("calc")},
        {"calc.py": "two = 2\n"},
        {"tests/test_two.py": UNITTEST.format("calc.two == 2")},
        " -m unittest tests/test_two.py",
    ),
    "node": (
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "calc.js": "exports.two = 0\n",
            "test/old.js": NODE.format("calc"),
        },
        {"calc.js": "exports.two = 2\n"},
        {"test/two.js": NODE.format("calc.two == 2")},
        "npm run test -- test/two.js",
    ),
    "go": (
        {
            "go.mod": "module calc\ngo 1.20\n",
            "old_test.go": GO.format("calc", "Old", "true"),
            "two/two.go": "package two\nvar Two = 0\n",
        },
        {"two/two.go": "package two\nvar Two = 2\n"},
        {"two/two_test.go": GO.format("two", "Two", "Two == 2")},
        "go test -count=1 -json ./two",
    ),
}


@pytest.mark.parametrize("stack", STACKS)
def test_a_fix_is_found_and_solves_its_task(bare, stack):
    first, fix, tests, ending = STACKS[stack]
    folders = {"go": "toolchain/bin", "node": "node/bin"}
    programs = [str(need(stack) / folders[stack])] if stack in folders else []
    bare.env["PATH"] = ":".join([*programs, *bare.env["PATH"].split(":")[1:]])
    bare.env |= {"GOPROXY": "off", "GOTOOLCHAIN": "local", "npm_config_update_notifier": "false"}
    if stack == "go":
        bare.env["GOCACHE"] = str(need("go") / "cache")
    if stack == "unittest" and not shutil.which("python3", path=bare.env["PATH"]):
        missing("the system has no python3")
    project = bare.create(first, rounds=1, consult="never")
    command = {"script": ending, "unittest": "python3 -m unittest discover -s tests"}.get(stack)
    checks = [{"name": "test", "command": command}] if command else detected(project)
    project.configure(checks=checks)
    project.commit(fix | tests, "Make it two")
    ((name, content),) = fix.items()
    (project.control / "fix").write_text(content)
    project.script(work=f'cp "$CONTROL/fix" {name}')

    # The search has put the fix through the gate. A trial is dear, and adds least for unittest.
    flags = ["--dry-run"] if stack == "unittest" else []
    report = json.loads(project.ok("eval", "--from-history", 1, "--budget", 1, "--json", *flags))
    assert flags or report["solved"] == 1
    assert the_task(project)["holdouts"][0].endswith(ending)


def detected(project):
    return project.events("settings.changed")[0]["settings"]["checks"]


def the_task(project):
    (path,) = project.home.glob("evals/tasks/*/task.json")
    return json.loads(path.read_text())


@pytest.mark.parametrize(
    ("runner", "ending"),
    [
        ("npm run test -- --ci --json", "test -- --ci --json a.test.js"),
        ('A="b c" npm run test', "test -- a.test.js"),
        ("pnpm run test --run", "--run a.test.js"),
        ("node --test", "--test a.test.js"),
        ("npm run test:all", "test:all"),
        ("npm test && echo done", "echo done"),
    ],
)
def test_a_node_command_takes_the_files_where_its_runner_sees_them(runner, ending):
    green = type("Result", (), {"green": True})
    assert green_command([runner], ["a.test.js", "a.snap"], lambda _: green).endswith(ending)
