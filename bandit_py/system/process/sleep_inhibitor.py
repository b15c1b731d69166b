"""Keeps the machine from sleeping while cards can move."""

import shutil
import subprocess

# Each holds its claim while `cat` reads our pipe, so the claim ends with us, however we end.
INHIBITORS = (
    ("caffeinate", "-i", "cat"),
    ("systemd-inhibit", "--what=idle:sleep", "--who=factory", "--why=Cards are running", "cat"),
)


class SleepInhibitor:
    """Keeps the machine awake with `caffeinate` or `systemd-inhibit`, if either is installed."""

    def __init__(self) -> None:
        self._command = next((argv for argv in INHIBITORS if shutil.which(argv[0])), None)
        self._process: subprocess.Popen[bytes] | None = None

    def set(self, awake: bool) -> None:
        """Start keeping the machine awake, or stop. Repeating a call changes nothing."""
        if awake and self._command and not self._process:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        elif self._process and not awake:
            self._process.terminate()
            self._process.communicate()
            self._process = None
