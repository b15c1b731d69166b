"""Ends the Claude Code process that a bridge keeps for a deleted session.

The bridge has no route that closes a session, and to reuse one would show a turn the earlier ones.
"""

from contextlib import suppress
from pathlib import Path

import psutil


def end_session_process(session: str, folder: Path) -> None:
    """Send SIGTERM to this machine's process that was started for `session` in `folder`, if any."""
    for pid in psutil.pids():
        # On macOS psutil can raise SystemError for another user's process.
        with suppress(psutil.Error, OSError, SystemError):
            process = psutil.Process(pid)
            if f"--session-id={session}" in process.cmdline() and Path(process.cwd()) == folder:
                process.terminate()
