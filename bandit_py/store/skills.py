"""Skill folders (https://agentskills.io/specification), and their versions as blobs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import orjson

from bandit_py.core.config.serf import SKILL_NAME
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import one_line
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import decode, read_file, write_file

SKILL_FILE = "SKILL.md"
MAX_FILES = 500
MAX_BYTES = 20_000_000
MAX_INSTRUCTION_BYTES = 200_000
MAX_DESCRIPTION_CHARACTERS = 1_024
IGNORED_NAMES = (".git", "__pycache__", "node_modules", ".DS_Store")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*[\r\n](.*?)[\r\n]---[ \t]*(?:[\r\n]|\Z)", re.DOTALL)

Files = dict[str, tuple[bytes, bool]]  # The content of each, and whether it is executable.


@dataclass(frozen=True)
class SkillHeading:
    """The name and description in the front matter of a `SKILL.md`."""

    name: str
    description: str


def read_heading(folder: Path) -> SkillHeading:
    """Return the name and description of the skill in `folder`, or raise if they are not valid."""
    import yaml

    path = folder / SKILL_FILE
    content = read_file(path, MAX_INSTRUCTION_BYTES)
    if content is None:
        raise FactoryError(f"There is no {path}. A skill is a folder with that file in it.")
    front = _FRONT_MATTER.match(decode(content, str(path)))
    try:
        fields = yaml.load(front[1], yaml.BaseLoader) if front else None
    except (yaml.YAMLError, RecursionError) as error:
        cause = one_line(str(error))
        raise FactoryError(f"{path}: its front matter is not YAML ({cause}). Fix it.") from None
    match fields:
        case {"name": str(name), "description": str(text)} if text.strip():
            if SKILL_NAME.fullmatch(name):
                return SkillHeading(name, one_line(text, MAX_DESCRIPTION_CHARACTERS))
            raise FactoryError(f"{path}: '{name[:80]}' is no name. Use a-z, 0-9 and hyphens.")
    raise FactoryError(
        f"{path} must start with `name:` and `description:` between two `---` lines."
    )


def read_files(folder: Path) -> Files:
    """Return the files of a skill's folder by relative path. Refuse links, and too much content."""
    files: Files = {}
    size = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders).difference(IGNORED_NAMES))
        for path in (
            Path(parent, name) for name in (*folders, *names) if name not in IGNORED_NAMES
        ):
            name = str(path.relative_to(folder))
            if path.is_symlink() or not name.isprintable():
                raise FactoryError(f"{path} is a link, or oddly named. Put a plain file there.")
            if path.is_file():
                content = read_file(path, MAX_BYTES) or b""
                files[name] = (content, os.access(path, os.X_OK))
                size += len(content)
            if len(files) > MAX_FILES or size > MAX_BYTES:
                limits = f"{MAX_FILES} files or {MAX_BYTES:,} bytes"
                raise FactoryError(f"{folder} has over {limits}. Leave only the skill in it.")
    return files


def write_files(folder: Path, files: Files) -> None:
    """Write a skill's files into the folder, each with its executable bit."""
    for name, (content, is_executable) in files.items():
        write_file(folder / name, content)
        (folder / name).chmod(0o755 if is_executable else 0o644)


def version_of(files: Files) -> str:
    """Return the hash that identifies exactly these files, without storing them."""
    return digest(_manifest(files))


def keep_version(blobs: Blobs, files: Files) -> str:
    """Store a skill's files and their list as blobs, and return the version's hash."""
    for content, _ in files.values():
        blobs.put(content)
    return blobs.put(_manifest(files))


def kept_files(blobs: Blobs, version: str) -> Files:
    """Return the files that `keep_version` stored as `version`, or raise if any is gone."""

    def stored(blob: str) -> bytes:
        """Return a blob's content, or raise if it is gone."""
        if (content := blobs.get(blob)) is None:
            raise FactoryError(f"The stored copy of version {version[:12]} is gone.")
        return content

    listed = orjson.loads(stored(version))
    return {name: (stored(blob), is_executable) for name, (blob, is_executable) in listed.items()}


def _manifest(files: Files) -> bytes:
    """Return sorted JSON that gives each file's hash and whether it is executable."""
    listed = {name: (digest(content), flag) for name, (content, flag) in files.items()}
    return orjson.dumps(listed, option=orjson.OPT_SORT_KEYS)
