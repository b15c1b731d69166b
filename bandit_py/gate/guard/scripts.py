"""Finds the scripts and makefiles that checks run, also through one another."""

import fnmatch
import json
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from bandit_py.core.shell import Call, calls
from bandit_py.gate.commit_files import CommitFiles

MAX_SCRIPTS = 200
MAKE_NESTING = 3
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {"just": ("justfile", "Justfile", ".justfile"), "task": ("Taskfile.yml",)}
_SHELLS = re.compile(r"(ba|da|z|k)?sh|source|\.")
_INTERPRETERS = re.compile(r"python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|java|Rscript")
SELECTING_RUNNERS = re.compile(r"pytest|py\.test|unittest|mocha|jest|vitest|bats|phpunit|--test")
SOURCE_FILE = re.compile(r".*\.(py|[cm]?[jt]sx?|sh|bash|rb|pl|php|java|R|bats|go|rs)")
_COUNTING_RUNNERS = frozenset({"pytest", "unittest", "mocha", "jest", "vitest", "--test"})
_MEASURING = re.compile(r"test|check|verif|spec|assert|lint|eval|valid|accept", re.IGNORECASE)
_LOADING_OPTION = re.compile(r"-[cr]|--(config|require|import|loader|test-reporter|setupFiles\w*)")
# With these, the files that a runner is given are the product's.
_NAMES_PRODUCT = frozenset({"--doctest-modules", "--findRelatedTests", "related"})
_PACKAGE_WORDS = frozenset({"run", "run-script", "exec", "dlx", "x"})
_MAKE_VARIABLE = re.compile(r"(?<!\$)\$[({](\w+)[)}]")
UNKNOWN_VARIABLE = re.compile(r"\$\w+|\$\{[^}]*\}")
_QUOTED_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]+\.(?:ba)?sh\b")


