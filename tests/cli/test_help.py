"""The command line as one product."""

import importlib
import json
import re

import typer

from bandit_py.cli.main import COMMANDS, build_app


def every_command(command=None):
    command = command or typer.main.get_command(build_app())
    yield command
    for child in getattr(command, "commands", {}).values():
        yield from every_command(child)


def test_the_everyday_commands_and_flags_come_first(bare):
    names = re.findall(r"^│ ([a-z]+) ", bare.ok("--help"), re.MULTILINE)
    assert names[:5] == ["init", "task", "start", "watch", "card"]
    usage = bare.ok("task", "--help")
    assert "task [OPTIONS] [TITLE] " in usage
    assert not re.search(r"<\w+>", usage)  # Python's types are not for users.
    assert re.findall(r"^│ (--[a-z]+) ", usage, re.MULTILINE)[:2] == ["--accept", "--check"]


def test_another_tools_command_name_leads_to_ours(bare):
    refused = bare.run("status")
    assert (refused.returncode, "Try: factory board" in refused.stderr) == (2, True)


def test_a_flag_takes_the_same_kind_of_value_everywhere():
    kinds = {}
    for parameter in (p for command in every_command() for p in command.params if not p.hidden):
        if parameter.param_type_name == "argument":
            assert re.fullmatch(r"[A-Z]+(\[:[A-Z]+\])?", parameter.metavar)  # Typer adds the rest.
        else:
            assert parameter.help
            kinds.setdefault(parameter.opts[0], set()).add(parameter.metavar)
    # The refiner's edits have numbers, while only one document waits at a time, and a chat
    # has its question as the message.
    assert {flag for flag, values in kinds.items() if len(values) > 1} == {"--approve", "--ask"}


def test_the_crew_and_a_wait_can_be_read_by_a_script(project):
    crew = json.loads(project.ok("serf", "db", "--mission", "Schemas", "--json"))
    members = [*crew, *(child for member in crew for child in member["children"])]
    assert {member["name"]: member["mission"] for member in members}["db"] == "Schemas"
    project.task()
    assert "Waiting for #1..." in project.run("wait", 1, "--timeout", 0).stderr
    project.ok("cancel", 1)
    waited = project.run("wait", 1, "--json")
    assert waited.returncode == 1
    assert [(card["id"], card["column"]) for card in json.loads(waited.stdout)] == [
        (1, "cancelled")
    ]


def test_each_command_lies_in_the_folder_of_its_group():
    for group, commands in COMMANDS.items():
        [folder] = {location.partition(".")[0] for location in commands.values()}
        assert f'"{group}"' in importlib.import_module(f"bandit_py.cli.{folder}").__doc__
