"""The factory's state, which is computed from the whole log."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.landed_targets import LandedTarget
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import RunOptions, Seat, Settings, seat_of
from bandit_py.core.errors import FactoryError
from bandit_py.core.family import Family
from bandit_py.core.governor.arms import Arm
from bandit_py.core.lasting.state import LastingState
from bandit_py.core.ledger.state import Ledger
from bandit_py.core.refiner.state import RefinerState
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.sources.issues.state import IssuesState
from bandit_py.core.sources.state import SourceState
from bandit_py.core.usage import Usage

DAY_HOURS = 24


class Cards(dict[int, Card]):
    """The cards by their numbers. The store's subclass loads each when it is first asked for."""


class State(BaseModel):
    """Everything that the log says of the factory, up to the event `seq`.

    All but `cards` stays small however long the log grows, and is what the snapshot holds.
    """

    model_config = ConfigDict(defer_build=True, arbitrary_types_allowed=True)

    seq: int = 0
    cards: Cards = Field(default_factory=Cards, exclude=True)
    card_count: int = 0
    open_ids: set[int] = set()  # Not finished, or with a step still running.
    cancelled_ids: set[int] = set()
    lost_ids: set[int] = set()  # Done, but the target lacks their change.
    targets: dict[str, LandedTarget] = {}
    reverted: dict[str, int] = {}  # The card that undid each commit.
    lasting: LastingState = Field(default_factory=LastingState)
    imports: dict[str, list[int]] = {}  # The cards of each document.
    settings: Settings = Field(default_factory=Settings)
    files: dict[str, str] = {}  # The blob of each file that people edit.
    crew: dict[str, Serf] = {}
    edited_files: set[str] = set()
    daemon: e.DaemonStarted | None = None  # The latest, alive or not.
    run_cards: set[int] = set()  # Those begun, in a run with `max_cards`.
    pause: e.RunPaused | None = None
    resumed_at: float = 0  # When a person last started or resumed the work.
    mended_at: float = 0  # When a card for a red target last landed.
    escalations: int = 0  # In a row.
    spent: Usage = Field(default_factory=Usage)
    hourly: dict[int, Usage] = {}  # The last day's part of `spent`.
    backoffs: dict[str, Backoff] = {}  # By the seat's label.
    tips: dict[str, str] = {}  # The latest commit landed on each target.
    landed_at: dict[str, int] = {}  # The `seq` of that landing.
    guidance: dict[int, e.GuidanceGiven] = {}
    errands: dict[str, e.ErrandStarted] = {}  # Running, by token.
    # By role: the card that each exchange was about, and the blobs of its message and reply.
    chats: dict[str, list[tuple[int | None, str, str]]] = {}
    hooks_since: dict[str, int] = {}  # When each "KIND COMMAND" was set.
    sources: dict[str, SourceState] = {}  # By name.
    issues: IssuesState = Field(default_factory=IssuesState)
    has_migrated: bool = False
    family: Family = Field(default_factory=Family)
    has_stopped: bool = False  # The latest daemon ended in good order.
    arms: dict[str, Arm] = {}
    ledger: Ledger = Field(default_factory=Ledger)
    refiner: RefinerState = Field(default_factory=RefinerState)

    @property
    def run(self) -> RunOptions:
        """Return the options that the latest daemon was started with, or the defaults."""
        return self.daemon.run if self.daemon else RunOptions()

    @property
    def workers(self) -> int:
        """Return how many steps of one kind may run at once: the run's number or the config's."""
        return self.run.workers or self.settings.workers

    def seat(self, role: str, chair: int = 0, run: RunOptions | None = None) -> Seat:
        """Return the agent and model that play a role. `chair` picks one of two reviewers.

        `run` takes the place of the latest daemon's options.
        """
        serf = self.crew.get(role)
        seat = seat_of(role, self.settings, run or self.run, serf.seat if serf else None)
        reviewers = self.settings.reviewers
        if role == "reviewer" and isinstance(reviewers, tuple):
            return seat.overridden_by(reviewers[chair])
        return seat

    def pool(self, run: RunOptions | None = None) -> dict[str, Seat]:
        """Return the seats that the governor picks the actor from, by their configured names."""
        usual = self.seat("actor", run=run)
        shown = Seat(transport="herdr" if usual.transport == "herdr" else None)
        return {
            arm.label: usual.overridden_by(arm).overridden_by(shown) for arm in self.settings.pool
        }

    def is_drawn(self, step: str, role: str | None) -> bool:
        """Tell whether the governor picks this step's agent: it does for an actor, from a pool."""
        return (step, role) == ("work", "actor") and bool(self.settings.pool)

    def all_cards(self) -> Iterator[Card]:
        """Yield every card in the order of their numbers, finished ones too."""
        return (self.cards[number] for number in range(1, self.card_count + 1))

    def open_cards(self) -> list[Card]:
        """Return the cards that are neither done nor cancelled, or still have a step running."""
        return [self.cards[number] for number in sorted(self.open_ids)]

    def hidden_origins(self) -> tuple[Path, ...]:
        """Return where the user keeps the files of the hidden checks, of open cards and lasting.

        Each must be hidden from every actor, since one actor could tell another.
        """
        hidden = (file for card in self.open_cards() for file in card.spec.holdout_files)
        origins = [file.origin for file in hidden if file.origin]
        origins += (origin for each in self.lasting.origins.values() for origin in each)
        return tuple(map(Path, dict.fromkeys(origins)))

    def is_unfinished(self, number: int) -> bool:
        """Tell whether the card with this number is open or cancelled, without loading it."""
        return number in self.open_ids or number in self.cancelled_ids

    def card(self, number: int) -> Card:
        """Return the card with this number, or raise an error for the user if there is none."""
        if not 1 <= number <= self.card_count:
            known = f"Cards go from 1 to {self.card_count}" if self.card_count else "There are none"
            raise FactoryError(f"There is no card {number}. {known}; see `factory board`.")
        return self.cards[number]


def hour_of(seconds: float) -> int:
    """Return the number of whole hours in a Unix time."""
    return int(seconds // 3600)
