import json
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_py.actions.maintain.install import jsonc
from bandit_py.actions.maintain.install.server_entry import with_server_entry
from bandit_py.core.errors import FactoryError
from tests.kit.counterparts import CHECKOUT

COMMANDS = {"task", "plan", "run", "status", "check", "principles", "context", "playwright"}
LAUNCH = [sys.executable, "-P", "-m", "bandit_py", "mcp"]
ENTRY = {"command": "factory", "args": ["mcp"]}


def tree(folder):
    paths = (path for path in folder.rglob("*") if not {".git", ".bandit"} & set(path.parts))
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


@pytest.mark.parametrize(
    ("args", "settings", "commands", "grader"),
    [
        ("claude", ".mcp.json", ".claude/commands/factory/*.md", "tools: Read"),
        ("codex", ".codex/config.toml", ".agents/skills/factory-*/SKILL.md", '"read-only"'),
        ("opencode", "opencode.json", ".opencode/commands/factory-*.md", "edit: deny"),
        ("cursor", ".cursor/mcp.json", ".cursor/skills/factory-*/SKILL.md", "readonly: true"),
        (
            "Windsurf",
            "../home/.codeium/windsurf/mcp_config.json",
            "../home/.codeium/windsurf/global_workflows/factory-*.md",
            None,
        ),
    ],
)
def test_each_editor_gets_its_own_format_and_is_left_as_it_was(
    bare, args, settings, commands, grader
):
    bare.git("init", "--quiet")
    before = tree(bare.root), tree(bare.folder / "home")
    said = bare.ok("install", args)
    text = (bare.root / settings).read_text()
    (servers,) = (tomllib.loads if settings.endswith("toml") else json.loads)(text).values()
    entry = servers["factory"]
    assert ([entry["command"], *entry["args"]] if "args" in entry else entry["command"])[
        :5
    ] == LAUNCH
    assert settings.removeprefix("..") in said
    for name in COMMANDS:
        _, head, body = (bare.root / commands.replace("*", name)).read_text().split("---\n", 2)
        assert yaml.safe_load(head)["description"]
        assert ("$ARGUMENTS" in body) == (args in ("claude", "opencode"))
    if grader:
        agents = {path.stem: path.read_text() for path in bare.root.glob(".*/agents/*")}
        assert grader in agents["factory-grader"]
        assert grader not in agents["factory-actor"]
    bare.ok("install", args, "--remove")
    assert (tree(bare.root), tree(bare.folder / "home")) == before


def test_what_is_the_users_stays(project):
    own = '\ufeff{\r\n\t// Mine.\r\n\t"mcp": {\r\n\t\t"x": {"url": "http://a/*b*/"},\r\n\t},\r\n}'
    (real := project.folder / "dotfile").write_bytes(own.encode())
    real.chmod(0o600)
    (link := project.root / "opencode.jsonc").symlink_to(real)
    project.ok("serf", "spare")
    project.write({".bandit/serfs/critic/prompt.md": "BE HARSH"})
    before = tree(project.root)
    assert "Would write opencode.jsonc" in project.ok("install", "opencode", "--dry-run")
    assert tree(project.root) == before

    project.ok("install", "opencode")
    folder = project.root / ".opencode"
    assert "BE HARSH" in (folder / "agents/factory-critic.md").read_text()
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert "All is up to date" in project.ok("install", "opencode")

    edited = folder / "commands/factory-task.md"
    edited.write_text(mine := edited.read_text() + "And be quick.\n")
    (project.home / "serfs/spare/prompt.md").unlink()
    again = project.run("install", "opencode", "--portable")
    assert "Left .opencode/commands/factory-task.md alone" in again.stderr
    assert "Removed .opencode/agents/factory-spare.md" in again.stdout
    assert jsonc.loads(real.read_text("utf-8-sig"))["mcp"]["factory"]["command"][0] == "factory"

    link.rename(plain := link.with_suffix(".json"))
    link.write_text("{}")
    project.ok("install", "opencode", "--remove")
    assert plain.is_symlink()
    assert (real.read_bytes(), edited.read_text()) == (own.encode(), mine)
    assert list(tree(folder)) == ["commands", "commands/factory-task.md"]


