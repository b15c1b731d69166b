"""A factory's parent and children, as its own log knows them."""

from dataclasses import dataclass, field

from bandit_py.core import events as e

MAX_GENERATIONS = 4
MAX_CHILDREN = 50


@dataclass(slots=True)
class Child:
    spawn: e.ChildSpawned
    report: e.ChildReported

    @property
    def share_usd(self) -> float:
        """What the parent cannot spend itself."""
        return max(self.spawn.budget_usd or 0, self.report.spent_usd)


@dataclass(slots=True)
class Family:
    parent: e.FactoryAdopted | None = None
    spent_before_usd: float = 0  # Until the adoption, which is not the parent's money.
    children: dict[str, Child] = field(default_factory=dict)

    @property
    def shares_usd(self) -> float:
        return sum(child.share_usd for child in self.children.values())

    def drawn_usd(self, own_usd: float | None) -> float:
        """What this factory and those below it have spent of its parent's money."""
        below = sum(child.report.spent_usd for child in self.children.values())
        return round(max((own_usd or 0) + below - self.spent_before_usd, 0), 6)

    @property
    def claims(self) -> list[str]:
        return [
            f"{name}: {claim}" for name, c in self.children.items() for claim in c.report.claims
        ]

    def fold(
        self, event: e.ChildSpawned | e.FactoryAdopted | e.ChildReported, spent: float
    ) -> None:
        match event:
            case e.ChildSpawned(name=name):
                spent = self.children[name].report.spent_usd if name in self.children else 0
                self.children[name] = Child(event, e.ChildReported(name=name, spent_usd=spent))
            case e.ChildReported():
                self.children[event.name].report = event
            case e.FactoryAdopted():
                if not (self.parent and self.parent.bond == event.bond):
                    self.spent_before_usd = spent + self.shares_usd
                self.parent = event
