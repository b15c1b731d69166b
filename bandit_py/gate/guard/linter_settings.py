"""Finds the changed settings of linters, formatters and type checkers, and swaps them."""

import posixpath
import re
from collections.abc import Sequence

from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import compile_globs
from bandit_py.gate.guard.manifests import is_same_data, with_sections
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change, TreeEntry

# The words of a command that runs a linter, or a tool that may hide one.
LINTER = re.compile(
    r"ruff|black|isort|flake8|pylint|pycodestyle|pydocstyle|mypy|(based)?pyright|ty|pyrefly"
    r"|eslint|prettier|biome|oxlint|stylelint|standard|xo|(vue-)?tsc|shellcheck|rubocop|phpstan"
    r"|gofmt|gofumpt|golangci-lint|staticcheck|clippy|rustfmt|fmt|lint|pre-commit|tox|nox"
    r"|yapf|autopep8|dprint|goimports"
)
# In the syntax of .gitignore.
_ALSO_READ_BY_RUNNERS = ("tsconfig*.json", "jsconfig.json")
# These count only for a check that names a linter. Ruff and Prettier skip what git ignores.
_GENERAL_FILES = (".gitignore", ".ignore", ".editorconfig")
_FILES = (
    *_ALSO_READ_BY_RUNNERS,
    # Any language.
    *(".shellcheckrc", ".pre-commit-config.yaml"),
    # Python.
    *("ruff.toml", ".ruff.toml", ".flake8", ".isort.cfg", "pylintrc*", ".pylintrc*", ".pydocstyle"),
    *("mypy.ini", ".mypy.ini", "pyrightconfig.json", "ty.toml", "pyrefly.toml"),
    *("*mypy[-_]baseline*", "**/.mypy/baseline.json", "**/.basedpyright/baseline.json"),
    # JavaScript and TypeScript.
    *("eslint.config.*", ".eslintrc*", ".eslintignore", "eslint-suppressions.json"),
    *("prettier.config.*", ".prettierrc*", ".prettierignore", "biome.json*", ".oxlintrc*"),
    *("stylelint.config.*", ".stylelintrc*", ".stylelintignore", "xo.config.*", ".tsc-baseline*"),
    # Go, Rust, Ruby and PHP.
    *(".golangci.*", "staticcheck.conf", "*clippy.toml", "*rustfmt.toml", ".rubocop*.yml"),
    *("phpstan*.neon*", "psalm*.xml"),
)
# Patterns for the dotted keys of the sections in files that hold other things too.
_INI_SECTIONS = r"flake8(:.*)?|mypy(-.*)?|(tool:)?isort|pycodestyle|pydocstyle|pylint.*"
_SECTIONS = {
    "pyproject.toml": r"tool\.(ruff|black|isort|flake8|pylint|pydocstyle|mypy|(based)?pyright"
    r"|ty|pyrefly)",
    "setup.cfg": _INI_SECTIONS,
    "tox.ini": _INI_SECTIONS,
    "package.json": r"eslintConfig|eslintIgnore|prettier|standard|stylelint|xo",
    "Cargo.toml": r"(workspace\.)?lints",
}


class LinterSettings:
    """The changes to linters' settings that `allow` does not cover."""

    def __init__(self, guarded: GuardedChanges, always_guarded: Sequence[str], named: bool) -> None:
        """Take the project's `guard`, and whether the check names a linter."""
        self._guarded = guarded
        self._files = compile_globs(*_FILES, *(_GENERAL_FILES if named else ()))
        is_test = compile_globs(*conventions.TESTS, *always_guarded).match_file
        self._changes = [
            change
            for change in guarded.changes
            if self._holds_changed_settings(change.path)
            and not (guarded.may_edit(change.path) or is_test(change.path))
        ]
        self.paths = [change.path for change in self._changes]

    def of_base(self) -> dict[str, TreeEntry]:
        """Return the entries that give the candidate the base's tests and the base's settings."""
        base = self._guarded.base
        settings = {c.path: self._entry(c, base, c.before) for c in self._changes}
        return self._guarded.undoing | settings

    def of_candidate(self) -> dict[str, TreeEntry]:
        """Return the entries that give the candidate the base's tests and its own settings."""
        entries = self._guarded.undoing
        for change in self._changes:
            if change.path in entries:
                entries[change.path] = self._entry(change, self._guarded.candidate, change.after)
                if entries[change.path] == change.after:
                    del entries[change.path]
        return entries

    @property
    def are_the_only_edits(self) -> bool:
        """Tell whether no guarded edit can bear on a test runner."""
        is_shared = compile_globs(*_ALSO_READ_BY_RUNNERS).match_file
        return not (any(map(is_shared, self._guarded.touched)) or self.of_candidate())

    def _holds_changed_settings(self, path: str) -> bool:
        """Tell whether the file is a linter's own, or has a linter's section that changed."""
        if self._files.match_file(path):
            return True
        if posixpath.basename(path) not in _SECTIONS:
            return False
        new = self._guarded.candidate.text(path) or ""
        return _merge(path, self._guarded.base.text(path) or "", new) is not None

    def _entry(self, change: Change, source: CommitFiles, whole: TreeEntry) -> TreeEntry:
        """Return the file as it is with the base's tests, given the linters' settings of `source`.

        `whole` is the source's own entry.
        """
        path = change.path
        if posixpath.basename(path) not in _SECTIONS:
            return whole
        text = CommitFiles(source.git, self._guarded.restored).text(path) or ""
        wanted = source.text(path) or ""
        merged = _merge(path, wanted, text)
        if merged is None:
            return self._guarded.undoing.get(path, change.after)
        if is_same_data(path, wanted, merged):
            return whole  # A format check may read this file too.
        return commits.store_file(source.git, path, merged.encode(), executable=False)


def _merge(path: str, source: str, destination: str) -> str | None:
    """Return `destination` with the linters' sections of `source`; None if equal or invalid."""
    try:
        return with_sections(path, source, destination, _SECTIONS[posixpath.basename(path)])
    except ValueError:
        return None
