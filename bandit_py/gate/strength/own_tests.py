"""Narrows a command that runs a suite to one that runs only the card's own test files."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from bandit_py.core.shell import UNKNOWN_TEXT, ShellCommand
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.scripts import CheckScripts
from bandit_py.gate.strength.runners import RUNNERS, Runner
from bandit_py.gate.strength.source_text import parse
from bandit_py.system.git.commits import printable_path

_TEST_DATA = re.compile(r"(^|/)(testdata|_*fixtures_*|__mocks__)/|\.(test-d|tst|d)\.ts$")
_STARTS_RUNNERS = re.compile(r"python[\d.]*|coverage|node|tsx|npm|pnpm|yarn|bun")
_OTHER_RUNNERS = re.compile(r"tox|nox|gotestsum|uvu|jasmine|karma|borp|rspec|phpunit|bats")
_BUILDERS = re.compile(r"tsc|babel|swc|esbuild|rollup|tsup|webpack")
_PATH_OPTIONS = re.compile(
    r"-[cpr]|--(config.*|require|import|(experimental-)?loader|root.*|dir|file|setup.*|project"
    r"|ignore.*|deselect|exclude|env-file)"
)
_VARIABLE = re.compile(r"(\$\w+|\$\{\w+\})")
# A script of package.json finds the project's programs so.
_PACKAGE_PATH = "PATH=$PWD/node_modules/.bin:$PATH"


@dataclass(frozen=True)
class OwnTests:
    """A command that runs only some test files, and the family of languages that they test."""

    command: str
    family: str


def narrow(tree: CommitFiles, command: str, test_files: Collection[str]) -> list[OwnTests]:
    """Return a command for each known runner that `command` starts and that takes these files.

    Runners are also found behind package scripts, make targets and shell scripts. A narrowed
    command may be red where the whole one is green, so run it on the unbroken code first.
    """
    found = []
    builds: list[str] = []
    for call in _Calls(tree, command).calls:
        words = [*call.prefix, *call.words]
        if _BUILDERS.fullmatch(posixpath.basename(call.words[0])) and "--noEmit" not in words:
            builds.append(_shell_text(call.folder, words))
        elif start := _find_runner(call):
            runs = _narrow_call(tree, call, *start, test_files)
            if runs:
                steps = [*builds, *runs]
                text = steps[0] if len(steps) == 1 else " && ".join(f"({s})" for s in steps)
                found.append(OwnTests(text, start[0].family))
    return found


def may_run_suite(tree: CommitFiles, command: str, changed: Collection[str]) -> bool:
    """Tell whether the command starts a test runner, or a script that is not among `changed`."""
    scripts = _Calls(tree, command)
    if any(path in tree.files and path not in changed for path in scripts.paths):
        return True
    for call in scripts.calls:
        program, *arguments = call.words
        name = posixpath.basename(program)
        if _STARTS_RUNNERS.fullmatch(name) and arguments[:1] == ["-m"]:
            name = "".join(arguments[1:2])
        if _find_runner(call) or arguments[:1] in (["test"], ["nextest"]):
            return True
        if _OTHER_RUNNERS.fullmatch(name) and set(map(call.path, arguments)).isdisjoint(changed):
            return True
    return False


def starts_runner(tree: CommitFiles, command: str) -> bool:
    """Tell whether the command starts a known test runner."""
    return any(map(_find_runner, _Calls(tree, command).calls))


def words_run_by(tree: CommitFiles, command: str) -> set[str]:
    """Return the words of all that the command runs, also behind scripts and make targets."""
    return {word for call in _Calls(tree, command).calls for word in (*call.prefix, *call.words)}


def other_calls(tree: CommitFiles, command: str) -> list[str]:
    """Return all that the command runs but known test runners, each program without its folder."""
    calls = (call.words for call in _Calls(tree, command).calls if not _find_runner(call))
    return [" ".join((posixpath.basename(program), *rest)) for program, *rest in calls]


def without_suites(tree: CommitFiles, command: str, changed: Collection[str]) -> str:
    """Return the command with `true` in place of each part of it that may run a suite."""
    root = parse(command, "bash")
    parts = root.find_all(kind="command")
    suites = [part for part in parts if may_run_suite(tree, part.text(), changed)]
    return root.commit_edits([part.replace("true") for part in suites])


class _Calls(CheckScripts):
    """Lists every command that a command runs, each with the launchers of those around it."""

    def __init__(self, tree: CommitFiles, command: str) -> None:
        self.calls: list[ShellCommand] = []
        self._launchers: tuple[str, ...] = ()
        super().__init__(tree, [command])

    def _follow(self, call: ShellCommand) -> bool:
        """Record the call, and then the commands that it runs."""
        outer = self._launchers
        self._launchers += call.prefix
        self.calls.append(replace(call, prefix=self._launchers))
        if call.words[0] in ("npm", "pnpm", "yarn", "bun"):
            self._launchers += ("env", _PACKAGE_PATH)
        elif call.prefix:
            self._launchers += ("env",)  # An inner command may start with assignments.
        is_known = super()._follow(call)
        self._launchers = outer
        return is_known


def _find_runner(call: ShellCommand) -> tuple[Runner, int] | None:
    """Return the runner that the call starts, and how many of its words it takes to start it."""
    names = [posixpath.basename(word) for word in call.words]
    # A launcher's option may have left its value as the first word, as in `uv run --extra dev`.
    follows_option = bool(call.prefix) and call.prefix[-1].startswith("-")
    may_come_later = follows_option or _STARTS_RUNNERS.fullmatch(names[0])
    previous = ["".join(call.prefix[-1:]), *names]
    for index in range(len(names) if may_come_later else 1):
        if previous[index] in ("--with", "install", "add"):
            continue
        for runner in RUNNERS:
            for end in (index + 1, index + 2):
                if re.fullmatch(runner.call, " ".join(names[index:end])):
                    return runner, end
    return None


def _narrow_call(
    tree: CommitFiles, call: ShellCommand, runner: Runner, start: int, test_files: Collection[str]
) -> list[str]:
    """Return the commands that run the runner's share of the files, with the call's options."""
    folder = call.path(".") or ""
    paths = [
        path
        for path in sorted(test_files)
        if re.fullmatch(runner.files, path)
        and path == printable_path(path)  # The log holds the command.
        and (not folder or path.startswith(f"{folder}/"))
        and not _TEST_DATA.search(path)
        and re.search(runner.test_text, tree.text(path) or "", re.MULTILINE)
    ]
    words = [*call.prefix, *call.words[:start], *_kept_options(tree, call, runner, start)]
    if not paths or any(UNKNOWN_TEXT in word for word in words):
        return []
    text = _shell_text(folder, words)
    return [f"{text} {shlex.join(ending)}" for ending in runner.select(tree, folder, paths)]


def _kept_options(
    tree: CommitFiles, call: ShellCommand, runner: Runner, start: int
) -> Iterator[str]:
    """Yield the runner's options with their values, less those that choose tests or reports."""
    option = ""  # The kept option that the next word may be the value of.
    for word in call.words[start:]:
        name = word.partition("=")[0]
        if word == "--":
            return
        if not word.startswith("-"):
            if option and (_PATH_OPTIONS.fullmatch(option) or not _names_tests(tree, call, word)):
                yield word
            option = ""
        elif re.fullmatch(runner.dropped, name):
            option = ""
        else:
            option = word if word == name else ""
            yield word


def _names_tests(tree: CommitFiles, call: ShellCommand, word: str) -> bool:
    """Tell whether a word after an option is a path, a glob or a subcommand, and not its value."""
    if word == "run" or re.search(r"[*$]|\.\.\.", word):
        return True
    path = call.path(word.partition("::")[0])
    return path is None or tree.has(path) or tree.has(path.partition(".")[0])


def _shell_text(folder: str, words: list[str]) -> str:
    """Return shell text that runs the words in the folder. Only plain variables are expanded."""
    quoted = []
    for word in words:
        assignment = re.match(r"\w+=|", word)
        name = assignment[0] if assignment else ""
        parts = filter(None, _VARIABLE.split(word.removeprefix(name)))
        text = "".join(f'"{p}"' if _VARIABLE.fullmatch(p) else shlex.quote(p) for p in parts)
        quoted.append(name + text or "''")
    command = " ".join(quoted)
    return f"cd {shlex.quote(f'./{folder}')} && {command}" if folder else command
