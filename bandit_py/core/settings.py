"""`config.json`, and the flags of one `factory start` that go over it."""

from string import Formatter
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from bandit_py.core.errors import suggest
from bandit_py.core.record import Form
from bandit_py.core.spec import Filled

MAX_WORKERS = 256
MAX_ARMS = 200
TEMPLATE_FIELDS = ("id", "title", "type", "subject", "criteria", "evidence")

Lean = Literal["cheap", "balanced", "sure"]


class Seat(Form):
    """Who plays a role."""

    agent: Filled | None = None
    model: Filled | None = None
    transport: Filled | None = None

    def under(self, other: "Seat") -> "Seat":
        """This seat with `other` laid over it. Nothing carries over to another agent."""
        if other.agent and self.agent and other.agent != self.agent:
            return other
        return Seat(
            agent=other.agent or self.agent,
            model=other.model or self.model,
            transport=other.transport or self.transport,
        )

    @property
    def label(self) -> str:
        parts = (self.agent, self.transport) if self.agent != self.transport else (self.agent,)
        way = " over ".join(filter(None, parts))
        return f"{way} ({self.model})" if way and self.model else way or self.model or ""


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


class Price(Form):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class Settings(Form):
    agent: Filled | None = None
    model: Filled | None = None
    transport: Filled | None = None
    visible: tuple[Filled, ...] = ()
    roles: dict[str, Seat] = Field(default_factory=dict)
    pool: tuple[Seat, ...] = Field((), max_length=MAX_ARMS)
    lean: Lean = "balanced"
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
    sandbox_hidden: tuple[Filled, ...] = ()
    check_network: bool = True
    fetch_private: bool = False
    approval: tuple[Literal["plan", "land"], ...] = ()
    consult: Literal["auto", "always", "never"] = "auto"
    grade: Literal["read", "hands-on"] = "read"
    reviewers: bool | tuple[Seat, Seat] = False
    examine: bool = False
    context_files: tuple[Filled, ...] = ()
    card_size: Literal["small", "medium", "large"] = "medium"
    land: Literal["merge", "branch", "pr"] = "merge"
    remote: Filled = "origin"
    pull_poll_seconds: float = Field(60, ge=1)
    commit_template: str = "{title}\n\n{criteria}"
    commit_hooks: bool = True
    hook_seconds: float = Field(60, gt=0)
    hooks: dict[str, tuple[Filled, ...]] = Field(default_factory=dict, max_length=100)
    event_hook_seconds: float = Field(900, gt=0)
    budget_usd: float | None = Field(None, ge=0)
    budget_tokens: int | None = Field(None, ge=0)
    daily_budget_usd: float | None = Field(None, ge=0)
    daily_budget_tokens: int | None = Field(None, ge=0)
    card_budget_usd: float | None = Field(None, ge=0)
    card_budget_tokens: int | None = Field(None, ge=0)
    prices: dict[str, Price] = Field(default_factory=dict)
    pause_after_escalations: int = Field(5, ge=0)
    stall_seconds: float = Field(600, gt=0)
    turn_seconds: float = Field(3600, gt=0)
    check_seconds: float = Field(1800, gt=0)
    refine: Literal["auto", "propose", "off"] = "auto"
    refine_eval_usd: float | None = Field(None, gt=0)

    @field_validator("hooks", mode="before")
    @classmethod
    def _read_hooks(cls, hooks: object) -> object:
        if not isinstance(hooks, dict):
            return hooks
        return {kind.lower(): [c] if isinstance(c, str) else c for kind, c in hooks.items()}

    @field_validator("commit_template")
    @classmethod
    def _read_template(cls, template: str) -> str:
        if template.lower() == "conventional":
            return "{type}: {subject}\n\n{criteria}"
        for _, name, form, conversion in Formatter().parse(template):
            if name is not None and (name not in TEMPLATE_FIELDS or form or conversion):
                raise ValueError(f"unknown field {{{name}}}. {suggest(name, TEMPLATE_FIELDS)}")
        return template

    @field_validator("pool")
    @classmethod
    def _refuse_empty_arms(cls, pool: tuple[Seat, ...]) -> tuple[Seat, ...]:
        if not all(arm.label for arm in pool):
            raise ValueError("each entry needs an `agent`, a `model` or both")
        return pool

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
    visible: tuple[Filled, ...] | None = None
    only: tuple[int, ...] = ()
    max_cards: int | None = Field(None, ge=1)
    until: float | None = None


def seat_of(role: str, settings: Settings, run: RunOptions, own: Seat | None = None) -> Seat:
    """`own` is what the serf's own file says."""
    written = Seat(agent=settings.agent, model=settings.model, transport=settings.transport)
    configured = written.under(run.seat)
    everyone = Seat(agent=configured.agent or run.first_installed).under(configured)
    seat = everyone.under(own or Seat()).under(settings.roles.get(role, Seat()))
    visible = settings.visible if run.visible is None else run.visible
    return seat.under(Seat(transport="herdr")) if {role, "all"} & set(visible) else seat
