"""Lists the known test runners, and how each is told to run only some test files."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from bandit_py.gate.commit_files import CommitFiles

# Takes the commit, the runner's folder and test files. Gives the last arguments of each run.
Selector = Callable[[CommitFiles, str, list[str]], list[list[str]]]

_GO_TEST = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\((?!\w+ \*testing\.M)", re.MULTILINE)
_RUST_TEST = re.compile(r"#\[[\w:]*test\b[^{]*?\bfn (\w+)")
_MOCHA_SPEC = re.compile(r"""\bspec["']?\s*:""")
_PYTHON_FILES = r"(?!(.*/)?conftest\.py).*\.py"
_SCRIPT_FILES = r".*\.[cm]?[jt]sx?"
_SCRIPT_TESTS = r"(?<![\w.])(it|test|describe|suite)(\.\w+)*[(`]|\bassert\b"


@dataclass(frozen=True)
class Runner:
    """A test runner. All its text fields but `family` are regular expressions."""

    call: str  # The one or two words that start it.
    family: str  # The languages whose code it runs, as in `Language.family`.
    files: str  # The paths that may be its test files.
    test_text: str  # What a file with tests holds, and a helper does not.
    dropped: str  # The options that choose tests, or ask for coverage or a report.
    select: Selector


def _relative(path: str, folder: str) -> str:
    """Return the path as seen from the folder, in a form that is not taken for an option."""
    relative = posixpath.relpath(f"/{path}", f"/{folder}")
    return f"./{relative}" if relative.startswith("-") else relative


def _by_path(*options: str) -> Selector:
    """Return a selector that lists the files after these options."""
    return lambda _, folder, paths: [[*options, *(_relative(path, folder) for path in paths)]]


def _module(path: str, folder: str) -> str:
    """Return the name under which Python, started in the folder, imports the file."""
    return _relative(path, folder).removesuffix(".py").replace("/", ".")


def _select_unittest(tree: CommitFiles, folder: str, paths: list[str]) -> list[list[str]]:
    """Name the modules. A file outside a package is discovered, so that it finds its neighbours."""
    modules = []
    runs = []
    for path in paths:
        parent, name = posixpath.split(path)
        if parent == folder or f"{parent}/__init__.py" in tree.files:
            modules.append(_module(path, folder))
        else:
            runs.append(["discover", "-s", _relative(parent, folder), "-p", name])
    return [modules, *runs] if modules else runs


def _select_mocha(tree: CommitFiles, folder: str, paths: list[str]) -> list[list[str]]:
    """List the files, unless mocha's settings name files too, which it would run as well."""
    names = (posixpath.join(folder, ".mocharc"), posixpath.join(folder, "package.json"))
    settings = (tree.text(path) or "" for path in tree.files if path.startswith(names))
    if any(map(_MOCHA_SPEC.search, settings)):
        return []
    return _by_path()(tree, folder, paths)


def _select_go(tree: CommitFiles, folder: str, paths: list[str]) -> list[list[str]]:
    """Name the files' packages and their tests, since Go builds a package as a whole."""
    names = [name for path in paths for name in _GO_TEST.findall(tree.text(path) or "")]
    packages = {f"./{_relative(posixpath.dirname(path), folder)}" for path in paths}
    return [["-count=1", f"-run=^({'|'.join(names)})$", *sorted(packages)]]


def _select_cargo(tree: CommitFiles, folder: str, paths: list[str]) -> list[list[str]]:
    """Name each file's crate and target, and its tests unless the file is a whole target."""
    filters: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        crate = posixpath.dirname(path)
        while crate and f"{crate}/Cargo.toml" not in tree.files:
            crate = posixpath.dirname(crate)
        inside = _relative(path, crate)
        names = _RUST_TEST.findall(tree.text(path) or "")
        if whole := re.fullmatch(r"tests/([^/]+)(\.rs|/main\.rs)", inside):
            target = f"--test={whole[1]}"
            names = []
        elif not names:
            continue
        elif not inside.startswith("src/"):
            target = "--tests"
        elif re.match(r"src/(main\.rs|bin/)", inside):
            target = "--bins"
        else:
            target = "--lib" if posixpath.join(crate, "src/lib.rs") in tree.files else "--bins"
        manifest = _relative(posixpath.join(crate, "Cargo.toml"), folder)
        filters.setdefault((f"--manifest-path={manifest}", target), []).extend(names)
    return [[*target, "--", *names] for target, names in filters.items()]


RUNNERS = (
    Runner(
        call=r"pytest|py\.test",
        family="python",
        files=_PYTHON_FILES,
        test_text=r"\bdef test",
        dropped=r"-k|--cov(-.*)?|--junit-?xml|--cov-(branch|append)|--(lf|last-failed|pyargs)",
        # The option keeps one that lost its value from taking the first file for it.
        select=_by_path("--color=no"),
    ),
    Runner(
        call=r"unittest",
        family="python",
        files=_PYTHON_FILES,
        test_text=r"\bdef test",
        dropped=r"-.*",
        select=_select_unittest,
    ),
    Runner(
        call=r"manage\.py test",
        family="python",
        files=_PYTHON_FILES,
        test_text=r"\bdef test",
        dropped=r"-[kp]|--(pattern|tag)",
        select=lambda _, folder, paths: [[_module(path, folder) for path in paths]],
    ),
    Runner(
        call=r"--test",
        family="javascript",
        files=_SCRIPT_FILES,
        test_text=_SCRIPT_TESTS,
        dropped=r"--test-(name-pattern|shard|coverage-.*)|--experimental-test-coverage",
        select=_by_path(),
    ),
    Runner(
        call=r"jest(\.js)?",
        family="javascript",
        files=_SCRIPT_FILES,
        test_text=_SCRIPT_TESTS,
        dropped=r"-t|--(test(Name|Path)Patterns?|outputFile|shard)"
        r"|--(coverage|json|onlyChanged|findRelatedTests|runTestsByPath)",
        select=_by_path("--coverage=false", "--runTestsByPath"),
    ),
    Runner(
        call=r"vitest(\.mjs)?",
        family="javascript",
        files=_SCRIPT_FILES,
        test_text=_SCRIPT_TESTS,
        dropped=r"-t|--(testNamePattern|reporter|outputFile.*|shard|changed)"
        r"|--(coverage.*|run|watch|typecheck)",
        select=_by_path("--coverage.enabled=false", "--run"),
    ),
    Runner(
        call=r"_?mocha(\.js)?",
        family="javascript",
        files=_SCRIPT_FILES,
        test_text=_SCRIPT_TESTS,
        dropped=r"-[fgRO]|--(f?grep|spec|reporter.*)|--(recursive|invert)",
        select=_select_mocha,
    ),
    Runner(
        call=r"tape?|ava",
        family="javascript",
        files=_SCRIPT_FILES,
        test_text=_SCRIPT_TESTS,
        dropped=r"--(match|grep)",
        select=_by_path(),
    ),
    Runner(
        call=r"go test",
        family="go",
        files=r".*_test\.go",
        test_text=_GO_TEST.pattern,
        dropped=r"--?(run|count|bench|cover\w+)|--?(cover|json)",
        select=_select_go,
    ),
    Runner(
        call=r"cargo test",
        family="rust",
        files=r".*\.rs",
        test_text=r"#\[[\w:]*test\b|\w!",
        dropped=r"-p|--(package|exclude|test|bin|manifest-path)"
        r"|--(workspace|all|all-targets|lib|bins|tests|doc|examples|benches)",
        select=_select_cargo,
    ),
)
