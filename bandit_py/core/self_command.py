"""Builds the command line with which the factory runs itself."""

import sys


def factory_argv(*arguments: str, ignore_pythonpath: bool = False) -> list[str]:
    """Return the command line that runs this installation of `factory`, whatever PATH holds.

    Python gets `-P`, so that the working folder cannot shadow the package.
    """
    return [sys.executable, "-EP" if ignore_pythonpath else "-P", "-m", "bandit_py", *arguments]
