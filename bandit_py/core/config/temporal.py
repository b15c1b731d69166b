"""How a daemon and its workers find each other: `temporal` in config.json, or a worker's flags."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from bandit_py.core.cards.spec import NonEmptyText
from bandit_py.core.record import Form


class Temporal(Form):
    """How the daemon reaches its remote workers."""

    address: NonEmptyText
    """The Temporal server, as `HOST:PORT`."""
    git_remote: NonEmptyText
    """The name or URL of the git remote that commits travel through."""
    namespace: NonEmptyText = "default"
    """Temporal's namespace."""
    queue: NonEmptyText = "factory"
    """The start of the task queues' names. Give each project its own."""
    tls: bool = False
    """Connect over TLS. Any of the next five keys turns it on too."""
    tls_ca: NonEmptyText | None = None
    """The PEM file of the authority to trust."""
    tls_cert: NonEmptyText | None = None
    """The PEM file of this machine's certificate."""
    tls_key: NonEmptyText | None = None
    """The PEM file of its private key."""
    tls_server_name: NonEmptyText | None = None
    """The name in the server's certificate."""
    api_key_env: NonEmptyText | None = None
    """The variable that holds the API key. Its name must have `API_KEY` in it."""
    hidden_checks: Literal["local", "workers"] = "local"
    """Whether hidden checks run with the daemon, or on `--gates-only` workers."""
    lost_seconds: float = Field(60, ge=2, le=3600)
    """A worker that is silent for this long is given up."""
    wait_seconds: float = Field(3600, ge=1, le=86_400)
    """How long a step waits for the server, the git remote or a missing worker."""
    snapshot_seconds: float = Field(60, ge=0.5)
    """How often a worker pushes an actor's edits."""

    def with_git_remote(self, git_remote: str) -> "Temporal":
        """Return a copy that names another git remote."""
        return self.model_copy(update={"git_remote": git_remote})

    @field_validator("address")
    @classmethod
    def _read_address(cls, address: str) -> str:
        """Refuse an address that is not HOST:PORT."""
        if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}", address):
            raise ValueError("must be HOST:PORT, as in localhost:7233")
        return address

    @field_validator("git_remote")
    @classmethod
    def _refuse_password(cls, remote: str) -> str:
        """Refuse a URL with a login in it, which would end up in the log."""
        if re.match(r"(?i)https?://[^/]*@", remote):
            raise ValueError("holds a login. Leave that to git's credential helper")
        return remote

    @field_validator("queue")
    @classmethod
    def _read_queue(cls, queue: str) -> str:
        """Refuse a queue name that is too long or has odd characters."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", queue):
            raise ValueError("takes up to 64 letters, digits, hyphens and underscores")
        return queue

    @field_validator("api_key_env")
    @classmethod
    def _refuse_key(cls, name: str | None) -> str | None:
        """Refuse anything but the name of a variable that has API_KEY in it."""
        # By such a name it is known for a key: cut out of the log, and kept from checks.
        if name and not re.fullmatch(r"[A-Z0-9_]{0,50}API_KEY[A-Z0-9_]{0,50}", name):
            raise ValueError("must name a variable with API_KEY in it, such as TEMPORAL_API_KEY")
        return name

    @model_validator(mode="after")
    def _require_pair(self) -> Self:
        """Refuse a certificate without its key, or a key without its certificate."""
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("tls_cert and tls_key go together")
        return self
