"""The environment variables with which the browser's terminal view sets up a dashboard."""

import os

NAMES = ("COLUMNS", "ROWS", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")
PREFIX = "TEXTUAL_"


def drop_browser_variables() -> None:
    """Take them out of this process's environment, so that no daemon, check or agent gets them."""
    for name in list(os.environ):
        if name in NAMES or name.startswith(PREFIX):
            del os.environ[name]
