"""The files that, by each language's habits, measure the code and are not part of it."""

import re
import sys

# In the syntax of .gitignore.
GUARDED = (
    # Any language.
    *("test/", "tests/", "e2e/", "testdata/", "fixtures/", "__fixtures__/", "__snapshots__/"),
    *("*.snap", "*.golden", "*.expected", "expected.*", "expected_*.txt", "*.bats"),
    *("/.github/workflows/", "/.github/actions/", "/.gitlab-ci.yml", "/.circleci/", "/.ci/"),
    *("/Jenkinsfile", "/.pre-commit-config.yaml", "/.husky/", "/.githooks/", "/.bandit/"),
    # Python.
    *("test_*.py", "*_test.py", "tests.py", "conftest.py", "pytest.ini", ".pytest.ini"),
    *("pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "noxfile.py", ".coveragerc"),
    *("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", ".flake8", "pyrightconfig.json"),
    *("sitecustomize.py", "sitecustomize/", "usercustomize.py", "usercustomize/", "*.pth"),
    *("*.dist-info/", "*.egg-info/", "*.pyc", ".venv/"),
    # JavaScript and TypeScript.
    *("__tests__/", "__mocks__/", "cypress/", "*.test.*", "*.spec.*", "*.test-d.ts"),
    *("test.js", "test.[cm]js", "test.ts", "test-*.js", "test-*.[cm]js", "*[-_]test.js"),
    *("*[-_]test.[cm]js", "*[-_]spec.js", "*_spec.rb", "jest.config.*", "jest.setup.*"),
    *("vitest.config.*", "vitest.workspace.*", "vitest.setup.*", "vite.config.*", "setupTests.*"),
    *(".mocharc*", "ava.config.*", "karma.conf.*", "playwright.config.*", "cypress.config.*"),
    *("eslint.config.*", ".eslintrc*", ".eslintignore", "biome.json*", "tsconfig*.json"),
    *(".npmrc", ".yarnrc*", ".nycrc*", ".c8rc*", "bunfig.toml", "node_modules/"),
    # Go, Rust, PHP and Java.
    *("*_test.go", ".golangci.*", "tests.rs", "**/.cargo/config*", "**/.config/nextest.toml"),
    *("*clippy.toml", "phpunit.xml*", "phpunit.dist.xml", "phpstan.neon*", "*Test.php"),
    *("*Test.java", "*Tests.java", "*IT.java", ".mvn/", "junit-platform.properties"),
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
    "setup.cfg": tuple(
        (name,)
        for name in ("tool:pytest", "flake8", "mypy", "coverage:run", "coverage:report", "tox:tox")
    ),
    "package.json": tuple(
        (name,)
        for name in ("scripts", "jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "xo")
    ),
    "composer.json": (("scripts",), ("autoload-dev",)),
    "Cargo.toml": (
        *(("lib", key) for key in ("test", "doctest", "harness")),
        ("test",),
        ("package", "autotests"),
        ("profile", "test"),
    ),
}

# A new top-level module of one of these names would be imported in place of the real one.
PYTHON_RUNNERS = frozenset(
    {"pytest", "_pytest", "py", "pluggy", "iniconfig", "xdist", "coverage", "hypothesis", "mock"}
    | {"tox", "nox", "mypy", "ruff", "flake8", "pylint", "pygments", "packaging"}
    | sys.stdlib_module_names
)

# Where the runner's settings cannot be told from the build's, a change calls for a comparison.
BUILD_FILES = re.compile(r"(^|/)(pom\.xml|(build|settings)\.gradle(\.kts)?|Cargo\.toml|go\.mod)$")
# Likewise a new line that could end or skip tests from inside the product.
WAYS_OUT = re.compile(r"^\+.*(exit|skip|xfail|abort|kill|pytest|unittest)", re.I | re.M)
