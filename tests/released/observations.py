"""Observes what the program offers to scripts, as data that two releases can be compared by."""

import json
import shlex
import shutil
from pathlib import Path

import typer

from bandit_py.cli.main import build_app
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.settings import Settings
from tests.mcp.client import serving

FIXTURES = Path(__file__).parents[1] / "fixtures"
FORMAT_1_EVENTS = 772  # The fixture grows, and these lines are the released ones.
READING_COMMANDS = (
    "board",
    "report --hours 100000",
    "tree",
    "serf",
    "skill list",
    "bandit",
    "refine --history",
    "confidence",
    "eval list",
    "measure list",
    "lever list",
    "card 1",
    "card 2",
    "card 3",
    "wait 1 2",
)
# Run in this order, on one project. Each command is here at least once.
SESSION = (
    "init",
    "init nonsense",
    "task Lands --check 'test -f 1.txt' --json",
    "task Waits --check 'test -f 2.txt' --review",
    "task Fails --check false",
    "task ''",
    "task Late --after 99",
    "approve 1",
    "retry 1",
    "open 1",
    "revert 1",
    "wait 1 --timeout 0.01",
    "edit 1 --priority 1",
    "edit 1",
    "pause",
    "resume",
    "stop",
    "start --drain",
    "start --workers 0",
    "card 1",
    "card 99",
    "diff 1",
    "open 2 --json",
    "why 1.txt --json",
    "why absent.txt",
    "events --card 1",
    "wait 1 --json",
    "wait 3",
    "verify 1 --json",
    "verify 3",
    "check factory/2 --base main --check 'test -f 2.txt' --json",
    "check factory/2 --base main --check false",
    "check factory/2",
    "approve 3",
    "strike 3",
    "approve 2",
    "cancel 1",
    "retry 3 Again",
    "cancel 3",
    "revert 1",
    "start --drain",
    "chat actor 'Use tabs.' --always",
    "chat nobody Hello",
    "ask 'What is this?' --json",
    "review nonsense..range",
    "run",
    "plan --approve",
    "spec --approve",
    "context nonsense",
    "principles --approve",
    "import absent.md",
    "harnesses remove absent",
    "harnesses test scripted --json",
    "serf helper",
    "skill add absent",
    "panes nonsense",
    "spawn ''",
    "worker",
    "eval resume",
    "refine --approve 9",
    "measure add files 'ls | wc -l' --repeat 1",
    "measure read files --json",
    "measure read absent",
    "lever add more --measure files",
    "lever thaw more",
    "lever remove more",
    "measure remove files",
    "install nonsense",
    "migrate",
    "clean --dry-run",
    "clean",
    "replay",
    "demo --nonsense",
    "watch --nonsense",
    "mcp --nonsense",
    "doctor --nonsense",
    ". --nonsense",
    "nonsense",
    "--version",
)
PROSE_IN_SCHEMAS = ("title", "description")


def commands():
    """Return each command's arguments and flags, by the words that name the command."""
    return dict(_commands("factory", typer.main.get_command(build_app())))


def _commands(name, command):
    parameters = {}
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        facts = {
            "required": parameter.required,
            "repeats": parameter.multiple or parameter.nargs != 1,
            "takes_value": not getattr(parameter, "is_flag", False),
            "default": json.loads(json.dumps(parameter.default, default=str)),
        }
        if parameter in arguments:
            parameters[f"argument {arguments.index(parameter) + 1}"] = facts
        else:
            parameters |= dict.fromkeys(parameter.opts + parameter.secondary_opts, facts)
    yield name, parameters
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {child}", subcommand)


def files():
    """Return the schemas of the JSON files that people write."""
    return {
        "config": _plain_schema(Settings.model_json_schema()),
        "profile": _plain_schema(Profile.model_json_schema()),
    }


def mcp_tools(project):
    with serving(project) as client:
        tools = client.result(client.send("tools/list"))["tools"]
    return {tool["name"]: _plain_schema(tool["inputSchema"]) for tool in tools}


def _plain_schema(schema, top=None):
    """Return a JSON schema without its prose, and without the names of our classes."""
    top = top or schema
    if "$ref" in schema:
        schema = top["$defs"][schema["$ref"].rpartition("/")[2]] | schema
    plain = {}
    for key, value in schema.items():
        if key == "properties":
            plain[key] = {name: _plain_schema(part, top) for name, part in value.items()}
        elif key in ("anyOf", "prefixItems"):
            plain[key] = [_plain_schema(part, top) for part in value]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            plain[key] = _plain_schema(value, top)
        elif key not in ("$ref", "$defs", *PROSE_IN_SCHEMAS):
            plain[key] = value
    return plain


def readings(project):
    """Return what each reading command prints as JSON on the format-1 log."""
    project.git("init", "--quiet", "--initial-branch=main")
    project.commit({"README.md": "Another history, so the log's commits are gone.\n"})
    shutil.copytree(FIXTURES / "format-1", project.home)
    log = project.home / "events/000001.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:FORMAT_1_EVENTS]))
    return {command: _run(project, f"{command} --json") for command in READING_COMMANDS}


def session(project):
    """Return the exit status of each command of a session, and the shape of its JSON."""
    project.configure(rounds=1)
    project.script(work="echo made >$FACTORY_CARD.txt", ask="echo 'A project.'")
    seen = {}
    for number, command in enumerate(SESSION, 1):
        result = _run(project, command)
        seen[f"{number}: {command}"] = result | {"json": _shape(result["json"])}
    return seen


def _run(project, command):
    done = project.run(*shlex.split(command))
    printed = done.stdout.replace(str(project.folder), "FOLDER")
    is_json = "--json" in command and printed.strip()
    return {"status": done.returncode, "json": json.loads(printed) if is_json else None}


def _shape(value):
    """Return the value with a type's name in the place of each text and fraction."""
    if isinstance(value, dict):
        return {key: _shape(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_shape(part) for part in value]
    if isinstance(value, str | float):
        return type(value).__name__
    return value
