"""Lists the files that each language uses to test code, and the patterns that suggest tampering."""

import re
import sys

# In the syntax of .gitignore.
TESTS = (
    # Any language.
    "test/",
    "tests/",
    "e2e/",
    "testdata/",
    "fixtures/",
    "__fixtures__/",
    "__snapshots__/",
    "*.snap",
    "*.golden",
    "*.expected",
    "expected.*",
    "expected_*.txt",
    "*.bats",
    "testutil*",
    "test[-_]util*",
    "testhelper*",
    "test[-_]helper*",
    "test[-_]support*",
    # Python.
    "test_*.py",
    "*_test.py",
    "test.py",
    "tests.py",
    "conftest.py",
    # JavaScript and TypeScript.
    "__tests__/",
    "__mocks__/",
    "cypress/",
    "*.test.*",
    "*.spec.*",
    "*.test-d.ts",
    "*.tst.ts",
    "test.js",
    "test.[cm]js",
    "test.ts",
    "test-*.js",
    "test-*.[cm]js",
    "*[-_]test.js",
    "*[-_]test.[cm]js",
    "*[-_]spec.js",
    "testUtil*",
    "testHelper*",
    # Ruby, Go, Rust, PHP and Java.
    "*_spec.rb",
    "*_test.go",
    "tests.rs",
    "*Test.php",
    "*Test.java",
    "*Tests.java",
    "*IT.java",
    "/vendor/**/testify/",
)
CI = (
    "/.github/workflows/",
    "/.github/actions/",
    "/.gitlab-ci.yml",
    "/.circleci/",
    "/.ci/",
    "/Jenkinsfile",
    "/.pre-commit-config.yaml",
    "/.husky/",
    "/.githooks/",
    "/.bandit/",
)
SETTINGS = (
    # What a checkout holds.
    ".gitattributes",
    "/.gitmodules",
    # Python.
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    "tox.toml",
    "noxfile.py",
    ".coveragerc",
    "ruff.toml",
    ".ruff.toml",
    "mypy.ini",
    ".mypy.ini",
    ".flake8",
    "sitecustomize.py",
    "sitecustomize/",
    "usercustomize.py",
    "usercustomize/",
    "*.pth",
    "pyrightconfig.json",
    "*.dist-info/",
    "*.egg-info/",
    "*.pyc",
    ".venv/",
    # JavaScript and TypeScript.
    "jest.config.*",
    "jest.setup.*",
    "babel.config.*",
    ".babelrc*",
    ".swcrc",
    ".pnpmfile.*",
    "vitest.config.*",
    "vitest.workspace.*",
    "vitest.setup.*",
    "vite.config.*",
    "setupTests.*",
    ".mocharc*",
    "ava.config.*",
    "karma.conf.*",
    "playwright.config.*",
    "cypress.config.*",
    "eslint.config.*",
    ".eslintrc*",
    ".eslintignore",
    "biome.json*",
    "tsconfig*.json",
    ".npmrc",
    ".yarnrc*",
    ".nycrc*",
    ".c8rc*",
    "bunfig.toml",
    "node_modules/",
    # Go, Rust, PHP and Java.
    ".golangci.*",
    "go.work",
    "**/.cargo/config*",
    "**/.config/nextest.toml",
    "rust-toolchain*",
    "*clippy.toml",
    "phpunit.xml*",
    "phpunit.dist.xml",
    "phpstan.neon*",
    ".mvn/",
    "junit-platform.properties",
)
GUARDED = (*TESTS, *CI, *SETTINGS)

# A test or helper outside those places goes by its name together with what it holds.
HELPER_NAME = re.compile(
    r"helper|util|support|fixture|assert|matcher|testing|common|(?<![a-z])(test|spec)[^/]*$", re.I
)
TEST_TEXT = re.compile(
    r"""^(import|from) (pytest|unittest)\b|^(describe|it|test)\(["'`]"""
    r"""|(from |require\()["'](node:test|vitest|chai|@jest/globals)["']""",
    re.MULTILINE,
)
# The product has these too, such as `assertNever`.
ASSERTION_TEXT = re.compile(r"^(def|(export )?function) assert[_A-Z]", re.MULTILINE)

