"""A rough reading of shell commands: enough to tell which files they name and run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

MAX_VALUE = 10_000  # Variables that repeat one another could grow without end.
_SEPARATORS = frozenset("();<>|&")
_PREFIXES = re.compile(
    r"\w+=.*|!|\{|if|then|else|elif|do|while|until|time|exec|env|command|nice|nohup|xvfb-run"
    r"|timeout|\d+[smh]?|uv|poetry|pipenv|pdm|hatch|npx|bunx|cross-env|run|-.*"
    r"|export|local|readonly|c8|nyc"
)
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^}]*))?\}")
_SCRIPT_FOLDER = re.compile(r"\$\(dirname [^)]*\)|\$\{0%/\*\}")


@dataclass(frozen=True)
class Call:
    words: tuple[str, ...]  # From the program on.
    folder: str
    judged: bool  # Another command reads its output, and that one gives the exit status.
    search_path: str = ""  # Its PYTHONPATH.

    def path(self, word: str) -> str | None:
        """The word as a path from the repository's root, if it stays inside."""
        path = posixpath.normpath(posixpath.join(self.folder, word))
        return None if path.startswith(("/", "..")) or path == "." or "\n" in path else path


def calls(script: str, folder: str = "", own_folder: str = ".") -> Iterator[Call]:
    """`own_folder` is where the script lies, for those that find their neighbours by `$0`."""
    script = _SCRIPT_FOLDER.sub(lambda _: own_folder or ".", script.replace("\\\n", " "))
    for inner in _SUBSTITUTION.finditer(script):
        for call in calls(inner[1] or inner[2] or "", folder):
            yield Call(call.words, call.folder, judged=True)
    variables = {"PWD": "."}
    for written, separator in _commands(_SUBSTITUTION.sub("${_}", script)):
        words = [part for word in written for part in _expand(word, variables)]
        while words and _PREFIXES.fullmatch(words[0]):
            name, _, value = words.pop(0).partition("=")
            variables[name] = value
        if words[:1] == ["for"] and len(words) > 3:
            variables[words[1]] = " ".join(words[3:])
        elif words[:1] == ["cd"] and len(words) > 1:
            folder = posixpath.join(folder, words[1])
        elif words:
            yield Call(tuple(words), folder, separator == "|", variables.get("PYTHONPATH", ""))


def _expand(word: str, variables: dict[str, str]) -> list[str]:
    """A variable that the script has not set stays as it is."""
    text = _VARIABLE.sub(lambda use: variables.get(use[1] or use[2]) or use[3] or use[0], word)
    return text[:MAX_VALUE].split() if _VARIABLE.fullmatch(word) else [text[:MAX_VALUE]]


def _commands(script: str) -> Iterator[tuple[list[str], str]]:
    uncommented = re.sub(r"(?m)(^|\s)#( .*|!.*|$)", r"\1", script)
    lexer = shlex.shlex(uncommented, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for token in lexer:
            if not token or not set(token) <= _SEPARATORS | {"\n"}:
                words.append(token)
            elif not set(token) & set("<>"):
                yield words, token.strip()
                words = []
    except ValueError:
        pass  # An unclosed quote: what came before it still counts.
    yield words, ""
