"""Finds the profiles, and the programs that they name."""

import shutil
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.profile import Profile
from bandit_py.core.record import MAX_JSON_BYTES, read_json_object
from bandit_py.shipped import HARNESS_PROFILES


def load_profiles(folder: Path) -> dict[str, Profile]:
    """The shipped profiles, then those in `folder`, which replace any of the same name whole."""
    return _read_folder(HARNESS_PROFILES) | _read_folder(folder)


def is_installed(profile: Profile, root: Path) -> bool:
    return find_program(profile, root) is not None


def find_program(profile: Profile, root: Path, search_path: str | None = None) -> Path | None:
    """The path is absolute, so that no file in a workspace can stand in for the agent."""
    command = profile.command
    if command.startswith("~/"):
        command = str(Path(command).expanduser())
    found = shutil.which(root.absolute() / command if "/" in command else command, path=search_path)
    return Path(found).absolute() if found else None


def _read_folder(folder: Path) -> dict[str, Profile]:
    profiles: dict[str, Profile] = {}
    for path in sorted(folder.glob("[!.]*.json")):
        profile = _read_file(path)
        if profile.name in profiles:
            raise FactoryError(
                f"{path}: another profile in this folder is named '{profile.name}'. Rename one."
            )
        profiles[profile.name] = profile
    return profiles


def _read_file(path: Path) -> Profile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_JSON_BYTES + 1)
    except OSError as error:
        raise FactoryError(f"{path} cannot be read: {error.strerror}. Fix or remove it.") from None
    return Profile.read(read_json_object(content, str(path)), str(path))
