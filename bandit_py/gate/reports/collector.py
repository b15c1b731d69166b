"""Gathers the reports of one run of a check, and of no other."""

import glob
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from bandit_py.gate.reports.formats import MAX_REPORT_BYTES, read_cases
from bandit_py.gate.reports.pytest_reports import OWN_REPORT, PytestReports
from bandit_py.gate.reports.report import Report, ReportCase, ReportError
from bandit_py.gate.run import screenshots
from bandit_py.system.workspace.workspace import Workspace

OUTPUT = "-"  # In `reports`: what the check prints.
MAX_TOTAL_BYTES = 4 * MAX_REPORT_BYTES
LONG_AGO_NS = 315_619_200 * 10**9  # In 1980, the earliest that a zip file can hold.


class ReportCollector:
    """Gathers the reports that one run of a check writes to files, to a pipe or to its output."""

    def __init__(self, workspace: Workspace, folder: Path, command: str, reports: Sequence[str]):
        self.workspace = workspace
        self.folder = folder / "reports"
        self.pytest = PytestReports(folder / "pytest")
        self.reads_output = OUTPUT in reports
        self._promised = [pattern for pattern in reports if pattern != OUTPUT]
        self._patterns = self._promised + OWN_REPORT.findall(command)
        self.printed = bytearray()

    def prepare(self, env: Mapping[str, str]) -> dict[str, str]:
        """Get ready for the run, and return `env` with the variables that say where reports go.

        Report files that exist already are dated long ago, so that a stale one can be recognised.
        """
        self.folder.mkdir()
        for path in filter(self._is_inside, self._matching_files()):
            with suppress(OSError):
                os.utime(path, ns=(LONG_AGO_NS, LONG_AGO_NS), follow_symlinks=False)
        return self.pytest.install(env) | {"FACTORY_REPORTS": str(self.folder)}

    def add_output(self, chunk: bytes) -> None:
        """Keep a piece of the check's output, if its output is one of its reports."""
        if self.reads_output and len(self.printed) <= MAX_REPORT_BYTES:
            self.printed += chunk

    def collect(self, keep_screenshots: bool) -> Report | None:
        """Merge all the run's reports, or return None if none was written and none was promised.

        Raises `ReportError` if one is missing, stale, malformed or too large.
        """
        cases: list[ReportCase] = []
        origins: dict[bytes, str] = {}
        total_bytes = 0
        for source, content, folder in self._documents():
            total_bytes += len(content)
            if total_bytes > MAX_TOTAL_BYTES:
                raise ReportError(f"the reports are over {MAX_TOTAL_BYTES:,} bytes in all")
            # pytest's report comes twice when the command asks for a file of its own too.
            if content in origins and origins[content] != source:
                continue
            origins[content] = source
            found = read_cases(content, source, self.workspace.path)
            cases += screenshots.resolve_paths(found, (folder, self.workspace.path))
        cases = screenshots.keep_copies(cases, self.workspace, keep_screenshots)
        return Report.of(cases) if origins else None

    def _documents(self) -> Iterator[tuple[str, bytes, Path]]:
        """Yield each report's name for messages, its content, and the folder of its attachments."""
        tree = self.workspace.path
        if self.reads_output:
            yield "the output", bytes(self.printed), tree
        for path in sorted(self.pytest.folder.glob("*.xml")):
            yield "pytest's report", self._read(path, "pytest's report"), tree
        for content in self.pytest.piped():
            yield "pytest's report", content, tree
        for path in sorted(self.folder.rglob("*")):
            is_folder = path.is_dir() and not path.is_symlink()
            if not is_folder and path.suffix.lower() not in screenshots.SUFFIXES:
                source = f"$FACTORY_REPORTS/{path.relative_to(self.folder)}"
                yield source, self._read(path, source), path.parent
        for path in self._written_reports():
            source = os.path.relpath(path, tree)
            yield source, self._read(path, source), path.parent

    def _written_reports(self) -> list[Path]:
        """Return the report files that this run wrote. Raise if it promised some and wrote none."""
        matches = self._matching_files()
        fresh = [path for path in matches if path.lstat().st_mtime_ns != LONG_AGO_NS]
        if self._promised and not fresh:
            cause = "is stale: it was there before the run" if matches else "was not written"
            raise ReportError(f"the report {', '.join(self._promised)} {cause}")
        return fresh

    def _matching_files(self) -> list[Path]:
        """Return the workspace's files that match the check's report patterns, old or new."""
        if not self._patterns:
            return []
        tree = self.workspace.path
        found = (glob.glob(pattern, root_dir=tree, recursive=True) for pattern in self._patterns)  # noqa: PTH207
        paths = {tree / name for names in found for name in names}
        return sorted(path for path in paths if path.is_symlink() or not path.is_dir())

    def _read(self, path: Path, source: str) -> bytes:
        """Read a report to just past the size limit. Raise `ReportError` for no plain file."""
        try:
            if not (stat.S_ISREG(path.lstat().st_mode) and self._is_inside(path)):
                raise ReportError(f"{source} is not a plain file in the workspace")
            with path.open("rb") as file:
                return file.read(MAX_REPORT_BYTES + 1)
        except OSError as error:
            raise ReportError(f"{source} cannot be read: {error.strerror}") from None

    def _is_inside(self, path: Path) -> bool:
        """Tell whether the path lies in the workspace once its links are resolved."""
        return Path(os.path.realpath(path)).is_relative_to(self.workspace.folder.resolve())
