"""What is known of the branches that cards have landed on."""

from pydantic import Field

from bandit_py.core.record import Record


class LandedTarget(Record):
    """Holds enough to find the cards that a rewrite dropped, without reading every card."""

    # Every landed change that is not known to be lost is in the history of one of these commits.
    heads: tuple[str, ...] = ()
    # The cards held by commits whose messages do not name them, as after a squash.
    unnamed: dict[str, tuple[int, ...]] = Field(default_factory=dict)

    def after_landing(self, parent: str | None, commit: str) -> "LandedTarget":
        others = (head for head in self.heads if head not in (parent, commit))
        return self.model_copy(update={"heads": (*others, commit)})
