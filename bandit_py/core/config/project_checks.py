"""The `checks` of `config.json`, which run for every card."""

from typing import Literal

from pydantic import Field

from bandit_py.core.cards.spec import NonEmptyText
from bandit_py.core.record import Form


class Service(Form):
    """What must be running while a check runs."""

    start: NonEmptyText
    """The command that runs it. It gets `FACTORY_PORT` and `FACTORY_SLOT`."""
    ready: NonEmptyText | None = None
    """A command that exits 0 once it is up."""
    stop: NonEmptyText | None = None
    """A command that ends it, where killing `start` does not."""
    ready_seconds: float = Field(60, gt=0)
    """How long to wait for `ready`."""


class ProjectCheck(Form):
    """A check that runs for every card."""

    name: NonEmptyText
    """What cards and receipts call it."""
    command: NonEmptyText
    """A shell command that must exit 0."""
    required: bool = True
    """If false, a red is only noted."""
    timeout_seconds: float | None = Field(None, gt=0)
    """Its time limit, in place of `check_seconds`."""
    reports: tuple[NonEmptyText, ...] = ()
    """Globs of the test reports that it writes."""
    paths: tuple[NonEmptyText, ...] = ()
    """Run it only if a file that matches one of these globs changed."""
    when: Literal["round", "landing"] = "round"
    """Run it in every round, or only at landing."""
    lock: NonEmptyText | None = None
    """Checks that name the same lock never run at once."""
    service: Service | None = None
    """What must be running meanwhile."""

    def with_command(self, command: str) -> "ProjectCheck":
        """Return the same check with another command."""
        return self.model_copy(update={"command": command})
