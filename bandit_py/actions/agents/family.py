"""Looks into child factories: the family's tree, and the cards that were handed down."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.errors import FactoryError, RefusedError, suggest
from bandit_py.core.family import MAX_GENERATIONS
from bandit_py.core.state import State
from bandit_py.daemon.family.card_sync import find_child_card
from bandit_py.daemon.family.relatives import open_child
from bandit_py.daemon.file_edits import checked_out_branch
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store
from bandit_py.system.git.repository import Git


@dataclass
class FamilyMember:
    """A summary of one factory in a family of parents and children."""

    name: str
    path: str
    mission: str = ""
    budget_usd: float | None = None
    spent_usd: float | None = None
    cards: dict[str, int] = field(default_factory=dict)
    daemon_runs: bool = False
    problem: str | None = None
    children: list["FamilyMember"] = field(default_factory=list)

    @property
    def facts(self) -> str:
        """Return one line with its cards by column, its spending, and whether its daemon runs."""
        facts = [f"{number} {column}" for column, number in self.cards.items() if number]
        limit = "" if self.budget_usd is None else f" of ${self.budget_usd:,.2f}"
        if self.spent_usd is not None or limit:
            facts.append(f"${self.spent_usd or 0:,.2f}{limit}")
        if self.daemon_runs:
            facts.append("daemon running")
        if facts:
            return ", ".join(facts)
        return "no cards" if self.cards else "out of reach"

    def walk(self, lead: str = "", indent: str = "") -> Iterator[tuple["FamilyMember", str, str]]:
        """Yield it and each descendant, with the tree lines to draw before its name and notes."""
        yield self, lead, f"{indent}{'│' if self.children else ' '}  "
        for child in self.children:
            if child is self.children[-1]:
                yield from child.walk(f"{indent}└─ ", f"{indent}   ")
            else:
                yield from child.walk(f"{indent}├─ ", f"{indent}│  ")


def family_tree(store: Store, name: str | None = None, depth: int = 1) -> FamilyMember:
    """Return a summary of this factory and its descendants, each read from its own log."""
    with store.locked() as state:
        counts: Counter[str] = Counter(card.column for card in state.open_cards())
        done = state.card_count - len(state.open_ids | state.cancelled_ids)
        parent = state.family.parent
        children = list(state.family.children.values())
        drawn = state.family.drawn_usd(state.spent.cost_usd)
        member = FamilyMember(
            name=name or (parent.name if parent else store.project.root.name),
            path=str(store.project.root),
            mission=parent.mission if parent else "",
            budget_usd=parent.budget_usd if parent else state.settings.budget_usd,
            spent_usd=drawn if drawn or state.spent.cost_usd is not None else None,
            cards={column: counts[column] for column in OPEN_COLUMNS} | {"done": done},
            daemon_runs=daemon_runs(store.project),
        )
    if depth > MAX_GENERATIONS:
        return member
    for child in children:
        try:
            below = family_tree(open_child(child.spawn, store.warn), child.spawn.name, depth + 1)
            below.problem = child.report.problem
        except (FactoryError, OSError) as error:
            below = FamilyMember(child.spawn.name, child.spawn.path, problem=str(error))
        member.children.append(below)
    return member


def target_in_child(factory: Factory, fields: Mapping[str, object], has_files: bool) -> str:
    """Return the branch on which a card for the child factory `fields["to"]` will land.

    Raise if there is no such child, or the card has parts that cannot be handed down.
    """
    with factory.session() as state:
        children = state.family.children
    name = str(fields["to"])
    if name not in children:
        advice = suggest(name, children) if children else "Make one with: factory spawn"
        raise FactoryError(f"There is no child factory '{name}'. {advice}")
    if has_files or fields.get("serf") or fields.get("lever"):
        raise FactoryError(
            "--to cannot go with files, a serf or a lever, which are this project's. "
            f"Add the card in {children[name].spawn.path}."
        )
    git = Git(open_child(children[name].spawn, factory.store.warn).project.root)
    onto = str(fields.get("onto") or checked_out_branch(git))
    if onto not in git.branches():
        raise FactoryError(f"{name} has no branch '{onto}' with a commit to land on.")
    return onto


def refuse_handed_down(state: State, card: Card, command: str, *arguments: str) -> None:
    """Raise if the card's work is in a child factory, and say how to run `command` there."""
    if not card.spec.to:
        return
    if not card.mirror:
        raise RefusedError(f"Card {card.id} has yet to reach the child factory {card.spec.to}.")
    place = shlex.quote(state.family.children[card.spec.to].spawn.path)
    words = " ".join([command, str(card.mirror.twin), *arguments])
    raise RefusedError(
        f"The work on card {card.id} is in the child factory {card.spec.to}. "
        f"Run: cd {place} && factory {words}"
    )


def card_in_child(factory: Factory, card: Card) -> tuple[Factory, Card] | None:
    """Return the child factory that works on the card, and its own card for it.

    Return None while the child has no such card, or is out of reach.
    """
    with factory.store.locked() as state:
        spawn = state.family.children[str(card.spec.to)].spawn
    with suppress(FactoryError):
        opened = factory.store.children  # The caller reads on, so it is closed with the parent's.
        store = open_child(spawn, factory.store.warn, opened.get(spawn.path))
        opened[spawn.path] = store
        with store.locked() as child_state:
            child_card = find_child_card(child_state, spawn, card)
        return (Factory(store, Git(store.project.root)), child_card) if child_card else None
    return None