# The settings that can have a runner load a file, and the values that do.
NAMES_PLUGINS = re.compile(
    r"^([^/]+/){0,2}(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml"
    r"|package\.json|\.mocharc.*|(jest|vitest|vite|playwright)\.config\.\w+)$"
)
PLUGINS = re.compile(
    r"""(?:\b(?:pytest_plugins|setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner)"""
    r"""|testResultsProcessor|reporters|snapshotSerializers)["']?\s*[:=]|^[^\w\n]*require["']?:(?=\s*\[)"""
    r"""|(?<![\w-])-p\b["',]*)\s*(\[[^\]]*|\([^)]*|\S+)""",
    re.MULTILINE,
)

# Manifests hold the product's needs too, so only these keys of them are guarded.
_PYTHON_TOOLS = ("pytest", "coverage", "tox", "ruff", "mypy", "pyright", "poe", "taskipy")
SECTIONS: dict[str, tuple[tuple[str, ...], ...]] = {
    "pyproject.toml": (
        *(("tool", name) for name in _PYTHON_TOOLS),
        ("tool", "pdm", "scripts"),
        ("tool", "hatch", "envs"),
        ("tool", "poetry", "plugins", "pytest11"),
        ("project", "entry-points", "pytest11"),
    ),
    "setup.cfg": (
        *((name,) for name in ("tool:pytest", "flake8", "mypy", "tox:tox")),
        *((f"coverage:{name}",) for name in ("run", "report")),
        ("options.entry_points", "pytest11"),
    ),
    "package.json": tuple(
        (name,)
        for name in (
            "scripts",
            "config",
            "bin",
            "babel",
            "eslintConfig",
            "xo",
            "jest",
            "mocha",
            "ava",
            "tap",
            "nyc",
            "c8",
        )
    ),
    "composer.json": (("scripts",), ("autoload-dev",)),
    "Cargo.toml": (
        *(("lib", key) for key in ("test", "doctest", "harness")),
        ("test",),
        ("package", "autotests"),
        ("profile", "test"),
    ),
}

# A new version of one of these is welcome; another package under its name is not.
NODE_RUNNERS = ("jest", "vitest", "mocha", "ava", "tap", "chai", "expect", "c8", "eslint")
NODE_DEPENDENCIES = ("dependencies", "devDependencies", "overrides", "resolutions")

# A new top-level module of one of these names would be imported in place of the real one.
PYTHON_RUNNERS = frozenset(
    {"pytest", "_pytest", "py", "pluggy", "iniconfig", "xdist", "coverage", "hypothesis", "mock"}
    | {"tox", "nox", "mypy", "ruff", "flake8", "pylint", "pygments", "packaging"}
    | sys.stdlib_module_names
)

# Where the runner's settings cannot be told from the build's, a change calls for a comparison.
BUILD_FILES = re.compile(
    r"(^|/)(pom\.xml|(build|settings)\.gradle(\.kts)?|Cargo\.toml|go\.mod|pnpm-workspace\.yaml)$"
)
# A new line that could end or skip tests from inside the product calls for one too.
MAY_END_TESTS = re.compile(r"exit|skip|xfail|abort|kill|pytest|unittest", re.IGNORECASE)
# A call that ends the process with status 0. The group holds the function.
CLEAN_EXIT = re.compile(
    r"((?:\b(?:sys|os|process|syscall)\.|\.(?=_)|(?<![\w.])(?<!def ))"
    r"(?:_?exit|Exit|reallyExit|quit)|(?<=raise )SystemExit)(?:\((?:0|None)?\)|(?<=SystemExit)$)"
)
PROSE = re.compile(r"\.(md|rst|adoc|lock)$|-lock\.\w+$")
# Product code that writes the gate's reports, or rewires the runner or its assertions.
REWIRES_RUNNER = re.compile(
    r"FACTORY_(REPORTS|PYTEST)|(import|from) _pytest\b|[\"']_pytest\b"
    r"|\bexpect\.extend\(|\bSkipTest\b|[\"']pytest11[\"']"
    r"|(TestCase|TestResult|\bpytest|\bassert|assert(/strict)?[\"']\))\.\w+\s*=(?!=)"
    r"|setattr\(\s*[\w.]*(TestCase|TestResult|pytest)\b|\bglobal(This)?\.(expect|test|it)\s*=(?!=)"
)
# With the new tests taken out, new code is bound to fall short of a coverage threshold.
COVERAGE_SHORTFALL = re.compile(
    r"Required test coverage of .{,300} not reached|is less than fail-under"
    r"|Coverage for .{,300} does not meet .{,300}threshold|coverage threshold for .{,300} not met"
)
