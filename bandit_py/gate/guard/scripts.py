"""Finds the scripts and makefiles that checks run, also through one another."""

import fnmatch
import json
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from bandit_py.core.shell import ShellCommand, shell_commands
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.guard.makefiles import included_files, recipes

MAX_SCRIPTS = 200

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {"just": ("justfile", "Justfile", ".justfile"), "task": ("Taskfile.yml",)}
_SHELLS = r"(ba|da|z|k)?sh|source|\."
_INTERPRETERS = r"python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|java|Rscript"
SELECTING_RUNNERS = re.compile(r"pytest|py\.test|unittest|mocha|jest|vitest|bats|phpunit|--test")
SOURCE_FILE = re.compile(r".*\.(py|[cm]?[jt]sx?|sh|bash|rb|pl|php|java|R|bats|go|rs)")
_COUNTING_RUNNERS = frozenset({"pytest", "unittest", "mocha", "jest", "vitest", "--test"})
_TEST_LIKE_NAME = r"(?i)test|check|verif|spec|assert|lint|eval|valid|accept"
_LOADING_OPTION = r"-[cr]|--(config|require|import|loader|test-reporter|setupFiles\w*)"
# With these, the files that a runner is given are the product's.
_NAMES_PRODUCT = frozenset({"--doctest-modules", "--findRelatedTests", "related"})
_PACKAGE_WORDS = frozenset({"run", "run-script", "exec", "dlx", "x"})
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all")
UNKNOWN_VARIABLE = re.compile(r"\$\w+|\$\{[^}]*\}")
_QUOTED_SCRIPT = r"(?<![\w./-])[\w./-]+\.(?:ba)?sh\b"


# How a command uses a file: a shell runs it, it runs as a script in any language, or a test
# runner loads it.
_Use = Literal["shell", "any", "loaded"]


