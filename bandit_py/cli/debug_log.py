"""Turns on the debug log, which a user can send with a bug report."""

import atexit
import logging
import os
import platform
from importlib import metadata
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from queue import SimpleQueue

from bandit_py.core.secrets import Secrets
from bandit_py.core.text import printable

VARIABLE = "FACTORY_DEBUG"
LINE_FORMAT = "%(asctime)s %(process)d %(threadName)s %(name)s: %(message)s"


class _SafeFormatter(logging.Formatter):
    """Formats a record without the environment's keys, and without terminal escapes."""

    def __init__(self) -> None:
        super().__init__(LINE_FORMAT)
        self._secrets = Secrets(os.environ)

    def format(self, record: logging.LogRecord) -> str:
        """Return the record's line, with its traceback if it has one."""
        return printable(self._secrets.redact(super().format(record)))


def start_debug_log(setting: str, command: str | None) -> None:
    """Log to the file that `setting` names if it has a slash, and otherwise to stderr."""
    output: logging.Handler
    if "/" in setting:
        setting = str(Path(setting).absolute())
        output = logging.FileHandler(setting, encoding="utf-8")
    else:
        output = logging.StreamHandler()
    os.environ[VARIABLE] = setting  # A daemon that this command starts logs too.
    output.setFormatter(_SafeFormatter())
    # A thread does the writing, since a stopped terminal must not block the holder of a lock.
    records: SimpleQueue[logging.LogRecord] = SimpleQueue()
    listener = QueueListener(records, output)
    listener.start()
    atexit.register(listener.stop)
    logger = logging.getLogger("bandit_py")
    logger.addHandler(QueueHandler(records))
    logger.setLevel(logging.DEBUG)
    logger.propagate = False
    versions = (metadata.version("bandit-py"), platform.python_version(), platform.platform())
    logger.debug("factory %s, Python %s, %s", *versions)
    logger.debug("Command: %s", command or "board")
