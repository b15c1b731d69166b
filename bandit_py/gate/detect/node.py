"""Detects a Node project's checks: its package scripts, run by the lock file's manager."""

import re
import shlex
import shutil
from collections.abc import Iterator

from bandit_py.core.shell import shell_commands
from bandit_py.gate.detect.repository import DetectedStack, RepositoryFacts
from bandit_py.gate.detect.scripts import final_calls, package_scripts, read_package, script_called

INSTALLERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci --no-audit --no-fund"),
    "npm-shrinkwrap.json": ("npm", "npm ci --no-audit --no-fund"),
}
UNLOCKED = ("npm", "npm install --no-package-lock --no-audit --no-fund")
TEST_SCRIPTS = ("test", "tests", "test:unit", "test-unit", "unit", "test:node", "test:ci")
RUNNER = re.compile(
    r"(vitest|jest|_?mocha|ava|tape?|uvu|jasmine|borp|(node|tsx) (.* )?--test)( |$)"
)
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


def detect(facts: RepositoryFacts) -> list[DetectedStack]:
    """Return the ranked ways to install and run the checks of package.json, if there is one."""
    if not facts.has("package.json"):
        return []
    empty = DetectedStack("Node")
    if (package := read_package(facts)) is None:
        empty.leave_out("a valid package.json", "Mend it")
        return [empty]
    needs_setup = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    ways = []
    for manager, setup in _installers(facts, str(package.get("packageManager"))):
        stack = DetectedStack("Node")
        if needs_setup:
            stack.setup = setup
            stack.keep = ("node_modules/",)
        _add_checks(stack, facts, manager)
        if stack not in ways:
            ways.append(stack)
    if not ways:
        empty.require("npm")
    return ways or [empty]


def _installers(facts: RepositoryFacts, pinned: str) -> Iterator[tuple[str, str]]:
    """Yield each package manager that can be started here with its `setup`, best first."""
    for lock in filter(facts.has, INSTALLERS):
        manager, setup = INSTALLERS[lock]
        if manager == "yarn" and facts.contains("^__metadata:", lock):
            setup = "yarn install --immutable"
        if shutil.which(manager):
            yield manager, setup
        elif shutil.which("npx") and "--immutable" not in setup:  # npm has only the old Yarn.
            version = re.match(rf"{manager}@[\d.]+", pinned)
            fetched = f"npx --yes {version[0] if version else manager}"
            yield fetched, setup.replace(manager, fetched, 1)
    if shutil.which("npm"):
        yield UNLOCKED
        yield "npm", f"{UNLOCKED[1]} --legacy-peer-deps --ignore-scripts"


def _add_checks(stack: DetectedStack, facts: RepositoryFacts, manager: str) -> None:
    """Add the candidates that the package's scripts give when `manager` runs them."""
    scripts = {
        name: text for name, text in package_scripts(facts).items() if not UNFIT.search(text)
    }
    for name in list(filter(scripts.get, TEST_SCRIPTS))[:2]:
        command = _with_report(facts, scripts, manager, name)
        stack.add("test", command)
        if "build" in scripts:  # The tests may import what it builds.
            stack.add("test", f"{manager} run build && {command}")
        stack.add("test", f"{manager} run {name}")
    # The last resort is the runner alone, without the linters and browsers around it.
    for call in final_calls(facts, "npm test"):
        command = " ".join(_as_written(word, scripts) for word in call.words)
        if RUNNER.match(command) and not UNFIT.search(command) and command != scripts.get("test"):
            variables = "".join(f"{w} " for w in call.prefix if re.fullmatch(r"\w+=[\w./=-]*", w))
            stack.add("test", f'{variables}PATH="$PWD/node_modules/.bin:$PATH" {command}')
            break
    for check_name, names in SCRIPTS.items():
        for name in filter(scripts.get, names):
            stack.add(check_name, f"{manager} run {name}")
    if facts.has("tsconfig.json") and facts.contains('"typescript" *:', "package.json"):
        stack.add("typecheck", "node_modules/.bin/tsc --noEmit")


def _as_written(word: str, scripts: dict[str, str]) -> str:
    """Quote a word for the shell, unless it is a glob that the scripts leave to the shell."""
    is_bare = any(word in script.split() for script in scripts.values())
    return word if "*" in word and is_bare else shlex.quote(word)


def _with_report(facts: RepositoryFacts, scripts: dict[str, str], manager: str, name: str) -> str:
    """Return the command that runs the script `name`, with a report if its runner is known."""
    command = f"{manager} run {name}"
    programs = "\n".join(" ".join(call.words) for call in final_calls(facts, command))
    if re.search(r"\b(node|tsx)\b.* --test(\s|$)", programs) and "--test-reporter" not in programs:
        return f"{NODE_REPORT} {command}"
    if reporting := _with_arguments(scripts, manager, name):
        return reporting
    # Arguments reach only a script's last command, so a chain of scripts is called link by link.
    links = [link.strip() for link in scripts[name].split("&&")]
    calls = [re.fullmatch(r"(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)", link) for link in links]
    inner = [call[1] for call in calls if call and call[1] in scripts]
    if len(inner) == len(links) and scripts.keys().isdisjoint((f"pre{name}", f"post{name}")):
        parts = {link: _with_arguments(scripts, manager, link) for link in inner}
        if sum(map(bool, parts.values())) == 1:  # Two would write the same file.
            return " && ".join(part or f"{manager} run {link}" for link, part in parts.items())
    return command


def _with_arguments(scripts: dict[str, str], manager: str, name: str) -> str | None:
    """Return the script's command with a reporter's arguments, if it ends in a known runner."""
    command = f"{manager} run {name}" + (" --" if manager == "npm" else "")
    unseen = dict(scripts)
    while calls := list(shell_commands(unseen.pop(name, ""))):
        last = calls[-1]
        if (inner := script_called(last)) and inner in unseen:
            name = inner
            if last.words[0] == "npm" and "--" not in last.words:
                command += " --"  # Each npm on the way takes one.
            continue
        text = " ".join((*last.prefix, *last.words))
        for runner, arguments in REPORTERS.items():
            if re.search(rf"(^|[\s/]){runner}(\.js)?(\s|$)", text):
                if runner == "vitest" and re.search(r"\s(--)?run\b", text):
                    arguments = arguments.removeprefix("--run ")
                variable = f"{PLAYWRIGHT_REPORT} " if "playwright" in runner else ""
                return f"{variable}{command} {arguments}"
    return None
