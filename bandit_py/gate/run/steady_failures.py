"""Recognises the failures that cannot be luck, so that they need no second run."""

import re

from bandit_py.core.text import without_colour
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.check import CheckOutcome

# How Python, Node, Go and Rust say that the code has no such module or name.
_MISSING_NAME = re.compile(
    r"No module named |cannot import name |NameError: name |module '[\w.]+' has no attribute "
    r"|Cannot find module |does not provide an export named |ReferenceError: \S+ is not defined"
    r"|\.go:\d+:\d+: undefined: |error\[E04(12|25|32|33)\]"
)
_DOES_NOT_BUILD = re.compile(
    r"^error: could not compile |\[(build|setup) failed\]$|\berror TS\d+: "
    r"|Failed to import test module|Test suite failed to run|Failed Suites \d",
    re.MULTILINE,
)
# No variable, no command substitution and no absolute path.
_PLAIN_WORD = r"""(?:[\w.=-][\w./=-]*|'(?!/)[^']*'|"(?!/)[^"$`]*")"""
_READER = rf"(?:! )?(?:test|grep|cmp|diff)(?: {_PLAIN_WORD})+"
_READERS = re.compile(rf"{_READER}(?: && {_READER})*")


def only_reads_files(command: str) -> bool:
    """Tell whether the command only looks at files of the tree, as `grep -q x a.txt` does."""
    return bool(_READERS.fullmatch(command))


def lacks_name(outcome: CheckOutcome) -> bool:
    """Tell whether a failed test, or else the output, says that a module or name is missing."""
    messages = [case.message for case in with_status(outcome.report, "failed")]
    return any(map(_MISSING_NAME.search, messages or [outcome.output]))


def does_not_build(outcome: CheckOutcome) -> bool:
    """Tell whether the output says that the code does not compile or load."""
    return bool(_DOES_NOT_BUILD.search(without_colour(outcome.output)))
