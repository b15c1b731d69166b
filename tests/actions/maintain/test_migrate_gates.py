"""The gates in wisbech/bandit's bandit.json are taken, or listed."""

import json

import pytest

from bandit_py.actions.maintain.migrate.gates import read_gates
from bandit_py.actions.maintain.migrate.imported_data import ImportedData

OLD = {
    "setup": [["make", "tools"], ["make", "data"]],
    "gates": [["make", "test"], ["grep", "a b; $c", "*.txt"]],
    "protected": ["app/[id].ts", "checks/"],
    "score": ["make", "score"],
}


def test_they_become_settings_and_win_over_the_older_place(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"bandit.json": "\ufeff" + json.dumps(OLD)})
    (bare.home / "serfs/actor").mkdir(parents=True)
    (bare.home / "serfs/actor/origin.md").touch()
    (bare.home / "config.json").write_text('{"command": "codex", "gates": [["older"]]}')
    assert "bandit.json: no setting here matches score" in bare.ok("migrate")
    config = json.loads((bare.home / "config.json").read_text())
    assert config["checks"] == [
        {"name": "gate-1", "command": "make test"},
        {"name": "gate-2", "command": "grep 'a b; $c' '*.txt'"},
    ]
    assert config["setup"] == "make tools && make data"
    assert config["guard"] == [r"/app/\[id\].ts", "/checks/"]


@pytest.mark.parametrize(
    "text", ['{"gates": ["make test"]}', '{"gates": 1}', '{"protected": 1}', "{"]
)
def test_what_cannot_be_read_is_listed(tmp_path, text):
    (tmp_path / "bandit.json").write_text(text)
    found = ImportedData(tmp_path / ".bandit")
    read_gates(found.source, found)
    assert (found.config, len(found.left)) == ({}, 1)
