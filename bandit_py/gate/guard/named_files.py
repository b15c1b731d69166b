"""Finds the changed files that a check names and may run, and which so could be its tests."""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath

from bandit_py.core.shell import ShellCommand
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.scripts import SOURCE_FILE, UNKNOWN_VARIABLE, CheckScripts

MAX_LAUNCHER_WORDS = 30
MAX_FOLDERS = 30
# These lists name what is safe. Any other program may run the files that it is given.
_COMPARERS = frozenset({"test", "[", "grep", "egrep", "fgrep", "rg", "cmp", "diff", "jq"})
_READERS = _COMPARERS | {
    "cat",
    "head",
    "tail",
    "wc",
    "sort",
    "uniq",
    "cut",
    "tr",
    "ls",
    "stat",
    "file",
    "echo",
    "printf",
    "read",
    "true",
    "false",
    "exit",
    "readlink",
    "md5sum",
    "sha256sum",
}
# They only read source files, but obey any other file as their settings.
_LINTERS = frozenset({"ruff", "mypy", "pyright", "flake8", "black", "shellcheck", "gofmt"})
_NAME = re.compile(r"[\w./*?@+-]+")
_LEADING_FOLDERS = re.compile(r"^(\*?/|\.\./)+")


class NamedFiles(CheckScripts):
    """Finds the files that a check names, taking any unknown program for one that runs them."""

    def __init__(self, tree: CommitFiles, command: str) -> None:
        self._calls: list[ShellCommand] = []
        self._unknown: set[ShellCommand] = set()
        super().__init__(tree, [command])

    def among(self, changed: Collection[str]) -> list[str]:
        """Return those of the changed files that the check may do more with than read."""
        compared = _with_sources(call for call in self._calls if self._judges_output(call))
        named = self.paths | self.plugins
        # A shell script is there to run other programs, so its output may be a test's verdict.
        named |= {p for paths in self.judged_scripts.values() for p in paths if p.endswith(".sh")}
        others = [call for call in self._calls if not _only_reads(call)]
        for call in _with_sources(c for c in others if not self._copies_for_readers(c)):
            tested = self.judged_scripts.get(call, set()) if call in compared else set()
            named |= set(self._named_by(call, changed, call in compared)) - tested
        named |= set(filter(None, map(self._tree.target, named)))
        return [path for path in changed if path in named]

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        """Tell whether the pattern occurs in any command of the check or of its scripts."""
        return any(pattern.search(word) for call in self._calls for word in _all_words(call))

    def _copies_for_readers(self, copy: ShellCommand) -> bool:
        """Tell whether this is a `cp` whose copy is read, and is named by nothing else."""
        if copy.words[0] != "cp" or len(copy.words) != 3:
            return False
        name = posixpath.basename(copy.words[2])
        users = {c for c in self._calls if c is not copy and name in " ".join(_all_words(c))}
        others = (c for c in self._calls if c is not copy and not _only_reads(c))
        return bool(users) and users.isdisjoint(_with_sources(others))

    def _judges_output(self, call: ShellCommand) -> bool:
        """Tell whether the command judges what it is given: a tool like `grep`, or a guarded
        script.
        """
        return call.words[0] in _COMPARERS or call in self.script_calls

    def _follow(self, call: ShellCommand) -> bool:
        """Record the call, and follow it. An unknown program's words are tried as commands too."""
        self._calls.append(call)
        is_known = super()._follow(call)
        if is_known or call.words[0] in (*_READERS, "cp") or _is_linter(call):
            return is_known
        self._unknown.add(call)
        for start, word in enumerate(call.words[1:MAX_LAUNCHER_WORDS], 1):
            if " " in word:
                self._read_script(word, call.folder)
            elif not word.startswith("-"):
                launched = replace(call, words=call.words[start:])
                super()._follow(launched)
                if SOURCE_FILE.fullmatch(word):
                    self._add_script(launched, word, "any")
        return False

    def _named_by(
        self, call: ShellCommand, changed: Collection[str], is_compared: bool
    ) -> Iterator[str]:
        """Yield the paths that a call names: in full, by their ending, by glob or by folder.

        `is_compared` means that another command judges the call's output.
        """
        names = _names(call)
        if _is_linter(call):
            names = {name for name in names if not SOURCE_FILE.fullmatch(name)}
        if is_compared or call.words[0] in _READERS:
            names.discard(call.words[0])  # As in `greet | grep hello`, where it is the product.
        if not is_compared:
            names |= _module_files(call)
        paths = set(filter(None, map(call.path, names)))
        yield from paths
        # The script may have changed folder, or may see the project under another path.
        tails = {_LEADING_FOLDERS.sub("", posixpath.normpath(name)) for name in names}
        endings = {ending for tail in tails for ending in _endings(tail) if "/" in tail}
        patterns = [tail for tail in tails if "*" in tail and tail.strip("*/")]
        for file in changed:
            is_program = self._is_program(file)
            if file in tails or file in endings:
                yield file
            elif is_program or "." in posixpath.basename(file):
                forms = _endings(file)
                is_matched = any(fnmatch.filter(forms, pattern) for pattern in patterns)
                if is_matched or not tails.isdisjoint(forms):
                    yield file
            if is_program and call in self._unknown and not paths.isdisjoint(_folders(file)):
                yield file

    def _is_program(self, path: str) -> bool:
        """Tell whether the file is a shell script or is executable."""
        entry = self._tree.files.get(path)
        return path.endswith(".sh") or bool(entry and entry.is_executable)


def _only_reads(call: ShellCommand) -> bool:
    """Tell whether the command is a plain reader, such as `grep`, that writes no file."""
    runs_filter_file = call.words[0] == "jq" and bool({"-f", "--from-file"} & set(call.words))
    return call.words[0] in _READERS and not (call.writes_file or runs_filter_file)


def _is_linter(call: ShellCommand) -> bool:
    """Tell whether the command runs a known linter, directly or as `python -m`."""
    is_module = call.words[1:2] == ("-m",) and len(call.words) > 2
    return posixpath.basename(call.words[2 if is_module else 0]) in _LINTERS


def _with_sources(start: Iterable[ShellCommand]) -> set[ShellCommand]:
    """Return these calls and all whose output reaches one of them."""
    found: set[ShellCommand] = set()
    pending = list(start)
    while pending:
        call = pending.pop()
        if call not in found:
            found.add(call)
            pending += call.sources
    return found


def _all_words(call: ShellCommand) -> tuple[str, ...]:
    """Return a command's words, with its launchers, assignments and standard input."""
    return (*call.prefix, *call.words, *call.inputs)


def _names(call: ShellCommand) -> set[str]:
    """Return each word, and the names inside it, as in `--rules=FILE` or in inline code."""
    words = {UNKNOWN_VARIABLE.sub("*", word) for word in _all_words(call)}
    return words | {name for word in words for name in _NAME.findall(word)}


def _module_files(call: ShellCommand) -> set[str]:
    """Return the files that the command's `-m MODULE` options may run."""
    modules = (word.replace(".", "/") for option, word in pairwise(call.words) if option == "-m")
    return {f"{module}{end}" for module in modules for end in (".py", "/__main__.py")}


def _endings(path: str) -> list[str]:
    """Return `a/b/c`, `b/c` and `c` for `a/b/c`."""
    parts = path.split("/")[-MAX_FOLDERS:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _folders(path: str) -> list[str]:
    """Return every folder above the path, up to and including "."."""
    return [str(folder) for folder in PurePosixPath(path).parents]
