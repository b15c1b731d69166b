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
    """The settings in a serf's `serf.md`."""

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

    def with_turn_seconds(self, seconds: float) -> "Serf":
        """Return a copy with this time limit for a turn."""
        return self.model_copy(update={"turn_seconds": seconds})

    @field_validator("skills")
    @classmethod
    def _check_skills(cls, skills: str | None) -> str | None:
        """Refuse a list of skills that cannot be parsed."""
        _parse_policies(skills)
        return skills

    @property
    def policies(self) -> dict[str, Policy]:
        """Return, for each of the serf's skills, when it may be called."""
        return _parse_policies(self.skills)

    @property
    def seat(self) -> Seat:
        """Return the agent, model and transport that the serf asks for."""
        return Seat(agent=self.agent, model=self.model, transport=self.transport)


def read_policy(word: str) -> Policy:
    """Parse a skill's policy: always, never, ask, or the most calls on one card."""
    match word.strip().lower():
        case "always" | "never" | "ask" as policy:
            return policy
        case times if re.fullmatch(r"[0-9]{1,4}", times):
            return int(times)
    raise ValueError(f"'{word}' is not a policy. Use always, never, ask or a number")


def _parse_policies(skills: str | None) -> dict[str, Policy]:
    """Parse a list such as `pdf, deploy=ask` into policies by skill. The default is `always`."""
    found = {}
    for entry in filter(str.strip, (skills or "").lower().split(",")):
        name, has_policy, word = (part.strip() for part in entry.partition("="))
        if not SKILL_NAME.fullmatch(name) or name in found:
            raise ValueError(f"'{entry.strip()}' is not NAME=POLICY for a further skill")
        found[name] = read_policy(word) if has_policy else "always"
    return found


def require_worker(name: str, crew: Mapping[str, Serf]) -> None:
    """Raise unless `name` is a serf that may take a card. No judge may judge its own work."""
    workers = [serf for serf in crew if serf not in JUDGES]
    if name in JUDGES:
        raise FactoryError(f"The {name} judges work, and takes no card. {suggest('', workers)}")
    if name not in crew:
        raise FactoryError(f"There is no serf '{name}'. {suggest(name, workers)}")


def read_serf(text: str, source: str) -> Serf:
    """Parse the `- key: value` lines of a `serf.md`, and ignore all other text."""
    pairs = re.findall(r"(?m)^[^\S\n]*[-*+][^\S\n]+(\w+)[ \t]*:(.*)", text.replace("\r", "\n"))
    serf = Serf.read({key.lower(): value.strip() for key, value in pairs if value.strip()}, source)
    Seat.read(serf.model_dump(include=set(Seat.model_fields)), source)
    return serf


def render_serf(name: str, serf: Serf) -> str:
    """Return the text of a `serf.md`, with a line for every key."""
    lines = (f"- {key}: {_render_value(value)}" for key, value in serf)
    return f"# {name}\n\n" + "".join(f"{' '.join(line.split())}\n" for line in lines)


def _render_value(value: object) -> str:
    """Return a field's value as `serf.md` spells it: blank for None, yes or no for a flag."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)
