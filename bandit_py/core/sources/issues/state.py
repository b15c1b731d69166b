"""What the log says about GitHub's issues: their cards, and what was skipped or is still untold."""

from pydantic import BaseModel

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Issue, Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.config.sources import IssuesSource
from bandit_py.core.pull_requests.github_records import IssuePage


class IssuesState(BaseModel):
    """It is shared by all `issues` sources, as are the repository and the rate limit."""

    # By the issue's id, and by its URL for a card that has no id. A number is one repository's.
    cards: dict[str, int] = {}  # Also those of `task --issue`.
    skipped: dict[str, dict[int, str]] = {}  # For each source: the labelling that starts no work.
    untold_landings: dict[int, int] = {}  # By card: the `seq` of its landing.
    postponed: e.IssuesPostponed | None = None  # The latest.

    @property
    def resume_at(self) -> float:
        """Return the time before which GitHub is not asked."""
        return self.postponed.time + self.postponed.seconds if self.postponed else 0

    def card_for(self, issue: Issue | IssuePage) -> int | None:
        """Return the number of the issue's first card, if it has one."""
        return self.cards.get(str(issue.url)) or self.cards.get(issue.id or "")

    def is_skipped(self, source: IssuesSource, number: int, labelling: str) -> bool:
        """Tell whether this labelling is known to start no work."""
        return self.skipped.get(source.name, {}).get(number) == labelling

    def fold_card_event(self, spec: Spec, event: e.CardEvent, settings: Settings) -> None:
        """Apply an event of the card that has this spec.

        A landing is told only if comments were on by then, so turning them on tells no old news.
        """
        match event:
            case e.CardCreated() if spec.issue:
                self.cards.setdefault(spec.issue.id or spec.issue.url, event.card)
            case e.CardLanded() if wants_comments(spec, settings):
                self.untold_landings[event.card] = event.seq
            case e.IssueTold() if self.untold_landings.get(event.card) == event.about:
                del self.untold_landings[event.card]


def issues_sources(settings: Settings) -> list[IssuesSource]:
    """Return the sources of this kind."""
    return [source for source in settings.sources if isinstance(source, IssuesSource)]


def is_from(spec: Spec, source: IssuesSource) -> bool:
    """Tell whether the source added the card with this spec. A parent's card is the parent's."""
    is_named = spec.trigger is not None and spec.trigger.source == source.name
    return is_named and spec.issue is not None and not spec.from_parent


def is_same_issue(known: Issue, found: IssuePage) -> bool:
    """Tell whether a card's issue is the one that GitHub shows, under whatever URL."""
    return known.id == found.id if known.id else known.url == found.url


def wants_comments(spec: Spec, settings: Settings) -> bool:
    """Tell whether news of the card with this spec is told on its issue."""
    return any(source.comment and is_from(spec, source) for source in issues_sources(settings))
