"""`config.json`, and the flags of one `factory start` that go over it."""

from string import Formatter
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from bandit_py.core.cards.spec import AttemptCount, NonEmptyText
from bandit_py.core.config.hosts import Host
from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.core.config.sources import MAX_SOURCES, Source
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.errors import suggest
from bandit_py.core.record import Form
from bandit_py.core.usage import Price

MAX_WORKERS = 256
MAX_ARMS = 200
MAX_PROBES = 100
MAX_HOSTS = 200
TEMPLATE_FIELDS = ("id", "title", "type", "subject", "criteria", "evidence")

Lean = Literal["cheap", "balanced", "sure"]


class Seat(Form):
    """Who plays a role."""

    agent: NonEmptyText | None = None
    """A profile's name: see `factory harnesses`."""
    model: NonEmptyText | None = None
    """`provider/id`, or `opus`, `sonnet` or `haiku`."""
    transport: NonEmptyText | None = None
    """The protocol to reach the agent by: `headless`, `acp`, `herdr`, `api` or `uhp`."""

    def overridden_by(self, other: "Seat") -> "Seat":
        """Return this seat overridden by `other`. Nothing carries over to another agent."""
        if other.agent and self.agent and other.agent != self.agent:
            return other
        return Seat(
            agent=other.agent or self.agent,
            model=other.model or self.model,
            transport=other.transport or self.transport,
        )

    @property
    def player(self) -> str | None:
        """Return the profile that plays: the agent, or a host named as the transport."""
        is_own = self.transport in (None, "headless", "acp", "herdr")
        return self.agent if is_own else self.transport

    @property
    def label(self) -> str:
        """Return the seat's name for people and for the governor, such as `pi over acp (opus)`."""
        names = dict.fromkeys(name for name in (self.player, self.transport) if name)
        agent = " over ".join(names)
        if agent and self.model:
            return f"{agent} ({self.model})"
        return agent or self.model or ""