class CheckScripts:
    """Finds the scripts, makefiles and plugins that some commands run, and lists them in `paths`.

    `paths` may name files that the tree lacks, since adding one of those changes the check too.
    """

    def __init__(self, tree: CommitFiles, commands: Iterable[str]) -> None:
        self.paths: set[str] = set()
        self.plugins: set[str] = set()  # Python modules, as paths with no suffix.
        self.folders: set[str] = set()  # Where Python would look for modules first.
        self.counts_tests = False  # A runner that always says how many tests ran.
        self.script_calls: set[ShellCommand] = set()  # The commands that run one of `paths`.
        self.judged_scripts: dict[
            ShellCommand, set[str]
        ] = {}  # Left out of `paths`, as the product's.
        self._runs_tests = False
        self._added = set[tuple[str, str]]()
        self._tree = tree
        self._seen = set[tuple[str, str]]()
        for command in commands:
            self._read_script(command)

    @property
    def runs_tests_or_scripts(self) -> bool:
        """Tell whether the commands run a test runner, or any script of the project."""
        return self._runs_tests or bool(self.paths)

    def _read_script(self, script: str, folder: str = "", own_folder: str = ".") -> None:
        """Follow each command of a shell script that runs in `folder`, unless that was done."""
        if (script, folder) not in self._seen and len(self._seen) < MAX_SCRIPTS:
            self._seen.add((script, folder))
            for call in shell_commands(script, folder, own_folder):
                self._follow(call)

    def _follow(self, call: ShellCommand) -> bool:
        """Add the scripts that the call runs, and tell whether its program is a known one."""
        program, *arguments = call.words
        name = posixpath.basename(program)
        operands = [word for word in arguments if not word.startswith("-")]
        self._note_runner_and_folders(call)
        if "/" in program:
            self._add_script(call, program, "any")
        if name in ("make", "gmake", "$(MAKE)"):
            self._follow_make(call)
        elif name in _PACKAGE_MANAGERS or (name == "bun" and "run" in arguments):
            self._follow_package(call)
        elif name in _TASK_FILES:
            self._follow_tasks(call, _TASK_FILES[name])
        elif re.fullmatch(_SHELLS, name) and operands:
            self._follow_shell(call, operands)
        elif any(SELECTING_RUNNERS.fullmatch(word) for word in (name, *arguments[:3])):
            self._follow_runner(call, operands)
        elif re.fullmatch(_INTERPRETERS, name) and operands:
            self._follow_interpreter(call, operands)
        else:
            return False
        return True

    def _note_runner_and_folders(self, call: ShellCommand) -> None:
        """Record whether the call runs tests, and the folders that it puts on Python's path."""
        program, *arguments = call.words
        first_words = (posixpath.basename(program), *arguments[:4])
        if _COUNTING_RUNNERS.intersection(first_words) or call.words[:2] == ("cargo", "test"):
            self.counts_tests = True
        if self.counts_tests or "test" in arguments[:2]:
            self._runs_tests = True
        self.folders.update(filter(None, map(call.path, call.search_path.split(":"))))
        if call.folder:
            self.folders.add(posixpath.normpath(call.folder))

    def _follow_shell(self, call: ShellCommand, operands: list[str]) -> None:
        """Read the text after a shell's `-c`, or else add the scripts that the shell is given."""
        if any(re.fullmatch(r"-\w*c", word) for word in call.words[1:]):
            self._read_script(operands[0], call.folder)
            return
        if operands[0] == "pipefail":
            operands = operands[1:]
        quoted = [word for word in operands[1:] if re.fullmatch(_QUOTED_SCRIPT, word)]
        for word in (*operands[:1], *quoted):
            self._add_script(call, word, "shell")

    def _follow_runner(self, call: ShellCommand, operands: list[str]) -> None:
        """Add the test files, settings and plugins that a test runner's arguments name."""
        words = [part for word in call.words for part in word.split("=", 1)]
        for option, value in pairwise(words):
            if re.fullmatch(_LOADING_OPTION, option):
                self._add_script(call, value)
            elif option == "-p":
                module = call.path(value.replace(".", "/"))
                if module:
                    self.plugins.add(module)
        if _NAMES_PRODUCT.isdisjoint(words):
            for word in filter(SOURCE_FILE.fullmatch, (w.partition("::")[0] for w in operands)):
                self._add_script(call, word)

    def _follow_interpreter(self, call: ShellCommand, operands: list[str]) -> None:
        """Add the script that an interpreter runs, or its `-m` module if named like a test."""
        if "-m" in call.words:
            if re.search(_TEST_LIKE_NAME, operands[0]) and operands[0] != "doctest":
                self._add_script(call, operands[0].replace(".", "/") + ".py")
        elif not {"-c", "-e", "-p", "-r", "--eval"}.intersection(call.words[1:3]):
            self._add_script(
                call, next(filter(SOURCE_FILE.fullmatch, operands), operands[0]), "any"
            )

    def _add_script(self, call: ShellCommand, word: str, use: _Use = "loaded") -> None:
        """Add the files that a word names to `paths`, and follow the scripts that they run.

        In `./app | grep ok` the script is the product and is left out, unless named like a test.
        """
        for path in self._matching_paths(call.path(word) or ""):
            if call.is_output_read and not re.search(_TEST_LIKE_NAME, path):
                self.judged_scripts.setdefault(call, set()).add(path)
                continue
            self.script_calls.add(call)
            key = (path, f"{call.folder} {use}")
            if key in self._added:
                continue
            self._added.add(key)
            self.paths.add(path)
            if use == "any":
                self.folders.add(posixpath.dirname(path))
            if use != "loaded":
                self._follow_file(call, path, use)

    def _follow_file(self, call: ShellCommand, path: str, use: _Use) -> None:
        """Read a shell script's commands, or add the shell scripts that another file names."""
        text = self._tree.text(path) or ""
        is_other_language = SOURCE_FILE.fullmatch(path) and not re.search(_QUOTED_SCRIPT, path)
        may_be_shell = re.match(r"#!.*sh\b|(?!#!)", text) and not is_other_language
        if use == "shell" or may_be_shell:
            if "\0" not in text:
                own_folder = posixpath.relpath(f"/{path}/..", f"/{call.folder}")
                self._read_script(text, call.folder, own_folder)
            return
        for script in re.findall(_QUOTED_SCRIPT, text):
            self._add_script(call, script, "shell")

    def _matching_paths(self, path: str) -> list[str]:
        """Return the path, or the files that it may mean if it has a glob or an unknown variable.

        Such a variable may stand for any folder, or for any part of a name.
        """
        pattern = UNKNOWN_VARIABLE.sub("*", path)
        if "*" not in pattern:
            return [path] if path else []
        if not posixpath.splitext(pattern)[0].strip("*/"):
            return []
        forms = {pattern, pattern.removeprefix("*/")}
        return [found for form in forms for found in fnmatch.filter(self._tree.files, form)]

    def _follow_package(self, call: ShellCommand) -> None:
        """Read the scripts of package.json that the call runs, with their pre and post scripts."""
        options = dict(pairwise(call.words))
        place = next(filter(None, map(options.get, ("--prefix", "--cwd", "-C", "-w"))), "")
        call = replace(call, folder=posixpath.join(call.folder, place))
        words = [word for word in call.words[1:] if word not in (*_PACKAGE_WORDS, place)]
        wanted = ["test" if word == "t" else word for word in words if not word.startswith("-")]
        if wanted and SELECTING_RUNNERS.fullmatch(wanted[0]):
            self._follow(replace(call, words=tuple(words[words.index(wanted[0]) :])))
        if "run-" not in call.words[0]:  # Only `run-s` and its like take several scripts.
            wanted = wanted[:1]
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            scripts = json.loads(self._tree.text(call.path("package.json") or "") or "")["scripts"]
            for word in wanted:
                for prefix in ("pre", "", "post"):
                    for name in fnmatch.filter(scripts, prefix + word):
                        self._read_script(scripts[name], call.folder)

    def _follow_tasks(self, call: ShellCommand, names: tuple[str, ...]) -> None:
        """Add a task runner's files, such as a justfile, and read the recipes that are run."""
        for path in filter(None, map(call.path, names)):
            self.paths.add(path)
            as_makefile = re.sub(r"(?m)^ +", "\t", self._tree.text(path) or "")
            for recipe in recipes(as_makefile, call.words[1:]):
                self._read_script(recipe, call.folder)

    def _follow_make(self, call: ShellCommand) -> None:
        """Add the makefiles and what they include, and read the recipes that the call runs."""
        options = dict(pairwise(call.words))
        call = replace(call, folder=posixpath.join(call.folder, options.get("-C", "")))
        files = [options["-f"]] if "-f" in options else list(MAKEFILES)
        text = ""
        for name in files:  # It grows as includes are found.
            path = call.path(name)
            if path and len(files) < MAX_SCRIPTS:
                self.paths.add(path)
                content = self._tree.text(path) or ""
                files += included_files(content)
                text += content + "\n"
        for recipe in recipes(text, call.words[1:]):
            self._read_script(recipe, call.folder)
