"""What is known of the branches that cards have landed on."""

from pydantic import Field

from bandit_py.core.record import Record


class LandedTarget(Record):
    """What has landed on one branch: enough to find the cards that a rewrite of it dropped.

    No card has to be read for that.
    """

    # Every landed change that is not known to be lost is in the history of one of these commits.
    heads: tuple[str, ...] = ()
    # The cards held by commits whose messages do not name them, as after a squash.
    unnamed: dict[str, tuple[int, ...]] = Field(default_factory=dict)

    def after_landing(self, parent: str | None, commit: str) -> "LandedTarget":
        """Return this record with `commit` as a head, in place of its `parent`."""
        others = (head for head in self.heads if head not in (parent, commit))
        return LandedTarget(heads=(*others, commit), unnamed=self.unnamed)
