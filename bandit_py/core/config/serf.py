"""`serf.md`: who a serf is, who plays it, and within what limits."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import Field, field_validator

from bandit_py.core.config.settings import Seat
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import Form

NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
SKILL_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
MAIN_ROLES = ("actor", "critic", "grader", "master")
JUDGES = ("critic", "examiner", "grader", "master", "refiner", "reviewer")

Policy = Literal["always", "never", "ask"] | int  # A number is the most calls on one card.


class Serf(Form):
    mission: str | None = None
    parent: str | None = None
    role: str | None = None  # The one that its prompt was copied from.
    summonable: bool = True
    agent: str | None = None
    model: str | None = None
    transport: str | None = None
    web: bool = False  # It may fetch and search the web, where the factory supplies the tools.
    turn_seconds: float | None = Field(None, gt=0)
    skills: str | None = None  # As in `pdf=always, deploy=ask, search=3`.

    @field_validator("skills")
    @classmethod
    def _read_skills(cls, skills: str | None) -> str | None:
        _policies(skills)
        return skills

    @property
    def policies(self) -> dict[str, Policy]:
        return _policies(self.skills)

    @property
    def seat(self) -> Seat:
        return Seat(agent=self.agent, model=self.model, transport=self.transport)


def read_policy(word: str) -> Policy:
    match word.strip().lower():
        case "always" | "never" | "ask" as policy:
            return policy
        case times if re.fullmatch(r"[0-9]{1,4}", times):
            return int(times)
    raise ValueError(f"'{word}' is no policy. Use always, never, ask or a number")


def _policies(skills: str | None) -> dict[str, Policy]:
    found = {}
    for entry in filter(str.strip, (skills or "").lower().split(",")):
        name, has_policy, word = (part.strip() for part in entry.partition("="))
        if not SKILL_NAME.fullmatch(name) or name in found:
            raise ValueError(f"'{entry.strip()}' is not NAME=POLICY for a further skill")
        found[name] = read_policy(word) if has_policy else "always"
    return found


def require_worker(name: str, crew: Mapping[str, Serf]) -> None:
    """Nobody judges their own work."""
    workers = [serf for serf in crew if serf not in JUDGES]
    if name in JUDGES:
        raise FactoryError(f"The {name} judges work, and takes no card. {suggest('', workers)}")
    if name not in crew:
        raise FactoryError(f"There is no serf '{name}'. {suggest(name, workers)}")


def read_serf(text: str, source: str) -> Serf:
    """Lines of the form `- key: value`. Any other text is the reader's own."""
    pairs = re.findall(r"(?m)^[^\S\n]*[-*+][^\S\n]+(\w+)[ \t]*:(.*)", text.replace("\r", "\n"))
    serf = Serf.read({key.lower(): value.strip() for key, value in pairs if value.strip()}, source)
    Seat.read(serf.model_dump(include=set(Seat.model_fields)), source)
    return serf


def render_serf(name: str, serf: Serf) -> str:
    words = {None: "", True: "yes", False: "no"}
    lines = (f"- {key}: {words[v] if v is None or isinstance(v, bool) else v}" for key, v in serf)
    return f"# {name}\n\n" + "".join(f"{' '.join(line.split())}\n" for line in lines)
