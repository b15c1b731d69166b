"""Builds the faults that pause work when the project's own checks or `setup` are broken."""

import re

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import one_line

TAIL_CHARACTERS = 220
# A runner's ruled line is as wide as the terminal, and would crowd out the cause.
_RULER = re.compile(r"[=_!*-]{5,}")


def project_fault(cause: str, output: str, advice: str = "") -> FaultError:
    """Build the fault that pauses work, with the last lines of the output and the next step."""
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


def setup_fault(output: str) -> FaultError:
    """Build the fault for a `setup` command that fails on the base with this output."""
    advice = "Mend that, or `setup` in .bandit/config.json"
    return project_fault("The project's `setup` fails on the base", output, advice)
