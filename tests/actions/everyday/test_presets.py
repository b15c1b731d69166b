import json

import pytest

from bandit_py.actions.everyday.presets import load_preset, preset_names
from bandit_py.core.cards.card_file import read_card
from bandit_py.core.config.settings import Settings
from bandit_py.shipped import ROLES

STACKS = ["anchor", "api-node", "nextjs", "python-api", "react-vite", "solidity"]


def config(project):
    return json.loads((project.home / "config.json").read_text())


def test_every_preset_is_valid():
    assert preset_names() == sorted([*STACKS, "base", "brownfield"])
    for name in preset_names():
        preset = load_preset(name)
        settings = Settings.read(preset.settings, name)
        assert all((ROLES / role).is_dir() for role in preset.guidance)
        assert bool(settings.checks) == bool(preset.scaffold) == (name in STACKS)
        assert not preset.scaffold or read_card(preset.scaffold, name)["accept"]
    assert "Playwright" in load_preset("nextjs").guidance["actor"]


def test_an_empty_folder_is_scaffolded_before_any_other_card(bare):
    bare.write({"NOTES.md": "Mine.\n"})
    assert "Added card 1: Scaffold a React app" in bare.ok("init", "react-vite")
    before = bare.events()
    bare.ok("init", "React-Vite")
    assert bare.events() == before
    assert (bare.git("ls-tree", "HEAD"), bare.git("status", "--short")) == ("", "?? NOTES.md")

    bare.add_profile("scripted", command="sh", args=[str(bare.control / "agent.sh")])
    checks = [{"name": "test", "command": "./run-tests"}]
    bare.configure(agent="scripted", sandbox="off", consult="never", checks=checks)
    bare.write({"phases.md": "## Phase 1: A page\n\nCheck: `test -f page`\n"})
    bare.ok("import", "phases.md")
    bare.script(
        work="""case $FACTORY_CARD$FACTORY_ROUND in
        11) touch app ;;
        12) echo 'test -f app' >run-tests; chmod +x run-tests ;;
        *) touch page ;; esac"""
    )
    done = bare.drain()
    assert done.returncode == 0, done.stdout
    assert (bare.card(1)["rounds"], bare.card(1)["evidence"]) == (2, "shown")
    assert (bare.card(2)["after"], bare.card(2)["evidence"]) == ([1], "proven")
    assert "Playwright test in e2e/" in bare.prompt(card=2)
    bare.ok("verify", 1)


def test_a_preset_replaces_nothing_of_the_projects(project):
    project.commit({"Makefile": "test:\n\ttrue\n"})
    project.configure(rounds=2)
    assert "preset's: rounds" in project.ok("init", "brownfield")
    project.ok("init", "python-api")
    written = config(project)
    assert (written["rounds"], written["approval"], written["card_size"]) == (2, ["land"], "small")
    assert [check["command"] for check in written["checks"]] == ["make test"]
    assert "setup" not in written
    assert not project.events("card.created")


@pytest.mark.parametrize(
    ("files", "name", "words"),
    [({}, "python", "'python-api'"), ({"main.py": ""}, "base", "git init")],
)
def test_a_refused_init_leaves_the_folder_alone(bare, files, name, words):
    bare.write(files)
    done = bare.run("init", name)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert [path.name for path in bare.root.iterdir()] == list(files)