class Scripts:
    """`paths` may name files that the tree lacks: adding one of those changes the check too."""

    def __init__(self, tree: CommitFiles, commands: Iterable[str]) -> None:
        self.paths: set[str] = set()
        self.plugins: set[str] = set()  # Python modules, as paths with no suffix.
        self.folders: set[str] = set()  # Where Python would look for modules first.
        self.counts_tests = False  # A runner that always says how many tests ran.
        self.script_calls: set[Call] = set()  # The commands that run one of `paths`.
        self.judged_scripts: dict[Call, set[str]] = {}  # Left out of `paths`, as the product's.
        self._runs_tests, self._taken = False, set[tuple[str, str]]()
        self._tree, self._seen = tree, set[tuple[str, str]]()
        for command in commands:
            self._read(command)

    @property
    def measures(self) -> bool:
        return self._runs_tests or bool(self.paths)

    def _read(self, script: str, folder: str = "", own_folder: str = ".") -> None:
        if (script, folder) not in self._seen and len(self._seen) < MAX_SCRIPTS:
            self._seen.add((script, folder))
            for call in calls(script, folder, own_folder):
                self._follow(call)

    def _follow(self, call: Call) -> bool:
        """Take the scripts that the call runs, and return whether its program is a known one."""
        program, *arguments = call.words
        name = posixpath.basename(program)
        plain = [word for word in arguments if not word.startswith("-")]
        self.counts_tests |= bool(_COUNTING_RUNNERS.intersection((name, *arguments[:4])))
        self.counts_tests |= call.words[:2] == ("cargo", "test")
        self._runs_tests |= self.counts_tests or "test" in arguments[:2]
        self.folders.update(filter(None, map(call.path, call.search_path.split(":"))))
        if call.folder:
            self.folders.add(posixpath.normpath(call.folder))
        if "/" in program:
            self._take(call, program, is_shell=None)
        if name in ("make", "gmake", "$(MAKE)"):
            self._follow_make(call)
        elif name in ("npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all") or (
            name == "bun" and "run" in arguments
        ):
            self._follow_package(call)
        elif name in _TASK_FILES:
            self._follow_tasks(call, _TASK_FILES[name])
        elif _SHELLS.fullmatch(name) and plain:
            if any(re.fullmatch(r"-\w*c", word) for word in arguments):
                self._read(plain[0], call.folder)
            else:
                first = plain[1:] if plain[0] == "pipefail" else plain
                for word in (*first[:1], *filter(_QUOTED_SCRIPT.fullmatch, first[1:])):
                    self._take(call, word, is_shell=True)
        elif any(SELECTING_RUNNERS.fullmatch(word) for word in (name, *arguments[:3])):
            self._follow_runner(call, plain)
        elif _INTERPRETERS.fullmatch(name) and plain:
            self._follow_interpreter(call, plain)
        else:
            return False
        return True

    def _follow_runner(self, call: Call, plain: list[str]) -> None:
        words = [part for word in call.words for part in word.split("=", 1)]
        for option, value in pairwise(words):
            if _LOADING_OPTION.fullmatch(option):
                self._take(call, value)
            elif option == "-p" and (module := call.path(value.replace(".", "/"))):
                self.plugins.add(module)
        if _NAMES_PRODUCT.isdisjoint(words):
            for word in filter(SOURCE_FILE.fullmatch, (w.partition("::")[0] for w in plain)):
                self._take(call, word)

    def _follow_interpreter(self, call: Call, plain: list[str]) -> None:
        if "-m" in call.words:
            if _MEASURING.search(plain[0]) and plain[0] != "doctest":
                self._take(call, plain[0].replace(".", "/") + ".py")
        elif not {"-c", "-e", "-p", "-r", "--eval"}.intersection(call.words[1:3]):
            self._take(call, next(filter(SOURCE_FILE.fullmatch, plain), plain[0]), is_shell=None)

    def _take(self, call: Call, word: str, is_shell: bool | None = False) -> None:
        """In `./app | grep ok` the script is what is measured, unless its name says otherwise."""
        for path in self._meant(call.path(word) or ""):
            key = (path, f"{call.folder} {is_shell}")
            if call.judged and not _MEASURING.search(path):
                self.judged_scripts.setdefault(call, set()).add(path)
                continue
            self.script_calls.add(call)
            if key in self._taken:
                continue
            self._taken.add(key)
            self.paths.add(path)
            self.folders.update([posixpath.dirname(path)] if is_shell is None else [])
            text = (self._tree.text(path) if is_shell is not False else None) or ""
            is_other = SOURCE_FILE.fullmatch(path) and not _QUOTED_SCRIPT.search(path)
            if is_shell or (re.match(r"#!.*sh\b|(?!#!)", text) and not is_other):
                own_folder = posixpath.relpath(f"/{path}/..", f"/{call.folder}")
                self._read("" if "\0" in text else text, call.folder, own_folder)
            else:
                for script in _QUOTED_SCRIPT.findall(text):
                    self._take(call, script, is_shell=True)

    def _meant(self, path: str) -> list[str]:
        """A variable of unknown value may stand for any folder, or for any part of a name."""
        pattern = UNKNOWN_VARIABLE.sub("*", path)
        if "*" not in pattern:
            return [path] if path else []
        if not posixpath.splitext(pattern)[0].strip("*/"):
            return []
        forms = {pattern, pattern.removeprefix("*/")}
        return [found for form in forms for found in fnmatch.filter(self._tree.files, form)]

    def _follow_package(self, call: Call) -> None:
        options = dict(pairwise(call.words))
        place = next(filter(None, map(options.get, ("--prefix", "--cwd", "-C", "-w"))), "")
        call = replace(call, folder=posixpath.join(call.folder, place))
        words = [word for word in call.words[1:] if word not in (*_PACKAGE_WORDS, place)]
        wanted = ["test" if word == "t" else word for word in words if not word.startswith("-")]
        if wanted and SELECTING_RUNNERS.fullmatch(wanted[0]):
            self._follow(replace(call, words=tuple(words[words.index(wanted[0]) :])))
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            scripts = json.loads(self._tree.text(call.path("package.json") or "") or "")["scripts"]
            for word in wanted if "run-" in call.words[0] else wanted[:1]:
                for prefix in ("pre", "", "post"):
                    for name in fnmatch.filter(scripts, prefix + word):
                        self._read(scripts[name], call.folder)

    def _follow_tasks(self, call: Call, names: tuple[str, ...]) -> None:
        for path in filter(None, map(call.path, names)):
            self.paths.add(path)
            as_makefile = re.sub(r"(?m)^ +", "\t", self._tree.text(path) or "")
            for recipe in _recipes(as_makefile, call.words[1:]):
                self._read(recipe, call.folder)

    def _follow_make(self, call: Call) -> None:
        options = dict(pairwise(call.words))
        call = replace(call, folder=posixpath.join(call.folder, options.get("-C", "")))
        files = [options["-f"]] if "-f" in options else list(MAKEFILES)
        text = ""
        for name in files:  # It grows as includes are found.
            if (path := call.path(name)) and len(files) < MAX_SCRIPTS:
                self.paths.add(path)
                content = self._tree.text(path) or ""
                files += " ".join(re.findall(r"(?m)^[-s]?include (.*)", content)).split()
                text += content + "\n"
        for recipe in _recipes(text, call.words[1:]):
            self._read(recipe, call.folder)


def _recipes(makefile: str, words: Iterable[str]) -> list[str]:
    """The recipes of the named targets (or the first) and of all that those need."""
    makefile = makefile.replace("\r\n", "\n").replace("\\\n", " ")
    variables = dict(re.findall(r"(?m)^(?:export )?(\w+)\s*[:?]?=[ \t]*(.*)", makefile)) | {
        "MAKE": "make"
    }
    for _ in range(MAKE_NESTING):
        makefile = _MAKE_VARIABLE.sub(lambda use: variables.get(use[1], f"$_{use[1]}"), makefile)
    rules: dict[str, tuple[list[str], str]] = {}
    for names, needs, inline, body in re.findall(
        r"(?m)^([^\s:=#.][^:=\n]*):(?!=)([^;\n]*);?(.*)((?:\n+\t.*)*)", makefile
    ):
        recipe = re.sub(r"(?m)^[ \t]*[@+-]+", "", inline + body)
        recipe = recipe.replace("$<", "".join(needs.split()[:1])).replace("$^", needs.strip())
        recipe = recipe.replace("$$", "$")
        rules.update(dict.fromkeys(names.split(), (needs.split(), recipe)))
    targets = [word for word in words if word in rules] or list(rules)[:1]
    for target in targets:
        targets += [need for need in rules[target][0] if need in rules and need not in targets]
    return [rules[target][1] for target in targets]
