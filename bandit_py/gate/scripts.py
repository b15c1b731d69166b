"""Finds the scripts and makefiles that checks run, also through one another."""

import json
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from bandit_py.core.shell import Call, calls
from bandit_py.gate.tree import Tree

MAX_SCRIPTS = 200
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TASK_FILES = {"just": ("justfile", "Justfile", ".justfile"), "task": ("Taskfile.yml",)}
_SHELLS = re.compile(r"(ba|da|z|k)?sh|source|\.")
_INTERPRETERS = re.compile(r"python[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|java|Rscript")
_RUNNERS = re.compile(r"pytest|py\.test|unittest|mocha|jest|vitest|bats|phpunit|--test")
_MEASURING = re.compile(r"test|check|verif|spec|assert|lint|eval|valid|accept", re.IGNORECASE)
_SOURCE_FILE = re.compile(r".*\.(py|[cm]?[jt]sx?|sh|bash|rb|pl|php|java|R|bats)")


class Scripts:
    """`paths` may name files that the tree lacks: adding one of those changes the check too."""

    def __init__(self, tree: Tree, commands: Iterable[str]) -> None:
        self.paths: set[str] = set()
        self.runs_pytest = False
        self._tree, self._seen = tree, set[tuple[str, str]]()
        for command in commands:
            self._read(command)

    def _read(self, script: str, folder: str = "", own_folder: str = ".") -> None:
        if (script, folder) not in self._seen and len(self._seen) < MAX_SCRIPTS:
            self._seen.add((script, folder))
            for call in calls(script, folder, own_folder):
                self._follow(call)

    def _follow(self, call: Call) -> None:
        program, *arguments = call.words
        name = posixpath.basename(program)
        plain = [word for word in arguments if not word.startswith("-")]
        self.runs_pytest |= "pytest" in (name, *arguments[:4])
        if "/" in program:
            self._take(call, program, is_shell=None)
        if name in ("make", "gmake", "$(MAKE)"):
            self._follow_make(call)
        elif name in ("npm", "pnpm", "yarn") or (name == "bun" and "run" in arguments):
            self._follow_package(call, [word for word in plain if word != "run"])
        elif name in _TASK_FILES:
            self.paths.update(filter(None, map(call.path, _TASK_FILES[name])))
        elif _SHELLS.fullmatch(name) and plain:
            if any(re.fullmatch(r"-\w*c", word) for word in arguments):
                self._read(plain[0], call.folder)
            else:
                self._take(call, next((w for w in plain if w != "pipefail"), ""), is_shell=True)
        elif any(_RUNNERS.fullmatch(word) for word in (name, *arguments[:3])):
            for word in filter(_SOURCE_FILE.fullmatch, (w.partition("::")[0] for w in plain)):
                self._take(call, word)
        elif _INTERPRETERS.fullmatch(name) and plain:
            self._follow_interpreter(call, plain)

    def _follow_interpreter(self, call: Call, plain: list[str]) -> None:
        if "-m" in call.words:
            if _MEASURING.search(plain[0]) and plain[0] != "doctest":
                self._take(call, plain[0].replace(".", "/") + ".py")
        elif not {"-c", "-e", "-p", "-r", "--eval"}.intersection(call.words[1:3]):
            self._take(call, next(filter(_SOURCE_FILE.fullmatch, plain), plain[0]))

    def _take(self, call: Call, word: str, is_shell: bool | None = False) -> None:
        """In `./app | grep ok` the script is what is measured, unless its name says otherwise."""
        path = call.path(word)
        if not path or "$" in path or (call.judged and not _MEASURING.search(path)):
            return
        self.paths.add(path)
        text = self._tree.text(path) if is_shell is not False else None
        if text and (is_shell or re.match(r"#!.*sh\b|(?!#!)", text)) and "\0" not in text:
            self._read(text, call.folder, posixpath.relpath(f"/{path}/..", f"/{call.folder}"))

    def _follow_package(self, call: Call, words: list[str]) -> None:
        manifest = call.path("package.json")
        with suppress(ValueError, KeyError, TypeError, AttributeError, IndexError):
            scripts = json.loads(self._tree.text(manifest or "") or "")["scripts"]
            for prefix in ("pre", "", "post"):
                self._read(scripts.get(prefix + words[0], ""), call.folder)

    def _follow_make(self, call: Call) -> None:
        options = dict(zip(call.words, call.words[1:], strict=False))
        call = Call(call.words, posixpath.join(call.folder, options.get("-C", "")), call.judged)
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
    variables = dict(re.findall(r"(?m)^(\w+)\s*[:?]?=\s*(.*)", makefile)) | {"MAKE": "make"}
    makefile = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[1]), makefile)
    rules: dict[str, tuple[list[str], str]] = {}
    for names, needs, inline, body in re.findall(
        r"(?m)^([^\s:=#.][^:=\n]*):(?!=)([^;\n]*);?(.*)((?:\n+\t.*)*)", makefile
    ):
        recipe = re.sub(r"(?m)^\s*[@+-]+", "", inline + body)
        rules.update(dict.fromkeys(names.split(), (needs.split(), recipe)))
    targets = [word for word in words if word in rules] or list(rules)[:1]
    for target in targets:
        targets += [need for need in rules[target][0] if need in rules and need not in targets]
    return [rules[target][1] for target in targets]
