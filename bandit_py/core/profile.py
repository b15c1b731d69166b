"""How to run one agent. A new agent is a profile, not code."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from bandit_py.core.record import Form

PLANNED_PROTOCOLS = ("acp", "api", "herdr", "uhp")

StreamFormat = Literal["text", "claude", "codex", "opencode", "pi"]
Word = Annotated[str, Field(min_length=1)]
FileName = Annotated[str, Field(pattern=r"^\.?[^./][^/]*$")]


class Mode(Form):
    """What one kind of turn adds to the profile's own `args` and `env`."""

    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    hide: tuple[FileName, ...] = ()  # At the top of the workspace; renamed for the turn.


class Profile(Form):
    name: Word
    protocol: Literal["headless"]
    command: Word
    args: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    default_env: dict[str, str] = Field(default_factory=dict)  # Yields to the user's environment.
    model: Word | None = None
    cheap_model: Word | None = None  # The grader's default.
    model_args: tuple[str, ...] = ()  # Added only when a model is chosen.
    edit: Mode = Field(default_factory=Mode)
    read_only: Mode = Field(default_factory=Mode)
    stream: StreamFormat = "text"
    state: tuple[str, ...] = ()  # Where the agent keeps its own files, as in `~/.codex`.

    def mode(self, may_edit: bool) -> Mode:
        return self.edit if may_edit else self.read_only

    @property
    def reports(self) -> Literal["nothing", "tokens", "cost at the end", "cost"]:
        match self.stream:
            case "text":
                return "nothing"
            case "codex":
                return "tokens"
            case "claude":
                return "cost at the end"
        return "cost"

    def model_for(self, role: str, chosen: str | None) -> str | None:
        return chosen or self.model or (self.cheap_model if role == "grader" else None)

    @field_validator("protocol", mode="before")
    @classmethod
    def _refuse_planned(cls, protocol: object) -> object:
        if protocol in PLANNED_PROTOCOLS:
            raise ValueError(f"'{protocol}' is not supported in this version. Use 'headless'.")
        return protocol
