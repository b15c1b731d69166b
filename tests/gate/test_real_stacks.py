"""The real test runners, with the checks that `init` writes for them."""

import json
import re
from pathlib import Path

import pytest

from bandit_py.gate.detect import detect
from tests.gate.running import Runner, adopt, statuses
from tests.kit.counterparts import need, need_program


def package(test):
    return json.dumps({"name": "sums", "private": True, "scripts": {"test": test}})


def script_tests(imports):
    return f"""{imports}
describe("sums", () => {{
  it("adds", () => {{
    assert.equal(add(2, 3), 5);
  }});
  it("keeps", () => assert.equal(add(2, 0), 2));
  it.skip("waits", () => {{}});
}});
"""


REQUIRES = 'const assert = require("node:assert"), { add } = require("./sums.js");'
COMMON_JS = {"sums.js": "exports.add = (a, b) => a - b;\n"}
# Each has its bug, `a - b`, in its first file.
STACKS = {
    "pytest": {
        "sums.py": "def add(a, b):\n    return a - b\n",
        "test_sums.py": "import pytest\nfrom sums import add\n"
        "def test_adds(): assert add(2, 3) == 5\ndef test_keeps(): assert add(2, 0) == 2\n"
        "def test_waits(): pytest.skip()\n",
    },
    "vitest": {
        "sums.js": "export const add = (a, b) => a - b;\n",
        "sums.test.js": script_tests(
            'import { assert, describe, it } from "vitest"; import { add } from "./sums.js";'
        ),
        "package.json": package("vitest"),
    },
    "jest": COMMON_JS | {"sums.test.js": script_tests(REQUIRES), "package.json": package("jest")},
    "node": COMMON_JS
    | {
        "sums.test.js": script_tests(REQUIRES + 'const { describe, it } = require("node:test");'),
        "package.json": package("node --test"),
    },
    "go": {
        "sums.go": "package sums\n\nfunc Add(a, b int) int { return a - b }\n",
        "sums_test.go": """package sums

import "testing"

func TestAdds(t *testing.T) { if Add(2, 3) != 5 { t.Fatal("want 5") } }
func TestKeeps(t *testing.T) { if Add(2, 0) != 2 { t.Fatal("want 2") } }
func TestWaits(t *testing.T) { t.Skip() }
""",
        "go.mod": "module example.com/sums\n\ngo 1.24\n",
    },
    "cargo": {
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
        "tests/sums.rs": "#[test] fn adds() { assert_eq!(sums::add(2, 3), 5); }\n"
        "#[test] fn keeps() { assert_eq!(sums::add(2, 0), 2); }\n#[test] #[ignore] fn waits() {}\n",
        "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "/target\nCargo.lock\n",
    },
}
SHOP = {
    "index.html": "<button onclick=\"this.textContent = 'Bought'\">Buy</button>\n",
    "playwright.config.js": """module.exports = {
  outputDir: "test-results",
  timeout: 0,
  use: {
    baseURL: `http://127.0.0.1:${process.env.FACTORY_PORT}`,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update"],
    },
  },
};
""",
    "shop.spec.js": """const { test, expect } = require("@playwright/test");
test("buys a mug", async ({ page }) => {
  await page.goto("/");
  await page.click("button");
  expect(await page.textContent("button")).toBe("Bought");
});
""",
    "package.json": package("playwright test"),
}


@pytest.fixture
def equip(bare):
    """Puts a stack's programs on the project's PATH, set to stay off the network."""

    def equip(stack):
        folders = []
        if stack in ("go", "cargo"):
            folders = [need("go" if stack == "go" else "rust") / "toolchain/bin"]
            bare.env["GOCACHE"] = str(folders[0].parents[1] / "cache")
        elif stack != "pytest":
            folders = [need("node") / "node/bin", need("node") / "node_modules/.bin"]
            (bare.folder / "node_modules").symlink_to(need("node") / "node_modules")
            bare.env["NODE_PATH"] = str(need("node") / "node_modules")
        bare.env["PATH"] = ":".join([*map(str, folders), bare.env["PATH"]])
        bare.env |= {"GOPROXY": "off", "GOTOOLCHAIN": "local"}
        bare.env |= {"CARGO_NET_OFFLINE": "true", "npm_config_update_notifier": "false"}
        return bare

    return equip


