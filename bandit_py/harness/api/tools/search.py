"""The program behind `glob` and `grep`: search.py ROOT START GLOB [REGEX]. It follows no link."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pathspec import GitIgnoreSpec

MAX_MATCHES = 200
MAX_LINE_LENGTH = 300
MAX_LINE_BYTES = 1_000_000

Ignores = list[tuple[Path, GitIgnoreSpec]]  # With the folder of each, outermost first.


def search(root: Path, start: Path, glob: str, regex: str | None = None) -> Iterator[str]:
    """Yield the paths under `start` that match `glob`, or with `regex` their matching lines.

    Paths are relative to `root`. Files that git ignores are skipped.
    """
    wanted = GitIgnoreSpec.from_lines(
        _expand_braces(glob.removeprefix(f"{root}/").removeprefix("./"))
    )
    pattern = None if regex is None else re.compile(regex)
    above = [folder for folder in reversed(start.parents) if folder.is_relative_to(root)]
    ignores = [ignore for folder in above for ignore in _ignores_in(folder)]
    paths = [start] if start.is_file() else _files(start, ignores)
    for path in paths:
        name = path.relative_to(root)
        if not (wanted.match_file(name) or wanted.match_file(path.relative_to(start))):
            continue
        if pattern:
            yield from _matching_lines(path, name, pattern)
        else:
            yield str(name)


def _expand_braces(glob: str) -> list[str]:
    """Expand braces, as in *.{js,ts}, into plain globs. Models write them, and git lacks them."""
    found = re.fullmatch(r"(.*)\{([^{}]*,[^{}]*)\}(.*)", glob)
    if not found:
        return [glob]
    return [
        one for word in found[2].split(",") for one in _expand_braces(found[1] + word + found[3])
    ]


def _files(folder: Path, ignores: Ignores) -> Iterator[Path]:
    """Yield the regular files under the folder, skipping links, `.git` and ignored paths."""
    ignores = ignores + _ignores_in(folder)
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if path.is_symlink() or path.name.casefold() == ".git" or _is_ignored(path, ignores):
                continue
            if path.is_dir():
                yield from _files(path, ignores)
            elif path.is_file():
                yield path


def _ignores_in(folder: Path) -> Ignores:
    """Return the rules of the folder's own .gitignore as a list of one, or [] without one."""
    path = folder / ".gitignore"
    with suppress(OSError, ValueError):
        if path.is_file() and not path.is_symlink():
            lines = path.read_text("utf-8-sig", errors="replace").splitlines()
            return [(folder, GitIgnoreSpec.from_lines(lines))]
    return []


def _is_ignored(path: Path, ignores: Ignores) -> bool:
    """Tell whether git ignores the path. The innermost .gitignore that matches it decides."""
    ending = "/" if path.is_dir() else ""
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(f"{path.relative_to(folder)}{ending}").include
        if verdict is not None:
            return verdict
    return False


def _matching_lines(path: Path, name: Path, pattern: re.Pattern[str]) -> Iterator[str]:
    """Yield `name:number:text` for each line of the file that matches. A binary file has none."""
    with suppress(OSError), path.open("rb") as file:
        if b"\0" in file.peek():
            return
        number = 1
        while raw := file.readline(MAX_LINE_BYTES):
            line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")
            if pattern.search(line):
                yield f"{name}:{number}:{line[:MAX_LINE_LENGTH]}"
            if raw.endswith(b"\n"):
                number += 1


def main(root: str, start: str, *patterns: str) -> None:
    """Print the first matches of the search, or exit with a message if the pattern is invalid."""
    try:
        matches = list(islice(search(Path(root), Path(start), *patterns), MAX_MATCHES + 1))
    except (re.error, ValueError) as error:
        sys.exit(f"The pattern is not valid: {error}")
    if len(matches) > MAX_MATCHES:
        matches[-1] = f"[More than {MAX_MATCHES} matches. Narrow the search.]"
    sys.stdout.buffer.write("\n".join(matches).encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
