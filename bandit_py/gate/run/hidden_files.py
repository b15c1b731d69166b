"""Writes a hidden check's files into its workspace."""

from collections.abc import Mapping
from pathlib import Path

from bandit_py.system.disk import remove


def write_hidden_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Write the files under `root` as executables, replacing any link or file in their way.

    The candidate may have put a link where a hidden file goes, to have it written elsewhere.
    """
    for path, content in files.items():
        *folders, name = path.split("/")
        place = root
        for folder in folders:
            place /= folder
            if place.is_symlink() or place.is_file():
                place.unlink()
            place.mkdir(exist_ok=True)
        remove(place / name)
        (place / name).write_bytes(content)
        (place / name).chmod(0o755)
