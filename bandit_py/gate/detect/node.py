"""Detects a Node project's checks: its package scripts, run by the lock file's manager."""

import re

from bandit_py.core.errors import FactoryError
from bandit_py.core.record import read_json_object
from bandit_py.core.shell import shell_commands
from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts

INSTALLERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci --no-audit --no-fund"),
    "npm-shrinkwrap.json": ("npm", "npm ci --no-audit --no-fund"),
}
UNLOCKED = ("npm", "npm install --no-package-lock --no-audit --no-fund")
SCRIPTS = {
    "lint": ("lint",),
    "typecheck": ("typecheck", "type-check", "check-types", "test:types"),
    "build": ("build",),
}
# What makes each runner write a report, as arguments for the end of its command.
REPORTERS = {
    "vitest": "--run --reporter=default --reporter=junit "
    '--outputFile.junit="$FACTORY_REPORTS/vitest.xml"',
    "jest": '--ci --json --outputFile="$FACTORY_REPORTS/jest.json"',
    "playwright test": "--reporter=list,junit",
}
PLAYWRIGHT_REPORT = 'PLAYWRIGHT_JUNIT_OUTPUT_FILE="$FACTORY_REPORTS/playwright.xml"'
# node takes no options after its files, so these go by the environment.
NODE_REPORT = (
    'NODE_OPTIONS="$NODE_OPTIONS --test-reporter=spec --test-reporter-destination=stdout '
    '--test-reporter=junit --test-reporter-destination=\\"$FACTORY_REPORTS/node.xml\\""'
)
# A script that rewrites files, or never ends, is no check.
UNFIT = re.compile(r"no test specified|--fix\b|--write\b|--watch(All)?(\s|$)")


def detect(facts: RepositoryFacts) -> DetectedStack:
    """Return the checks and `setup` that package.json implies, which are none without one."""
    stack = DetectedStack("Node")
    if not facts.has("package.json"):
        return stack
    try:
        package = read_json_object(facts.text("package.json").encode(), "package.json")
    except FactoryError:
        return DetectedStack("Node", missing=["a valid package.json"])
    manager, setup = next((INSTALLERS[name] for name in INSTALLERS if facts.has(name)), UNLOCKED)
    if not stack.require(manager):
        return stack
    if any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces")):
        is_new_yarn = manager == "yarn" and facts.contains("^__metadata:", "yarn.lock")
        stack.setup = "yarn install --immutable" if is_new_yarn else setup
        stack.keep = ("node_modules/",)
    scripts = _usable_scripts(package.get("scripts"))
    if scripts.get("test"):
        stack.add("test", _test_command(manager, scripts["test"]))
    for check_name, names in SCRIPTS.items():
        for name in filter(scripts.get, names):
            stack.add(check_name, f"{manager} run {name}")
    if facts.has("tsconfig.json") and facts.contains('"typescript" *:', "package.json"):
        stack.add("typecheck", "node_modules/.bin/tsc --noEmit")
    return stack


def _usable_scripts(listed: object) -> dict[str, str]:
    """Return the package scripts that can serve as checks, by name."""
    if not isinstance(listed, dict):
        return {}
    texts = {name: text for name, text in listed.items() if isinstance(text, str)}
    return {name: text for name, text in texts.items() if not UNFIT.search(text)}


def _test_command(manager: str, script: str) -> str:
    """Return the command that runs the `test` script, with a report if its runner is known."""
    command = f"{manager} run test"
    last = _last_command(script)
    if re.search(r"\b(node|tsx)\b.* --test(\s|$)", script) and "--test-reporter" not in script:
        return f"{NODE_REPORT} {command}"
    for runner, arguments in REPORTERS.items():
        if re.search(rf"(^|[\s/]){runner}(\.js)?(\s|$)", last):
            if runner == "vitest" and re.search(r"\s(--)?run\b", last):
                arguments = arguments.removeprefix("--run ")
            command += f" -- {arguments}" if manager == "npm" else f" {arguments}"
            return f"{PLAYWRIGHT_REPORT} {command}" if "playwright" in runner else command
    return command


def _last_command(script: str) -> str:
    """Return the words of a script's last command, which gets any arguments that are added."""
    commands = list(shell_commands(script))
    if not commands:
        return ""
    return " ".join((*commands[-1].prefix, *commands[-1].words))
