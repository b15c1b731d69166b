"""Node: the scripts of package.json, run by the manager that wrote the lock file."""

import re

from bandit_py.core.errors import FactoryError
from bandit_py.core.record import read_json_object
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


def detect(survey: RepositoryFacts) -> DetectedStack:
    stack = DetectedStack("Node")
    if not survey.has("package.json"):
        return stack
    try:
        package = read_json_object(survey.text("package.json").encode(), "package.json")
    except FactoryError:
        return DetectedStack("Node", missing=["a valid package.json"])
    manager, setup = next((INSTALLERS[name] for name in INSTALLERS if survey.has(name)), UNLOCKED)
    if not stack.can_run(manager):
        return stack
    if any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces")):
        is_new_yarn = manager == "yarn" and survey.says("^__metadata:", "yarn.lock")
        stack.setup = "yarn install --immutable" if is_new_yarn else setup
        stack.keep = ("node_modules/",)
    listed = package.get("scripts")
    items = listed.items() if isinstance(listed, dict) else ()
    scripts = {
        name: text for name, text in items if isinstance(text, str) and not UNFIT.search(text)
    }
    if scripts.get("test"):
        stack.add("test", _test_command(manager, scripts["test"]))
    for job, names in SCRIPTS.items():
        for name in filter(scripts.get, names):
            stack.add(job, f"{manager} run {name}")
    if survey.has("tsconfig.json") and survey.says('"typescript" *:', "package.json"):
        stack.add("typecheck", "node_modules/.bin/tsc --noEmit")
    return stack


def _test_command(manager: str, script: str) -> str:
    command, last = f"{manager} run test", re.split(r"&&|\|\||[;|]", script)[-1]
    if re.search(r"\b(node|tsx)\b.* --test(\s|$)", script) and "--test-reporter" not in script:
        return f"{NODE_REPORT} {command}"
    for runner, arguments in REPORTERS.items():
        if re.search(rf"(^|[\s/]){runner}(\.js)?(\s|$)", last):
            if runner == "vitest" and re.search(r"\s(--)?run\b", last):
                arguments = arguments.removeprefix("--run ")
            command += f" -- {arguments}" if manager == "npm" else f" {arguments}"
            return f"{PLAYWRIGHT_REPORT} {command}" if "playwright" in runner else command
    return command
