"""How to run one agent. A new agent is a profile, not code."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from bandit_py.core.config.model_names import full_name
from bandit_py.core.record import Form

Transport = Literal["headless", "acp", "api", "herdr", "uhp"]
StreamFormat = Literal["text", "claude", "codex", "opencode", "pi"]
WireFormat = Literal["messages", "chat", "responses"]
Reports = Literal["nothing", "tokens", "cost at the end", "cost"]
NonEmpty = Annotated[str, Field(min_length=1)]
FileName = Annotated[str, Field(pattern=r"^\.?[^./][^/]*$")]
Variable = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]{0,63}$")]

_REPORTS: dict[str, Reports] = {
    "text": "nothing",
    "codex": "tokens",
    "claude": "cost at the end",
    "acp": "cost at the end",
    "api": "tokens",
    "uhp": "tokens",
    "herdr": "nothing",
}


class Gateway(Form):
    """The endpoint that serves the model. `${NAME}` is taken from the environment."""

    base_url: NonEmpty = Field(alias="baseUrl")
    headers: dict[str, str] = Field(default_factory=dict)


class Mode(Form):
    """What one kind of turn adds to the profile's own `args` and `env`."""

    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    folder_args: tuple[str, ...] = ()  # Added for each further `{folder}` that may be written.
    hide: tuple[FileName, ...] = ()  # At the top of the workspace; renamed for the turn.
    session_mode: NonEmpty | None = None  # ACP: the mode to put the session in.
    session_meta: dict[str, JsonValue] = Field(default_factory=dict)  # ACP: `_meta` of session/new.
    gateway: Gateway | None = None  # ACP, under `providers`: replaces the profile's.
    # Under `providers`, for Ollama: the least context in which the agent has room to work.
    min_context_tokens: Annotated[int, Field(ge=0)] = 32_000


class Payer(Form):
    """One way in which an agent's turns are paid for, and the signs that it is the one in use."""

    name: NonEmpty  # As in "your subscription", or a cloud: "bedrock", "vertex" or "azure".
    variable: NonEmpty | None = None  # It is set. `{provider}` is the model's, in capitals.
    says: NonEmpty | None = None  # The output of `signed_in` has these words. So may `{provider}`.
    by_token: bool = True


