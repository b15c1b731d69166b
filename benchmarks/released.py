"""The released commit as a program, to measure beside today's code."""

import compileall
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.kit.project import FACTORY

COMMIT = "2865b3d"
ROOT = Path(__file__).parent.parent


class ExportError(Exception):
    """This checkout's history lacks the released commit."""


@contextmanager
def released_program() -> Iterator[str]:
    """Export the commit, and yield its `factory`, which uses this interpreter and its libraries."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise ExportError(
            f"git cannot export the released commit {COMMIT}: {archive.stderr.decode().strip()}. "
            "Fetch the whole history, or pass --no-released."
        )
    with tempfile.TemporaryDirectory(prefix="factory-released-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        compileall.compile_dir(Path(folder, "bandit_py"), quiet=1)
        # Python looks for `bandit_py` beside a script first.
        yield shutil.copy(FACTORY, folder)
