"""Runs zygote.py with a clock that is ahead by the seconds in the file $CLOCK_AHEAD.

The file is read at every call, so a test can move the clock of a daemon that is running.
"""

import datetime
import os
import runpy
import time
from pathlib import Path

real_time = time.time


def moved_time():
    path = os.environ.get("CLOCK_AHEAD")
    return real_time() + (float(Path(path).read_text()) if path else 0)


class MovedDatetime(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return cls.fromtimestamp(moved_time(), tz)


if __name__ == "__main__":
    time.time, datetime.datetime = moved_time, MovedDatetime
    runpy.run_path(str(Path(__file__).with_name("zygote.py")), run_name="__main__")
