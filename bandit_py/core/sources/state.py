"""What the log says about each source: since when it is set up, and which cards it has added."""

from pydantic import BaseModel

from bandit_py.core import events as e
from bandit_py.core.config.sources import ScheduleSource, Source

DAY_SECONDS = 24 * 3600


class SourceState(BaseModel):
    """One source's history. It outlasts the source, so a trigger never fires again."""

    since: float | None = None  # When it came into the config. None: it is not there now.
    cron: str | None = None  # A schedule's line. With a new one, `since` starts again.
    cards: dict[str, int] = {}  # By the key of their trigger, oldest first.
    added_at: tuple[float, ...] = ()  # When it added its cards, within a day of the latest.
    tested: e.TargetTested | None = None  # The latest look of a `red-target` source.

    @property
    def last_card(self) -> int | None:
        """Return the number of the latest card that it added."""
        return next(reversed(self.cards.values()), None)

    def full_until(self, source: Source, now: float) -> float | None:
        """Return when it may add a card again if it has reached its daily limit, or else None."""
        recent = [moment for moment in self.added_at if moment > now - DAY_SECONDS]
        if len(recent) < source.daily_limit:
            return None
        return recent[-source.daily_limit] + DAY_SECONDS


def fold_sources(sources: dict[str, SourceState], event: e.SettingsChanged) -> None:
    """Record which sources came into the config or left it."""
    names = [source.name for source in event.settings.sources]
    for source in event.settings.sources:
        known = sources.setdefault(source.name, SourceState())
        cron = source.cron if isinstance(source, ScheduleSource) else None
        if known.since is None or cron != known.cron:
            known.since = event.time
            known.cron = cron
    for name in sources.keys() - names:
        sources[name].since = None


def fold_trigger(sources: dict[str, SourceState], event: e.CardCreated) -> None:
    """Record that a source added this card, if one did."""
    if trigger := event.spec.trigger:
        known = sources.setdefault(trigger.source, SourceState())
        known.cards[trigger.key] = event.card
        recent = (moment for moment in known.added_at if moment > event.time - DAY_SECONDS)
        known.added_at = (*recent, event.time)