class Settings(Form):
    """Every key is optional. The reference and the schema are made from these docstrings."""

    schema_file: str | None = Field(None, alias="$schema", exclude=True)
    """Gives an editor completion. `init` writes it."""
    agent: NonEmptyText | None = None
    """The profile that plays every role; by default the first that is installed."""
    model: NonEmptyText | None = None
    """Its model: `provider/id`, or `opus`, `sonnet` or `haiku`."""
    transport: NonEmptyText | None = None
    """The protocol to reach it by: `headless`, `acp`, `herdr`, `api` or `uhp`."""
    visible: tuple[NonEmptyText, ...] = ()
    """The roles that work in a live pane, or `all`."""
    roles: dict[str, Seat] = Field(default_factory=dict)
    """Another seat for a role, by the role's name."""
    pool: tuple[Seat, ...] = Field((), max_length=MAX_ARMS)
    """The seats that the governor chooses each round's actor from."""
    lean: Lean = "balanced"
    """Whether the governor favours a low cost or a landed card."""
    workers: int = Field(2, ge=1, le=MAX_WORKERS)
    """Work turns at once."""
    gate_workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    """Gates at once; by default as many as `workers`."""
    rounds: int = Field(3, ge=1, le=100)
    """Rounds of work before the master routes a card."""
    attempts: AttemptCount = 1
    """Independent attempts at each card, of which one lands. `auto` adds a second if in doubt."""
    checks: tuple[ProjectCheck, ...] = ()
    """Run for every card. `init` detects them."""
    setup: str | None = None
    """A shell command that prepares a workspace."""
    copy_files: tuple[NonEmptyText, ...] = Field((), alias="copy")
    """Globs of ignored files, such as `.env`, to copy into workspaces."""
    keep: tuple[NonEmptyText, ...] = ()
    """Globs of dependency and cache folders that outlive a gate run."""
    guard: tuple[NonEmptyText, ...] = ()
    """Globs to add to the guarded files."""
    allow: tuple[NonEmptyText, ...] = ()
    """Globs to take from the guarded files, and from the scan for secrets and large files."""
    sources: tuple[Source, ...] = Field((), max_length=MAX_SOURCES)
    """Where cards come from by themselves."""
    probes: int = Field(8, ge=0, le=MAX_PROBES)
    """The most probes for one gate; 0 is none."""
    probe_seconds: float = Field(120, gt=0)
    """The time limit of all the probes of one gate."""
    concerns: Literal["hold", "note"] = "hold"
    """Whether the grader must clear each concern before a card lands, or they are only reported."""
    sandbox: Literal["auto", "on", "off"] = "auto"
    """`auto` uses bubblewrap, or srt on macOS, where it works, and `on` insists on it."""
    sandbox_writable: tuple[NonEmptyText, ...] = ()
    """More paths that agents and checks may write."""
    sandbox_hidden: tuple[NonEmptyText, ...] = ()
    """More paths that agents and checks cannot read."""
    sandbox_network: tuple[Host, ...] | None = Field(None, max_length=MAX_HOSTS)
    """The only hosts that agents and checks reach, besides their provider and registries."""
    check_network: bool = True
    """Whether checks reach the network in the sandbox."""
    fetch_private: bool = False
    """Whether the `api` agent's web fetch may reach private addresses."""
    approval: tuple[Literal["plan", "land"], ...] = ()
    """Where each card waits for a person."""
    test_changes: Literal["person", "reviewers"] = "person"
    """Who may accept a `TEST_CHANGE`: a person, or two blind reviewers who both pass it."""
    work_ahead: bool = False
    """Whether a card starts on top of a prerequisite that only waits for your approval."""
    consult: Literal["auto", "needed", "always", "never"] = "auto"
    """Which cards get a plan and the critic first: `auto` long ones, `needed` vague or wide."""
    grade: Literal["read", "hands-on"] = "read"
    """`hands-on` lets the grader run and use the program."""
    reviewers: bool | tuple[Seat, Seat] = False
    """Two blind reviewers in place of the grader: `true`, or their two seats."""
    examine: bool = False
    """Have the examiner write hidden tests from each card's criteria."""
    context_files: tuple[NonEmptyText, ...] = ()
    """More files for the planner to read."""
    card_size: Literal["small", "medium", "large"] = "medium"
    """How much work the planner puts in one card."""
    land: Literal["merge", "branch", "pr"] = "merge"
    """Put finished work on its target, on its own branch, or in a pull request."""
    remote: NonEmptyText = "origin"
    """The git remote for pull requests."""
    upstream: NonEmptyText | None = None
    """In a fork, the git remote for pull requests and issues. `remote` then gets only branches."""
    temporal: Temporal | None = None
    """Send turns and gates to [remote workers](../guides/scaling.md)."""
    pull_poll_seconds: float = Field(60, ge=1)
    """How often to look at open pull requests."""
    commit_template: str = "{title}\n\n{criteria}"
    """A landed commit's message: `actor`, `conventional`, or text with fields such as `{title}`."""
    commit_hooks: bool = True
    """Whether your `pre-commit` and `commit-msg` hooks run before a landing."""
    hook_seconds: float = Field(60, gt=0)
    """The time limit of such a git hook."""
    hooks: dict[str, tuple[NonEmptyText, ...]] = Field(default_factory=dict, max_length=100)
    """Shell commands by event type. Each gets the event as JSON on stdin."""
    event_hook_seconds: float = Field(900, gt=0)
    """The time limit of a command in `hooks`."""
    budget_usd: float | None = Field(None, ge=0)
    """A hard stop on all spending."""
    budget_tokens: int | None = Field(None, ge=0)
    """A hard stop on all tokens."""
    daily_budget_usd: float | None = Field(None, ge=0)
    """A hard stop on the spending of the last 24 hours."""
    daily_budget_tokens: int | None = Field(None, ge=0)
    """A hard stop on the tokens of the last 24 hours."""
    card_budget_usd: float | None = Field(None, ge=0)
    """A hard stop on one card's spending."""
    card_budget_tokens: int | None = Field(None, ge=0)
    """A hard stop on one card's tokens."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """By model, for one that the price library lacks or has wrong."""
    pause_after_escalations: int = Field(5, ge=0)
    """Pause when this many cards in a row go to review unfinished; 0 is never."""
    stall_seconds: float = Field(600, gt=0)
    """How long an agent may show no sign of life."""
    turn_seconds: float = Field(3600, gt=0)
    """The time limit of a turn."""
    check_seconds: float = Field(1800, gt=0)
    """The time limit of a check."""
    refine: Literal["auto", "propose", "off"] = "auto"
    """Whether the refiner applies its edits, only proposes them, or never runs."""
    refine_eval_usd: float | None = Field(None, gt=0)
    """What the daemon may spend to try a refiner's edit on the eval set."""

    def without_hooks_and_temporal(self) -> "Settings":
        """Return a copy without `hooks` and `temporal`, whose keys no step or check needs."""
        return self.model_copy(update={"hooks": {}, "temporal": None})

    def with_hooks_and_temporal_of(self, other: "Settings") -> "Settings":
        """Return a copy with the `hooks` and `temporal` of `other`."""
        return self.model_copy(update={"hooks": other.hooks, "temporal": other.temporal})

    def with_factory_wide_keys_of(self, other: "Settings") -> "Settings":
        """Return a copy that takes from `other` the keys that no target branch has its own of."""
        # The schedule acts on these, and a step has to agree with it.
        keys = ("land", "remote", "upstream", "temporal", "sandbox_network")
        return self.model_copy(update={key: getattr(other, key) for key in keys})

    def with_sandbox_of(self, other: "Settings") -> "Settings":
        """Return a copy with the `sandbox` mode and the `sandbox_network` of `other`."""
        changes = {"sandbox": other.sandbox, "sandbox_network": other.sandbox_network}
        return self.model_copy(update=changes)

    def with_checks(self, checks: tuple[ProjectCheck, ...]) -> "Settings":
        """Return a copy with these checks in place of its own."""
        return self.model_copy(update={"checks": checks})

    def with_setup(self, setup: str | None) -> "Settings":
        """Return a copy with this setup command, or with none."""
        return self.model_copy(update={"setup": setup})

    def with_seats(self, agent: str | None, roles: dict[str, Seat]) -> "Settings":
        """Return a copy with this default agent and these seats by role."""
        return self.model_copy(update={"agent": agent, "roles": roles})

    @field_validator("hooks", mode="before")
    @classmethod
    def _read_hooks(cls, hooks: object) -> object:
        """Put the event types in lower case, and take a single command for a list of one."""
        if not isinstance(hooks, dict):
            return hooks
        return {
            kind.lower(): [commands] if isinstance(commands, str) else commands
            for kind, commands in hooks.items()
        }

    @field_validator("commit_template")
    @classmethod
    def _read_template(cls, template: str) -> str:
        """Expand `conventional` to its template, and refuse a template with an unknown field."""
        if template.lower() == "conventional":
            return "{type}: {subject}\n\n{criteria}"
        for _, name, form, conversion in Formatter().parse(template):
            if name is not None and (name not in TEMPLATE_FIELDS or form or conversion):
                raise ValueError(f"unknown field {{{name}}}. {suggest(name, TEMPLATE_FIELDS)}")
        return template

    @field_validator("pool")
    @classmethod
    def _require_distinct_arms(cls, pool: tuple[Seat, ...]) -> tuple[Seat, ...]:
        """Refuse a pool with an empty entry, or with two different entries of one name."""
        if not all(arm.label for arm in pool):
            raise ValueError("each entry needs an `agent`, a `model` or both")
        if len({arm.label for arm in pool}) < len(set(pool)):
            raise ValueError("two entries have one name. Give each its `agent`, and no `transport`")
        return pool

    @field_validator("sources")
    @classmethod
    def _require_distinct_sources(cls, sources: tuple[Source, ...]) -> tuple[Source, ...]:
        """Refuse two sources with one name, since the log could not tell their cards apart."""
        names = [source.name for source in sources]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the source {twice[0]} is there twice. Change or remove one")
        return sources

    @model_validator(mode="after")
    def _refuse_duplicate_checks(self) -> Self:
        """Refuse two checks with the same name."""
        names = [check.name for check in self.checks]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two checks are named '{name}'")
        return self


