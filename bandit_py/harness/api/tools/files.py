"""The tools that read and change files. They run outside the sandbox, so each checks its path."""

import os
import sys
from pathlib import Path

from pydantic import Field

from bandit_py.harness.api.tools.tool import MAX_OUTPUT_LENGTH, Tool, ToolContext, ToolError
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.process.runner import Command
from bandit_py.system.workspace.environment import without_keys

MAX_FILE_BYTES = 20_000_000
MAX_LINE_LENGTH = 2_000
SEARCH_SECONDS = 60


def resolve_in_workspace(workspace: Path, path: str) -> Path:
    """Return the path with its links resolved.

    Raises ToolError if it leaves the workspace or is in `.git`. No process of the turn outlives its
    tool call, so a link cannot change after this check.
    """
    root = workspace.resolve()
    try:
        real = Path(os.path.realpath(root / path, strict=True))
    except (FileNotFoundError, NotADirectoryError):
        real = Path(os.path.realpath(root / path))
        # Past a loop of links, realpath tidies the rest of a path without following it.
        if any(part.is_symlink() for part in (real, *real.parents)):
            raise ToolError(f"{path} holds a loop of links.") from None
    if not real.is_relative_to(root):
        raise ToolError(f"{path} is outside the workspace, {root}.")
    if any(part.casefold() == ".git" for part in real.relative_to(root).parts):
        raise ToolError(f"{path} is in .git, which the file tools leave alone.")
    return real


class Read(Tool):
    """Read a text file. Each line comes with its number and a tab, which are not in the file."""

    path: str
    offset: int = Field(default=1, ge=0, description="The first line, from 1")
    limit: int = Field(default=2000, ge=1, description="How many lines")

    def run(self, context: ToolContext) -> str:
        """Return the requested lines with their numbers, and where to read on if more remain."""
        text = _read_text(resolve_in_workspace(context.request.workspace, self.path))
        lines = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n").split("\n")
        first = max(1, self.offset)
        if first > len(lines):
            raise ToolError(f"{self.path} ends at line {len(lines)}.")
        shown = ""
        for number, line in enumerate(lines[first - 1 :], first):
            if number - first == self.limit or len(shown) > MAX_OUTPUT_LENGTH - 2 * MAX_LINE_LENGTH:
                return f"{shown}[It has {len(lines)} lines. Read on with offset {number}.]"
            cut = " [line cut]" if len(line) > MAX_LINE_LENGTH else ""
            shown += f"{number}\t{line[:MAX_LINE_LENGTH]}{cut}\n"
        return shown


class Write(Tool):
    """Create a file, with its folders, or replace all of one."""

    path: str
    content: str

    def run(self, context: ToolContext) -> str:
        """Write the file, and return a confirmation."""
        path = resolve_in_workspace(context.request.workspace, self.path)
        if path.exists() and not path.is_file():
            raise ToolError(f"{self.path} is not a regular file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content.encode())
        return f"Wrote {self.path}."


class Edit(Tool):
    """Replace an exact piece of a file. It must occur once, unless replace_all is set."""

    path: str
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False

    def run(self, context: ToolContext) -> str:
        """Replace the text, keeping the file's line endings, and return a confirmation."""
        path = resolve_in_workspace(context.request.workspace, self.path)
        text = _read_text(path)
        old = self.old_string
        new = self.new_string
        # `read` shows no carriage returns, so the model writes none.
        if "\r\n" in text and (old not in text or text.count("\n") == text.count("\r\n")):
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        found = text.count(old)
        if not found:
            raise ToolError(
                f"old_string is not in {self.path}. Read the file, and copy it exactly."
            )
        if found > 1 and not self.replace_all:
            raise ToolError(f"old_string occurs {found} times. Add context, or set replace_all.")
        if len(text) + found * (len(new) - len(old)) > MAX_FILE_BYTES:
            raise ToolError(f"{self.path} would grow past {MAX_FILE_BYTES:,} bytes.")
        path.write_bytes(text.replace(old, new).encode(errors="surrogateescape"))
        return f"Edited {self.path}."


class Glob(Tool):
    """List the files that match a pattern, such as *.py or src/**/test_*. Skips ignored files."""

    pattern: str
    path: str = Field(default=".", description="The folder to look in")

    def run(self, context: ToolContext) -> str:
        """Return the matching paths, one a line."""
        return _search(context, self.path, self.pattern)


class Grep(Tool):
    """Find the lines that match a Python regular expression. Skips ignored files."""

    pattern: str
    path: str = Field(default=".", description="A file or a folder")
    glob: str = Field(default="*", description="Only files that match this")

    def run(self, context: ToolContext) -> str:
        """Return the matching lines, each as path:number:text."""
        return _search(context, self.path, self.glob or "*", self.pattern)


def _read_text(path: Path) -> str:
    """Return a text file's content, decoded so that bytes that are not UTF-8 survive an edit.

    Raises ToolError if it is not a regular file, is too large or is binary.
    """
    size = path.stat().st_size
    if not path.is_file():
        raise ToolError(f"{path.name} is not a regular file. To list a folder, use glob.")
    if size > MAX_FILE_BYTES:
        raise ToolError(f"{path.name} is over {MAX_FILE_BYTES:,} bytes. Use grep.")
    content = path.read_bytes()
    if b"\0" in content:
        raise ToolError(f"{path.name} is binary.")
    return content.decode(errors="surrogateescape")


def _search(context: ToolContext, path: str, *patterns: str) -> str:
    """Search under `path` by a glob and perhaps a regular expression, and return the matches.

    It runs in a process of its own, since nothing else can stop a runaway regular expression.
    """
    root = context.request.workspace.resolve()
    program = Path(__file__).with_name("search.py")
    start = resolve_in_workspace(root, path)
    start.stat()  # Raises if there is no such path.
    argv = [sys.executable, "-P", str(program), str(root), str(start), *patterns]
    output = BoundedOutput()
    command = Command(argv, Path(root.anchor), without_keys(os.environ))
    status = context.waiter.run_command(command, SEARCH_SECONDS, output)
    if status != 0:
        raise ToolError(output.text() if status else f"No result in {SEARCH_SECONDS} seconds.")
    return output.text() or "No match."
