"""Counts the commands that really run, without changing what the gate reads in them."""

import shlex
import shutil
from collections import Counter
from pathlib import Path

# Every check is started as `sh -c COMMAND`.
SHELL = """#!{real}
[ "$1" = -c ] && printf '%s\\0' "$2" >>{tally}
exec {real} "$@"
"""


class RunCounter:
    """An `sh` in `folder` that notes each command. Put the folder first on the PATH."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tally = folder / "tally"
        folder.mkdir()
        self._tally.touch()
        shell = folder / "sh"
        shell.write_text(SHELL.format(real=shutil.which("sh"), tally=shlex.quote(str(self._tally))))
        shell.chmod(0o755)

    def runs_of(self, command: str) -> int:
        """Return how often the command ran, also with the `-json` that the gate adds for Go."""
        runs = Counter(map(_without_json, self._tally.read_text().split("\0")))
        return runs[_without_json(command)]


def _without_json(command: str) -> str:
    return command.replace(" -json", "", 1)
