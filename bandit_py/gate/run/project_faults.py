"""Builds the faults that pause work when the project's own checks or `setup` are broken."""

import re

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import one_line
from bandit_py.system.workspace.pool import cache_folder

TAIL_CHARACTERS = 220
# A runner's ruled line is as wide as the terminal, and would crowd out the cause.
_RULER = re.compile(r"[=_!*-]{5,}")
_FOUND_NOTHING = re.compile(
    r"\bno (test files|tests|spec files|files)( were)? (found|matching)|couldn.t find any files"
    r"|\ball of the files matching .{1,60} are ignored",
    re.IGNORECASE,
)


def project_fault(cause: str, output: str, advice: str = "") -> FaultError:
    """Build the fault that pauses work, with the last lines of the output and the next step."""
    hidden = [name for name in cache_folder().parts if name.startswith(".")]
    if hidden and (found := _FOUND_NOTHING.search(output)):
        return FaultError("project", f"{cause}. It says '{found[0]}'. {_hidden_advice(hidden[0])}")
    plain = (_RULER.sub("", line).strip() for line in output.split("\n"))
    lines = [line for line in plain if line][-4:]
    while len(lines) > 1 and len(" | ".join(lines)) > TAIL_CHARACTERS:
        del lines[0]
    tail = one_line(" | ".join(lines)[-TAIL_CHARACTERS:], TAIL_CHARACTERS)
    message = f"{cause}."
    if tail:
        message += f" It ends: {tail}"
    if advice:
        message += f" ({advice}.)"
    return FaultError("project", message)


def _hidden_advice(folder: str) -> str:
    """Return the likely cause and the cure, for a tool that found no files below this folder."""
    return (
        f"Workspaces lie below {folder}, and some tools skip such a folder. If it works in your "
        "checkout, run: factory stop; export XDG_CACHE_HOME=~/factory-cache; factory start"
    )


def setup_fault(output: str) -> FaultError:
    """Build the fault for a `setup` command that fails on the base with this output."""
    advice = "Mend that, or `setup` in .bandit/config.json"
    return project_fault("The project's `setup` fails on the base", output, advice)