class Profile(Form):
    """How to start or reach one agent, as a file in `harnesses/` gives it."""

    name: NonEmpty
    protocol: Transport
    agent: NonEmpty | None = None  # The profile of the agent that this is another way to reach.
    command: str = ""  # A program, or the URL of a host.
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    default_env: dict[str, str] = Field(default_factory=dict)  # Yields to the user's environment.
    gateway: Gateway | None = None
    key_env: Variable | None = None  # The variable that holds the host's key.
    harness_id: NonEmpty | None = None  # Which of a UHP host's harnesses, if not its default.
    wire: WireFormat | None = None  # For `api`, where the model's provider does not settle it.
    context_tokens: Annotated[int, Field(ge=1000)] | None = None  # For `api`: the model's window.
    model: NonEmpty | None = None
    cheap_model: NonEmpty | None = None  # The grader's default for triage and for proven work.
    pool_models: tuple[NonEmpty, ...] = ()  # Offered as a `pool`, from cheapest to strongest.
    model_args: tuple[str, ...] = ()  # Added only when a model is chosen.
    model_names: dict[str, str] = Field(default_factory=dict)  # The agent's own, where they differ.
    providers: dict[str, Mode] = Field(default_factory=dict)  # Added for a model of that provider.
    edit: Mode = Field(default_factory=Mode)
    read_only: Mode = Field(default_factory=Mode)
    stream: StreamFormat = "text"
    state: tuple[str, ...] = ()  # Where the agent keeps its own files, as in `~/.codex`.
    hosts: tuple[NonEmpty, ...] = ()  # Its provider's, which `sandbox_network` always allows.
    has_sandbox: bool = False  # The agent confines its commands itself.
    # The words of `edit` and `read_only` that start that sandbox, and those that turn it off.
    sandbox_off: dict[str, str] = Field(default_factory=dict)
    signed_in: tuple[str, ...] = ()  # Arguments with which `command` exits 0 if it has a login.
    payers: tuple[Payer, ...] = ()  # The first whose signs all show is the one that pays.
    # The oldest version known to work, as `command --version` prints it.
    least_version: Annotated[str, Field(pattern=r"^\d{1,9}(\.\d{1,9})+$")] | None = None

    def mode(self, may_edit: bool) -> Mode:
        """Return the extra arguments and environment for a turn that may edit, or may only read."""
        return self.edit if may_edit else self.read_only

    @property
    def url(self) -> str | None:
        """Return the address of the agent's host, or None if the profile names none to call."""
        if self._has_url_command:
            return self.command.rstrip("/")
        is_hosted = self.protocol in ("api", "uhp")
        return self.gateway.base_url.rstrip("/") if self.gateway and is_hosted else None

    @property
    def _has_url_command(self) -> bool:
        """Tell whether `command` is a web address, and not a program."""
        return self.command.lower().startswith(("http://", "https://"))

    @property
    def is_program(self) -> bool:
        """Tell whether the agent is a program that is started on this machine."""
        return self.protocol != "api" and self.url is None

    @property
    def reports(self) -> Reports:
        """Return how much the agent says about what it spends: nothing, tokens or cost."""
        if self.protocol == "herdr" and self.stream != "text":
            return "tokens" if self.stream in ("claude", "codex") else "cost"
        if self.protocol == "acp" and self.url:  # A bridge passes on no usage.
            return "nothing"
        if self.protocol == "headless":
            return _REPORTS.get(self.stream, "cost")
        return _REPORTS.get(self.protocol, "cost")

    def model_for(self, role: str, chosen: str | None, may_be_cheap: bool = True) -> str | None:
        """Return the agent's name for the `chosen` model, or for its default one for the role."""
        model = chosen or self.model
        if not model and role == "grader" and may_be_cheap:
            model = self.cheap_model
        return full_name(model, self.model_names) if model else None

    def without_own_sandbox(self) -> "Profile":
        """Return a copy whose modes start no sandbox, for use in one that allows none inside."""

        def turned_off(mode: Mode) -> Mode:
            """Return the mode with the words of `sandbox_off` replaced."""
            args = tuple(self.sandbox_off.get(word, word) for word in mode.args)
            session_mode = self.sandbox_off.get(mode.session_mode or "", mode.session_mode)
            return mode.model_copy(update={"args": args, "session_mode": session_mode})

        modes = {"edit": turned_off(self.edit), "read_only": turned_off(self.read_only)}
        return self.model_copy(update=modes)

    def with_command(self, command: str) -> "Profile":
        """Return a copy that runs another program."""
        return self.model_copy(update={"command": command})

    def inheriting_from(self, agent: "Profile") -> "Profile":
        """Return a copy whose unset fields have what is true of `agent` however it is reached."""
        shared = {
            "state",
            "hosts",
            "cheap_model",
            "pool_models",
            "model_names",
            "has_sandbox",
            "payers",
        }
        if self.command == agent.command:
            shared |= {"providers", "signed_in", "least_version"}
        unset = shared - self.model_fields_set
        return self.model_copy(update={key: getattr(agent, key) for key in unset})

    @model_validator(mode="after")
    def _require_keys_of_protocol(self) -> Self:
        """Refuse a `command`, `gateway` or `key_env` that does not suit the protocol."""
        if self.protocol == "uhp" and not self.url:
            raise ValueError("`command` must be the host's URL, as in https://host/api/harness")
        if self.protocol == "api" and self.command and not self._has_url_command:
            raise ValueError("`command` must be the host's URL, as in http://127.0.0.1:8000/v1")
        if self.protocol in ("headless", "herdr") and self.url:
            raise ValueError(
                f"`command` is a URL, which the {self.protocol} protocol cannot run. Choose the "
                "protocol `api` for a model's host, `uhp` for an agent's, or `acp` for a bridge"
            )
        if self.protocol in ("headless", "herdr") and (self.gateway or self.key_env):
            raise ValueError(
                f"the {self.protocol} protocol has no `gateway` or `key_env`. Set the agent's own "
                "variables in `env`, or choose the protocol `acp` or `api`"
            )
        if self.protocol != "api" and not (self.command or self.url):
            raise ValueError("`command` is missing. Name the agent's program")
        return self
