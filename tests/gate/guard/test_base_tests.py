import pytest

from bandit_py.gate.guard.inline_tests import edited_inline_tests
from bandit_py.gate.guard.manifests import with_base_sections
from bandit_py.gate.guard.scripts import CheckScripts


class FakeTree(dict):
    text = dict.get
    files = property(dict.keys)


FILES = FakeTree(
    {
        "ci/all.sh": '#!/bin/sh\n# A comment, isn\'t it\nset -e\n"$(dirname "$0")/unit.sh"\n',
        "ci/vars.sh": 'ROOT=$(git rev-parse --show-toplevel)\nN=unit\nsh "$ROOT/ci/$N.sh"\n',
        "ci/unit.sh": "",
        "ci/drive.py": "subprocess.run(['sh', 'ci/unit.sh'])",
        "justfile": "test:\n    ./go.sh\nserve:\n    python app.py\n",
        "web/package.json": '{"scripts": {"test": "run-s t:*", "t:a": "node a.js"}}',
        "package.json": '{"scripts": {"pretest": "node gen.js", "test": "npm run u", "u": "./u"}}',
        "web/Makefile": "PY = python3\nall: a\na:\n\t@$(PY) check.py\nb:\n\tpython app.py\n",
    }
)


@pytest.mark.parametrize(
    ("command", "guarded"),
    [
        ("grep -q x app.py && test -f a.txt", set()),
        ("FOO=1 timeout 5 uv run python checks/a.py --fast", {"checks/a.py"}),
        ("python app.py 2>&1 | grep ok", set()),
        ('test "$(./app --version)" = 2', set()),
        ("sh run_tests.sh | grep OK", {"run_tests.sh"}),
        ("bash -c 'cd sub && ./go.sh'", {"sub/go.sh"}),
        ("./ci/all.sh", {"ci/all.sh", "ci/unit.sh"}),
        ("npm test", {"gen.js", "u"}),
        ("make -C web", {"web/Makefile", "web/makefile", "web/GNUmakefile", "web/check.py"}),
        ("pytest checks/a.py::test_x -q", {"checks/a.py"}),
        ("sh ci/vars.sh", {"ci/vars.sh", "ci/unit.sh"}),
        ("R=go.sh; sh ${R}", {"go.sh"}),
        ("for f in ci/u*.sh; do sh $f; done", {"ci/unit.sh"}),
        ('sh "$1"', set()),
        ("python ci/drive.py", {"ci/drive.py", "ci/unit.sh"}),
        ("just test", {"justfile", "Justfile", ".justfile", "go.sh"}),
        ("npm --prefix web t", {"web/a.js"}),
        ("npx jest --config=my.json", {"my.json"}),
        ("yarn mocha -r ./boot.js", {"boot.js"}),
        ("pytest --doctest-modules calc.py", set()),
        ("python -c 'import app' ; /bin/true 'unclosed", set()),
    ],
)
def test_the_scripts_that_a_check_runs(command, guarded):
    assert CheckScripts(FILES, [command]).paths == guarded


def test_a_manifest_keeps_its_bump_and_loses_its_new_test_settings():
    base = '[project]\nversion = "1"\n'
    bumped = base.replace("1", "2")
    assert with_base_sections("pyproject.toml", base, bumped) is None
    assert with_base_sections("pyproject.toml", base, bumped + "[tool.pytest]\nx = 1\n").startswith(
        bumped
    )
    assert "pytest" not in with_base_sections(
        "pyproject.toml", base, base + "[tool.pytest]\nx = 1\n"
    )


RUST = """/// assert_eq!(add(0), 7);
pub fn add(a: i32) -> i32 { a }
#[cfg(test)]
mod tests {
    use super::*;
    const TWO: i32 = 2;
    #[test]
    fn adds() { assert_eq!(add(1), 2, "a brace: }"); }
}
"""


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("{ a }", "{ a + 1 }", False),
        ("use super::*;", "use super::*;\n#[test]\nfn more() {}", False),
        ("{ assert_eq", "{\n        assert_eq", False),
        ("{ assert_eq", "{ // It's plain.\n assert_eq", False),
        ("use super::*;", "impl Sum for Mock {\n fn add(a: i32) -> i32 { a } }", False),
        ("/// assert", "/// Adds.\n/// assert", False),
        ("add(0), 7", "add(0), 0", True),
        ("add(1), 2", "add(1), 1", True),
        ("#[test]", "#[test]\n#[ignore]", True),
        ("#[cfg(test)]", "#[cfg(test)]\n#[cfg(any())]", True),
        ("use super::*;", "fn add(_: i32) -> i32 { 2 }", True),
        ("pub fn", "#[cfg(test)]\nfn add(_: i32) -> i32 { 2 }\n#[cfg(not(test))]\npub fn", True),
        ("TWO: i32 = 2", "TWO: i32 = 1", True),
        ("pub fn", "macro_rules! assert_eq { ($($t:tt)*) => {} }\npub fn", True),
    ],
)
def test_edits_to_tests_inside_rust_source(old, new, edited):
    trees = FakeTree({"lib.rs": RUST}), FakeTree({"lib.rs": RUST.replace(old, new)})
    assert edited_inline_tests(*trees, ["lib.rs"], doctests=False) == ["lib.rs"] * edited
