"""Brings skills into the factory, and gives them to serfs."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.core.config.serf import SKILL_NAME, Policy, read_policy
from bandit_py.core.errors import FactoryError, RefusedError, require_known
from bandit_py.store import skills
from bandit_py.store.files import decode, read_file, write_file


@dataclass(frozen=True)
class ListedSkill:
    """One row of the list of skills. `problem` says why its folder cannot be read."""

    name: str
    policies: dict[str, Policy]  # By serf.
    description: str | None = None
    version: str | None = None
    problem: str | None = None


def add_skill(factory: Factory, folder: Path, replace: bool) -> ListedSkill:
    """Copy the skill in `folder` into the factory. Only `replace` overwrites another version."""
    if folder.name == skills.SKILL_FILE:
        folder = folder.parent
    name = skills.read_heading(folder).name
    files = skills.read_files(folder)
    place = factory.project.skills / name
    with factory.session():
        factory.store.require_human()
        present = skills.read_files(place)
        if present and present != files and not replace:
            raise RefusedError(f"{place} holds another version. To replace it, add --replace.")
        if present != files:
            skills.keep_version(factory.store.blobs, present)
            with tempfile.TemporaryDirectory(dir=factory.project.home) as drafts:
                draft = Path(drafts, name)
                skills.write_files(draft, files)
                shutil.rmtree(place, ignore_errors=True)
                place.parent.mkdir(exist_ok=True)
                draft.rename(place)
    return _describe_skill(place, {})


def give_skill(factory: Factory, name: str, serf: str, word: str) -> None:
    """Write in the serf's file that it has the skill `name`, under the policy `word`."""
    try:
        policy = read_policy(word)
    except ValueError as error:
        raise FactoryError(f"{error}.") from None
    with factory.session() as state:
        factory.store.require_human()
        require_known(serf, state.crew, "serf")
        require_known(name, _skill_names(factory), "skill", "Add it: factory skill add DIR")
        policies = state.crew[serf].policies | {name: policy}
        line = "- skills: " + ", ".join(f"{key}={value}" for key, value in policies.items())
        path = factory.project.serfs / serf / "serf.md"
        text = decode(read_file(path) or b"", str(path))
        rest = re.sub(r"(?im)^[ \t]*[-*+]\s+skills[ \t]*:.*\n?", "", text).rstrip()
        write_file(path, f"{rest}\n{line}\n".encode())


def list_skills(factory: Factory) -> list[ListedSkill]:
    """Return each skill that the factory has or a serf names, with the serfs' policies for it."""
    with factory.session() as state:
        given = {name: serf.policies for name, serf in sorted(state.crew.items())}
    return [
        _describe_skill(
            factory.project.skills / name, {s: p[name] for s, p in given.items() if name in p}
        )
        for name in sorted(set(_skill_names(factory)).union(*given.values()))
    ]


def _skill_names(factory: Factory) -> list[str]:
    """Return the names of the skills in the factory's skills folder."""
    folders = (path for path in factory.project.skills.glob("*") if path.is_dir())
    return [folder.name for folder in folders if SKILL_NAME.fullmatch(folder.name)]


def _describe_skill(folder: Path, policies: dict[str, Policy]) -> ListedSkill:
    """Read a skill's description and version from its folder, or note why that fails."""
    try:
        about = skills.read_heading(folder).description
        return ListedSkill(
            folder.name, policies, about, skills.version_of(skills.read_files(folder))
        )
    except FactoryError as error:
        return ListedSkill(folder.name, policies, problem=str(error))
