"""Runs a check beside its service, in one shell, so that one sandbox holds both."""

from pathlib import Path

from bandit_py.core.config.project_checks import Service

STOP_SECONDS = 30
LOG_BYTES = 16_000
SCRIPT = """
folder=$1 start=$2 ready=$3 check=$4 stop=$5
: >"$folder/started"
if [ -z "$ready" ]; then
  sh -c "$start" >"$folder/log" 2>&1 || exit
else
  { sh -c "$start" >"$folder/log" 2>&1 || : >"$folder/died"; } &
  until sh -c "$ready" >"$folder/probe" 2>&1; do
    [ ! -e "$folder/died" ] || exit 1
    sleep 0.1
  done
fi
: >"$folder/ready"
sh -c "$check"
status=$?
: >"$folder/checked"
sh -c "$stop" >>"$folder/log" 2>&1
exit "$status"
"""


class ServiceRun:
    """Follows the script by the marker files that it writes, and times each phase on its own."""

    def __init__(self, service: Service, folder: Path, check_seconds: float) -> None:
        self.service = service
        self._folder = folder
        self._check_seconds = check_seconds
        self._ready_at: float | None = None
        self._checked_at: float | None = None

    def argv(self, command: str) -> list[str]:
        """Return the command line that starts the service, runs `command` and stops the service."""
        steps = (self.service.start, self.service.ready or "", command, self.service.stop or "")
        # The space keeps the sandbox from taking a command for a file that it must show.
        texts = [f" {step}" if step else "" for step in steps]
        return ["sh", "-c", SCRIPT, "service", str(self._folder), *texts]

    def is_past_limit(self, seconds: float) -> bool:
        """Tell whether the current phase is past its time limit, `seconds` after the start."""
        if self._ready_at is None and self._has_marker("ready"):
            self._ready_at = seconds
        if self._ready_at is None:
            return seconds > self.service.ready_seconds
        if self._checked_at is None and self._has_marker("checked"):
            self._checked_at = seconds
        if self._checked_at is None:
            return seconds - self._ready_at > self._check_seconds
        return seconds - self._checked_at > STOP_SECONDS

    @property
    def was_ready(self) -> bool:
        """Tell whether the service became ready, so that the check began."""
        return self._ready_at is not None or self._has_marker("ready")

    @property
    def needs_stop(self) -> bool:
        """Tell whether the script was cut off before it could run the `stop` command.

        What the service started elsewhere, such as a container, outlives a killed shell.
        """
        return (
            bool(self.service.stop)
            and self._has_marker("started")
            and not self._has_marker("checked")
        )

    def describe_failure(self) -> str:
        """Return what the service printed, to add to the output of a run that went wrong."""
        if self.was_ready:
            log = self._read("log")
            return f"\nThe service printed:\n{log}" if log else ""
        printed = self._read("log") + self._read("probe")
        return f"The service never became ready: {self.service.start}\n{printed}"

    def _has_marker(self, mark: str) -> bool:
        """Tell whether the script has written this marker file yet."""
        return (self._folder / mark).exists()

    def _read(self, name: str) -> str:
        """Return the end of one of the script's logs, or "" if it is not a plain file."""
        path = self._folder / name
        if path.is_symlink() or not path.is_file():
            return ""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - LOG_BYTES))
            return file.read(LOG_BYTES).decode(errors="replace")