class RunOptions(Form):
    """The flags of one `factory start`, which go over the settings."""

    seat: Seat = Field(default_factory=Seat)
    first_installed: str | None = None  # The agent when nothing else names one.
    workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    visible: tuple[NonEmptyText, ...] | None = None
    only: tuple[int, ...] = ()  # The cards to work on, if not all.
    max_cards: int | None = Field(None, ge=1)
    until: float | None = None

    def with_first_installed(self, agent: str | None) -> "RunOptions":
        """Return a copy that falls back on `agent` when nothing else names one."""
        return self.model_copy(update={"first_installed": agent})


def seat_of(role: str, settings: Settings, run: RunOptions, own: Seat | None = None) -> Seat:
    """Return the agent, model and transport that play `role`.

    Each of these goes over those before it: the top of the config, the run's flags, the serf's
    `own` seat, and the config's `roles`. A visible role always works in a pane.
    """
    written = Seat(agent=settings.agent, model=settings.model, transport=settings.transport)
    configured = written.overridden_by(run.seat)
    everyone = Seat(agent=configured.agent or run.first_installed).overridden_by(configured)
    seat = everyone.overridden_by(own or Seat()).overridden_by(settings.roles.get(role, Seat()))
    visible = settings.visible if run.visible is None else run.visible
    if role in visible or "all" in visible:
        return seat.overridden_by(Seat(transport="herdr"))
    return seat
