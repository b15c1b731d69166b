"""A factory's parent and children, as its own log knows them."""

from dataclasses import dataclass, field

from bandit_py.core import events as e

MAX_GENERATIONS = 4
MAX_CHILDREN = 50


@dataclass(slots=True)
class Child:
    """A child factory: the event that made it, and its latest report."""

    spawn: e.ChildSpawned
    report: e.ChildReported

    @property
    def share_usd(self) -> float:
        """Return the dollars set aside for this child: its budget, or its spending if more."""
        return max(self.spawn.budget_usd or 0, self.report.spent_usd)


@dataclass(slots=True)
class Family:
    """A factory's parent and children, and the money that is shared with them."""

    parent: e.FactoryAdopted | None = None
    spent_before_usd: float = 0  # Until the adoption, which is not the parent's money.
    children: dict[str, Child] = field(default_factory=dict)

    @property
    def shares_usd(self) -> float:
        """Return the dollars set aside for all children, which this factory cannot spend."""
        return sum(child.share_usd for child in self.children.values())

    def drawn_usd(self, own_usd: float | None) -> float:
        """Return what this factory and those below it have spent of its parent's money."""
        below = sum(child.report.spent_usd for child in self.children.values())
        return round(max((own_usd or 0) + below - self.spent_before_usd, 0), 6)

    @property
    def claims(self) -> list[str]:
        """Return the ledger claims that the children report, each after its child's name."""
        return [
            f"{name}: {claim}"
            for name, child in self.children.items()
            for claim in child.report.claims
        ]

    def fold(
        self, event: e.ChildSpawned | e.FactoryAdopted | e.ChildReported, spent: float
    ) -> None:
        """Apply an event about a parent or a child. `spent` is this factory's own dollars."""
        match event:
            case e.ChildSpawned(name=name):
                so_far = self.children[name].report.spent_usd if name in self.children else 0
                self.children[name] = Child(event, e.ChildReported(name=name, spent_usd=so_far))
            case e.ChildReported():
                self.children[event.name].report = event
            case e.FactoryAdopted():
                if not (self.parent and self.parent.bond == event.bond):
                    self.spent_before_usd = spent + self.shares_usd
                self.parent = event
