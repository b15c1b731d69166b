"""Reads from a project's CI files and tox settings how it runs its tests."""

import itertools
import re
import shlex
from collections.abc import Iterator

from bandit_py.core.shell import ShellCommand, shell_commands
from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts
from bandit_py.gate.toml_data import walk

CI_FILES = (
    "/.github/workflows/*.y*ml",
    "/.gitlab-ci.yml",
    "/.circleci/config.yml",
    "/.travis.yml",
    "/azure-pipelines.yml",
)
SCRIPT_KEYS = ("run", "script", "command", "install", "before_script")
MAX_VALUES = 20_000  # YAML's aliases can make a small file endless.
MAX_CANDIDATES = 3
# CI also publishes and deploys, so only these commands are ever taken from it.
TEST_COMMANDS = {
    "Python": r"pytest|python3? (-m (pytest|unittest|django test)|\S*run_?tests?\.py|\S+\.py test)",
    "Node": r"(npm|pnpm|yarn|bun)( run)? (test|unit)[\w:-]*",
    "Go": r"go test",
    "Rust": r"cargo test",
}
# These run few of the tests or none, rewrite what the tests expect, or never end.
UNFIT = re.compile(
    r"[$]|[{]|bench|fuzz|watch|update|lint|type|format|--no-run|--doc\b|--target|--collect|-run\b"
)


def commands(facts: RepositoryFacts) -> Iterator[ShellCommand]:
    """Yield the commands of tox and of the CI files. A file that is not valid has none."""
    tox = facts.ini("tox.ini").get("testenv", {}).get("commands", "")
    yield from shell_commands(re.sub(r"\{posargs:?([^{}]*)\}", r"\1", tox))
    for name in facts.matching(*CI_FILES):
        import yaml

        try:
            data = yaml.safe_load(facts.text(name))
        except (yaml.YAMLError, ValueError, RecursionError):
            continue
        values = list(itertools.islice(walk(data), MAX_VALUES))
        for key, value in reversed(values):  # `walk` goes from the end of a file to its start.
            if key in SCRIPT_KEYS and isinstance(value, str):
                yield from shell_commands(re.sub(r"\$\{\{.*?\}\}", "$CI_VALUE", value))


def add_tests(stack: DetectedStack, calls: list[ShellCommand]) -> None:
    """Add the first few calls that run tests in the stack's language to its candidates."""
    if stack.name not in TEST_COMMANDS or not stack.candidates:
        return
    limit = len(stack.candidates) + MAX_CANDIDATES
    reports = ("-",) if stack.name in ("Go", "Rust") else ()
    for call in calls:
        command = re.sub(r"^coverage run( -[^m]\S*)*", "python3", shlex.join(call.words))
        is_test = re.match(rf"({TEST_COMMANDS[stack.name]})( |$)", command)
        if is_test and not (call.folder or UNFIT.search(command)) and len(stack.candidates) < limit:
            command = re.sub(r"^go test(?!.* -json)", "go test -json", command)
            stack.add("test", stack.environment + command, *reports)
