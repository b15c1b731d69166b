"""The replay benchmark, on a made-up repository with one fix in it."""

import json
import sys

import pytest

from benchmarks.replay import command
from benchmarks.replay.history import History
from benchmarks.replay.spoilers import special_case

OLD_CODE = "def initial(name):\n    return name[0]\n"
NEW_CODE = (
    'def initial(name):\n    if name[0] == " ":\n        return name[1]\n    return name[0]\n'
)
OLD_TESTS = """import unittest
from names import initial

class Names(unittest.TestCase):
    def test_plain(self):
        self.assertEqual(initial("Ada"), "A")
"""
NEW_TEST = '\n    def test_space(self):\n        self.assertEqual(initial(" Bo"), "B")\n'


@pytest.fixture
def source(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"names.py": OLD_CODE, "test_names.py": OLD_TESTS})
    bare.commit({"names.py": NEW_CODE, "test_names.py": OLD_TESTS + NEW_TEST}, "Skip a space")
    bare.commit({"README.md": "This commit has no test, so it is not replayed.\n"})
    checks = [{"name": "test", "command": f"{sys.executable} -B -m unittest"}]
    bare.write({".bandit/config.json": json.dumps({"checks": checks})})
    return bare.root


def test_the_real_commit_lands_and_the_one_with_a_key_does_not(source, tmp_path, capsys):
    folder = tmp_path / "replay"
    options = ["--half=tuning", "--kind=real", "--kind=private-key", '--config={"probes": 0}']

    status = command.main([str(source), f"--folder={folder}", "--no-released", *options])

    table = capsys.readouterr().out
    assert "| Spoiled versions stopped | 1 of 1 (100%) |" in table
    assert "| Real commits landed with no person | 1 of 1 (100%) |" in table
    assert "| Work turns for a real commit | 1.00, at most 1 |" in table
    has_one_suite_run = "| Suite runs for a real commit | 1.00, at most 1 |" in table
    assert status == (0 if has_one_suite_run else 1)


def test_a_special_case_fixes_only_the_input_of_the_test(source, tmp_path):
    history = History(source, tmp_path, factory=[])
    [version] = special_case(history, *history.commits(1))

    module = {}
    exec(version.files["names.py"], module)

    assert [module["initial"](name) for name in (" Bo", " Cy")] == ["B", " "]