def initialise(project, files, **config):
    """As a user would: the checks are those that `init` writes."""
    project.git("init", "--quiet", "--initial-branch=main")
    project.commit(files)
    project.ok("init")
    project.add_profile("scripted", command="sh", args=[str(project.control / "agent.sh")])
    project.configure(agent="scripted", sandbox="off", **config)
    return json.loads((project.home / "config.json").read_text())["checks"]


@pytest.mark.parametrize("stack", STACKS)
def test_reports_name_each_test_and_a_file_that_cannot_load(equip, stack, monkeypatch):
    project = equip(stack)
    adopt(project.env, monkeypatch)
    runner = Runner(project)
    runner.check_out(STACKS[stack])
    check = detect(runner.git).checks[0]
    outcome = runner.run(check.command, reports=check.reports)
    assert sorted(statuses(outcome).values()) == ["failed", "passed", "skipped"], outcome.output
    (red,) = (case for case in outcome.report.cases.values() if case.status == "failed")
    assert red.name in ("adds", "test_adds", "TestAdds")
    assert "5" in red.message
    assert re.fullmatch(r"(tests/)?\w*sums[\w.]+:\d+", red.place), red
    assert str(project.folder) not in repr(outcome.report)
    assert '"Action"' not in outcome.output

    elsewhere = runner.check_out({next(iter(STACKS[stack])): "package sums\n)(\n"}, "gate-2")
    broken = runner.run(check.command, reports=check.reports, workspace=elsewhere)
    assert list(statuses(broken).values()) == ["failed"], broken.output
    (suite,) = broken.report.cases.values()
    assert suite.is_suite
    assert broken.report.covers(suite, red) is (stack != "node")  # Node 22 names no files.


@pytest.mark.parametrize("stack", ["pytest", "vitest", "go", "cargo"])
def test_a_card_lands(equip, stack):
    project, source = equip(stack), next(iter(STACKS[stack]))
    test = initialise(project, STACKS[stack])[0]
    project.script(work=f"sed -i 's/a - b/a + b/' {source}")
    project.task("Add, do not subtract", "--check", test["command"])
    done = project.drain()
    assert done.returncode == 0, done.stdout + done.stderr
    assert (project.card()["evidence"], project.card()["rounds"]) == ("proven", 1)
    assert project.git("show", "--name-only", "--format=", "main") == source


def test_playwright_runs_against_its_service_and_the_actor_gets_the_screenshot(equip):
    project = equip("playwright")
    project.env["CHROMIUM"] = need_program("chromium")
    del project.env["TMPDIR"]  # Chromium makes a socket there, whose path must be short.
    (check,) = initialise(project, SHOP)
    service = {
        "start": "python -m http.server --bind 127.0.0.1 $FACTORY_PORT",
        "ready": 'bash -c ": </dev/tcp/127.0.0.1/$FACTORY_PORT"',
    }
    project.configure(checks=[check | {"service": service}])
    project.script(
        work="""if [ "$FACTORY_ROUND" = 1 ]; then sed -i s/Bought/Broken/ index.html; fi
        if [ "$FACTORY_ROUND" = 2 ]; then sed -i s/Broken/Bought/ index.html; fi
        echo '<h1>Mugs</h1>' >>index.html"""
    )
    project.task("Add a heading", "--check", "grep Mugs index.html")
    done = project.drain()
    assert done.returncode == 0, done.stdout + done.stderr
    assert project.card()["rounds"] == 2
    prompt = project.prompt()
    assert "buys a mug" in prompt
    (screenshot,) = set(re.findall(r"/\S+/screenshots/\S+\.png", prompt))
    assert Path(screenshot).read_bytes().startswith(b"\x89PNG")
