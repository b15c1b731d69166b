"""`config.json`, and the flags of one `factory start` that go over it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from bandit_py.core.record import Form
from bandit_py.core.spec import Filled

MAX_WORKERS = 256


class Seat(Form):
    """Who plays a role."""

    agent: Filled | None = None
    model: Filled | None = None

    def under(self, other: "Seat") -> "Seat":
        """This seat with `other` laid over it. A model does not carry over to another agent."""
        if other.agent and self.agent and other.agent != self.agent:
            return other
        return Seat(agent=other.agent or self.agent, model=other.model or self.model)

    @property
    def label(self) -> str:
        return f"{self.agent} ({self.model})" if self.model else str(self.agent)


class Service(Form):
    """What must be running while a check runs."""

    start: Filled
    ready: Filled | None = None
    stop: Filled | None = None
    ready_seconds: float = Field(60, gt=0)


class ProjectCheck(Form):
    name: Filled
    command: Filled
    required: bool = True
    timeout_seconds: float | None = Field(None, gt=0)
    reports: tuple[Filled, ...] = ()
    paths: tuple[Filled, ...] = ()
    when: Literal["round", "landing"] = "round"
    lock: Filled | None = None
    service: Service | None = None


class Settings(Form):
    agent: Filled | None = None
    model: Filled | None = None
    roles: dict[str, Seat] = Field(default_factory=dict)
    workers: int = Field(2, ge=1, le=MAX_WORKERS)
    gate_workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    rounds: int = Field(3, ge=1, le=100)
    checks: tuple[ProjectCheck, ...] = ()
    setup: str | None = None
    copy_files: tuple[Filled, ...] = Field((), alias="copy")
    keep: tuple[Filled, ...] = ()
    guard: tuple[Filled, ...] = ()
    allow: tuple[Filled, ...] = ()
    sandbox: Literal["auto", "on", "off"] = "auto"
    sandbox_writable: tuple[Filled, ...] = ()
    check_network: bool = True
    stall_seconds: float = Field(600, gt=0)
    turn_seconds: float = Field(3600, gt=0)
    check_seconds: float = Field(1800, gt=0)
    refine: Literal["auto", "propose", "off"] = "auto"

    @model_validator(mode="after")
    def _refuse_twin_checks(self) -> Self:
        names = [check.name for check in self.checks]
        if twin := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two checks are named '{twin}'")
        return self


class RunOptions(Form):
    seat: Seat = Field(default_factory=Seat)
    first_installed: str | None = None  # The agent when nothing else names one.
    workers: int | None = Field(None, ge=1, le=MAX_WORKERS)


def seat_of(role: str, settings: Settings, run: RunOptions) -> Seat:
    configured = Seat(agent=settings.agent, model=settings.model).under(run.seat)
    everyone = Seat(agent=run.first_installed).under(Seat(agent=configured.agent))
    everyone = everyone.under(configured)
    return everyone.under(settings.roles.get(role, Seat()))
