"""The events that are about no card."""

from typing import Literal

from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import RunOptions, Settings
from bandit_py.core.events.base import Event, Turn
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.lasting import BrokenCheck


class LogRepaired(Event):
    """The log's last line was only half written, and was moved to `file`."""

    type: str = "log.repaired"
    file: str


class SettingsChanged(Event):
    """`config.json` has new content."""

    type: str = "settings.changed"
    settings: Settings
    blob: str
    local_blob: str | None = None


class FileChanged(Event):
    """`plan.md` or a serf's file has a new version. With no `blob`, it was deleted."""

    type: str = "file.changed"
    path: str
    blob: str | None = None
    by: Literal["person", "factory"]
    serf: Serf | None = None  # What a serf.md says.


class DaemonStarted(Event):
    """A daemon took the project. It owns every step until the next one starts."""

    type: str = "daemon.started"
    pid: int
    token: str
    run: RunOptions


class DaemonStopped(Event):
    """The daemon ended in good order."""

    type: str = "daemon.stopped"


class RunPaused(Event):
    """No new step starts. A restart ends the factory's own pause, but not a person's."""

    type: str = "run.paused"
    reason: str
    by: Literal["person", "factory"]


class RunResumed(Event):
    """A person ended the pause."""

    type: str = "run.resumed"


class TargetChecked(Event):
    """Someone else moved a target to `tip`. `unnamed`, if it changed, lists the squashed cards."""

    type: str = "target.checked"
    branch: str
    tip: str
    unnamed: dict[str, tuple[int, ...]] | None = None


class LastingChecked(Event):
    """The landed cards' checks ran on a target's `tip`, as they stood at the event `seen`."""

    type: str = "lasting.checked"
    branch: str
    tip: str
    seen: int
    broken: tuple[BrokenCheck, ...] = ()


class GuidanceGiven(Event):
    """A person gave a role an instruction, which holds for every card until it is withdrawn."""

    type: str = "guidance.given"
    role: str
    text: str


class GuidanceWithdrawn(Event):
    """A person withdrew the guidance that was given at this `seq`."""

    type: str = "guidance.withdrawn"
    guidance: int


class ProjectMigrated(Event):
    """An earlier tool's folder was read. `history` is the blob of its events about no card."""

    type: str = "project.migrated"
    history: str


class ChildSpawned(Event):
    """A factory in another repository became this one's child. Both logs hold `bond`."""

    type: str = "child.spawned"
    name: str
    path: str
    bond: str
    mission: str = ""
    budget_usd: float | None = None


class FactoryAdopted(Event):
    """This factory became a child. `lineage` is its ancestors' paths, the parent last."""

    type: str = "factory.adopted"
    name: str
    lineage: tuple[str, ...]
    bond: str
    mission: str = ""
    budget_usd: float | None = None


class ChildReported(Event):
    """A child factory reported its spending, its claims and any problem, as of its `child_seq`."""

    type: str = "child.reported"
    name: str
    spent_usd: float = 0
    claims: tuple[str, ...] = ()
    problem: str | None = None
    child_seq: int = 0


class ErrandStarted(Event):
    """Work began that is no card's step, such as a chat. The process `pid` owns it."""

    type: str = "errand.started"
    errand: str
    token: str
    pid: int


class ErrandEnded(Event):
    """An errand is over. `asked` is the blob of what a person said in a chat on card `about`."""

    type: str = "errand.ended"
    errand: str
    token: str
    turn: Turn | None = None
    fault: Fault | None = None
    asked: str | None = None
    about: int | None = None


class DocumentWritten(Event):
    """A role wrote a planning or context document. `replaced` is the blob of what was there."""

    type: str = "document.written"
    path: str
    blob: str | None = None
    replaced: str | None = None


class DocumentApproved(Event):
    """One version of a document was approved: by a person, or unread, by `--yes`."""

    type: str = "document.approved"
    path: str
    version: str
    by: Literal["person", "yes"]
