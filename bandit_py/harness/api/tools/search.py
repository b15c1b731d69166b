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
    wanted = GitIgnoreSpec.from_lines(
        _alternatives(glob.removeprefix(f"{root}/").removeprefix("./"))
    )
    pattern = None if regex is None else re.compile(regex)
    above = [folder for folder in reversed(start.parents) if folder.is_relative_to(root)]
    ignores = [ignore for folder in above for ignore in _ignores_in(folder)]
    for path in [start] if start.is_file() else _files(start, ignores):
        name = path.relative_to(root)
        if wanted.match_file(name) or wanted.match_file(path.relative_to(start)):
            yield from _lines(path, name, pattern) if pattern else [str(name)]


def _alternatives(glob: str) -> list[str]:
    """Models write *.{js,ts}, which git's patterns lack."""
    if not (found := re.fullmatch(r"(.*)\{([^{}]*,[^{}]*)\}(.*)", glob)):
        return [glob]
    return [
        one for word in found[2].split(",") for one in _alternatives(found[1] + word + found[3])
    ]


def _files(folder: Path, ignores: Ignores) -> Iterator[Path]:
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
    path = folder / ".gitignore"
    with suppress(OSError, ValueError):
        if path.is_file() and not path.is_symlink():
            lines = path.read_text("utf-8-sig", errors="replace").splitlines()
            return [(folder, GitIgnoreSpec.from_lines(lines))]
    return []


def _is_ignored(path: Path, ignores: Ignores) -> bool:
    ending = "/" if path.is_dir() else ""
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(f"{path.relative_to(folder)}{ending}").include
        if verdict is not None:
            return verdict
    return False


def _lines(path: Path, name: Path, pattern: re.Pattern[str]) -> Iterator[str]:
    with suppress(OSError), path.open("rb") as file:
        if b"\0" in file.peek():
            return
        number = 1
        while raw := file.readline(MAX_LINE_BYTES):
            if pattern.search(line := raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")):
                yield f"{name}:{number}:{line[:MAX_LINE_LENGTH]}"
            number += raw.endswith(b"\n")


def main(root: str, start: str, *patterns: str) -> None:
    try:
        matches = list(islice(search(Path(root), Path(start), *patterns), MAX_MATCHES + 1))
    except (re.error, ValueError) as error:
        sys.exit(f"The pattern is not valid: {error}")
    if len(matches) > MAX_MATCHES:
        matches[-1] = f"[More than {MAX_MATCHES} matches. Narrow the search.]"
    sys.stdout.buffer.write("\n".join(matches).encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