def test_a_refusal_writes_nothing(bare):
    assert "add --user" in bare.run("install", "claude").stderr
    assert "Did you mean 'cursor'" in bare.run("install", "curser").stderr
    (bare.folder / "home/.claude.json").write_text('{"mcpServers": ')
    before = tree(bare.folder / "home")
    refused = bare.run("install", "claude", "--user")
    assert (refused.returncode, ".claude.json cannot be parsed" in refused.stderr) == (2, True)
    assert tree(bare.folder / "home") == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "[]", "must be an object"),
        ("a.json", '{"s": null}', "must be an object"),
        ("a.json", "[" * 100_000, "cannot be parsed"),
        ("a.json", '{"s": {"factory": {"url": "elsewhere"}}}', "another server named factory"),
        ("a.json", "/* " * 1_000_000, "cannot be parsed"),
        ("a.json", '"\\' * 1_000_000, "cannot be parsed"),
        ("a.json", '{"s": {"factory": {"command": "droid", "args": ["mcp"]}}}', "another server"),
        ("a.toml", "[s", "cannot be parsed"),
        (
            "a.toml",
            's = { factory = { command = ["/factory", "mcp"] } }',
            "cannot be edited safely",
        ),
    ],
    ids=range(9),
)
def test_settings_of_another_shape_are_refused(name, text, cause):
    for entry in (ENTRY, None):
        with pytest.raises(FactoryError, match=cause):
            with_server_entry(text, Path(name), "s", entry)


@pytest.mark.parametrize(
    "text",
    [
        '# Top.\nmodel = "m" # Why.\n',
        "[s.a] # A.\nx = 1\n\n# About b.\n[b]\ny = 2\n",
        "[s.a]\nx = 1\n[b]\ny = 2\n[s.c]\nz = 3\n",
        "s.a.x = 1\nother = 2\n",
        "[s]\n# None yet.\n",
    ],
)
def test_toml_keeps_its_values_and_comments(text):
    path = Path("config.toml")
    old = tomllib.loads(text)
    new = with_server_entry(text, path, "s", ENTRY)
    assert tomllib.loads(new) == old | {"s": old.get("s", {}) | {"factory": ENTRY}}
    later = "\n# Added since.\n[z]\nk = 1\n"
    assert with_server_entry(new + later, path, "s", None).split() == (text + later).split()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.toml",
            '[s.factory]\ncommand = "/old/factory"\nargs = ["mcp", "a"]\n[s.factory.env]\nA = 1\n',
        ),
        (
            "a.json",
            '{"s": {"factory": {"command": "/old/factory", "args": ["mcp"], "env": {"A": "b"}}}}',
        ),
    ],
)
def test_what_the_user_added_to_the_entry_outlives_an_update(name, text):
    loads = tomllib.loads if name.endswith("toml") else json.loads
    assert loads(with_server_entry(text, Path(name), "s", ENTRY)) == loads(
        text.replace("/old/", "")
    )
    assert with_server_entry(text, Path(name), "s", None) == ""


@settings(max_examples=60)
@given(st.data(), st.permutations(["a", "//", "factory"]), st.integers(1, 3), st.booleans())
def test_a_key_goes_from_any_place_and_every_comment_stays(data, keys, size, trails):
    keys = list(dict.fromkeys([*keys[:size], "factory"]))
    pairs = ", ".join(f'"{key}": [1]' for key in keys)
    tokens = f'{{ "s": {{ {pairs} {"," * trails} }} }}'.replace(",", " ,").split()
    gaps = st.sampled_from(["", " ", "\n", ' /* C", */ ', " // C }\n"])
    text = "".join(token + ("" if token == '"factory":' else data.draw(gaps)) for token in tokens)
    new = jsonc.drop(text, ["s", "factory"])
    assert jsonc.loads(new).get("s", {}) == {key: [1] for key in keys if key != "factory"}
    assert new.count("C") == text.count("C")
    assert jsonc.loads(jsonc.put(new, ["s", "factory"], [1])) == jsonc.loads(text)


def test_the_plugin_has_the_packages_version():
    plugin = json.loads((CHECKOUT / "plugin/.claude-plugin/plugin.json").read_text())
    package = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert plugin["version"] == package["version"]
