"""How the factory runs itself."""

import sys


def factory_argv(*arguments: str, ignore_pythonpath: bool = False) -> list[str]:
    """This very installation, whatever PATH holds. With -P the working folder cannot shadow it."""
    return [sys.executable, "-EP" if ignore_pythonpath else "-P", "-m", "bandit_py", *arguments]
