"""The manual's links lead somewhere, and its examples work."""

import json
import re
import shlex

import pytest
import typer
from markdown_it import MarkdownIt

from bandit_py.cli.main import build_app
from bandit_py.core.config.profile import Profile
from bandit_py.store.config_files import read_settings
from tests.kit.counterparts import CHECKOUT

README = CHECKOUT / "README.md"
PAGES = [README, CHECKOUT / "CONTRIBUTING.md", CHECKOUT / "CHANGELOG.md"]
PAGES += sorted(CHECKOUT.glob("docs/*/*.md"))


def fences(page, language):
    tokens = MarkdownIt().parse(page.read_text())
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def commands(page):
    lines = "".join(fences(page, "sh")).replace("\\\n", " ").splitlines()
    typed = [line.replace(" -v ", " ") for line in lines if line.startswith("factory ")]
    return [shlex.split(line, comments=True)[1:] for line in typed]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_listed():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            place = page.parent / target if target else page
            assert place.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(place), f"{page.name} links to #{anchor}"
    paths = [str(page.relative_to(CHECKOUT)) for page in PAGES[1:]]
    assert [path for path in paths if path not in README.read_text()] == []


def test_every_source_file_that_the_internals_name_exists():
    for page in (CHECKOUT / "CONTRIBUTING.md", *CHECKOUT.glob("docs/internals/*.md")):
        for name in re.findall(r"`(\w+/[\w/]+\.py)`", page.read_text()):
            assert (CHECKOUT / name).exists() or (CHECKOUT / "bandit_py" / name).exists(), name


@pytest.fixture(scope="module")
def program():
    return typer.main.get_command(build_app())


def test_every_example_command_is_one_that_the_program_takes(program):
    examples = [words for page in PAGES for words in commands(page)]
    assert len(examples) > 40
    for words in examples:
        command = program
        while words and words[0] in getattr(command, "commands", {}):
            command, words = command.commands[words[0]], words[1:]
        assert command is not program
        command.make_context(command.name, words)


def test_every_flag_that_the_prose_names_exists(program):
    for page in PAGES:
        for name, rest in re.findall(r"`factory ([a-z]+)([^`]*)`", page.read_text()):
            command = program.commands[name]
            family = [command, *getattr(command, "commands", {}).values()]
            known = {o for c in family for p in c.params for o in (*p.opts, *p.secondary_opts)}
            flags = re.findall(r"(?<!\S)--[a-z-]+", re.sub(r'"[^"]*"', "", rest))
            assert set(flags) <= known | {"--help"}, f"{page.name}: factory {name}{rest}"


def test_every_example_config_and_profile_can_be_read():
    read = 0
    for page in PAGES:
        for text in fences(page, "json"):
            keys = json.loads(text if text.lstrip()[0] in "{[" else f"{{{text}}}")
            if {"protocol", "gateway"} & keys.keys():
                least = {"name": "example", "protocol": "acp", "command": "agent"}
                read += bool(Profile.read(least | keys, page.name))
            elif "command" in keys:
                read += bool(read_settings(json.dumps({"checks": [keys]}).encode(), None))
            elif page.name not in ("events.md", "evals.md") and "tests" not in keys:
                read += bool(read_settings(json.dumps(keys).encode(), None))
    assert read > 10


def test_the_readmes_first_card_lands(bare):
    flaky = "from login import works\n\n\ndef test_login():\n    assert works()\n"
    project = bare.create({"login.py": "def works(): return False\n", "tests/test_login.py": flaky})
    project.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(project.root)}
    project.script(work="echo 'def works(): return True' >login.py")
    for words in commands(README):
        if words[0] != "watch":
            project.ok(*(["start", "--drain"] if words[0] == "start" else words))
    assert (project.card()["evidence"], project.card()["repeat"]) == ("proven", 3)
