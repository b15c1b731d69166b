"""Makes serfs, shows them, and shows how their verdicts have held up."""

from collections import defaultdict
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.verdict_accuracy import Judgement, judgements
from bandit_py.core.config.serf import NAME, Serf, render_serf, require_worker
from bandit_py.core.errors import FactoryError, RefusedError, require_known
from bandit_py.harness.profiles import choose_profile, load_profiles
from bandit_py.store.files import write_file

STOCK_PROMPT = """\
You are a serf in a software factory, with one mission. Keep to it, be brief and concrete, and say
what you could not confirm. If you are asked to do another role's job, decline, and say whose it is.
"""


@dataclass(frozen=True)
class CrewMember:
    """A serf in the tree of the crew, with the serfs below it."""

    name: str
    serf: Serf
    seat: str
    one_shots: list[str]
    children: list["CrewMember"]


def add_serf(factory: Factory, name: str, fields: dict[str, object], card: int | None) -> None:
    """Create the serf `name` from `fields`. With `card`, also assign that card to it.

    An existing serf may be named only to give it a card.
    """
    if not NAME.fullmatch(name):
        raise FactoryError(
            f"'{name}' cannot name a serf. Use a-z, 0-9 and hyphens, as in db-expert."
        )
    lineage = {"parent": "actor", "role": "actor"} if card else {"parent": "master"}
    serf = Serf.read(lineage | fields, "The flag")
    store = factory.store
    with factory.session(*filter(None, [card])) as state:
        store.require_human()
        if name in state.crew and (fields or not card):
            raise RefusedError(f"The serf {name} exists. To change it, edit .bandit/serfs/{name}/.")
        if serf.role:
            require_known(serf.role, state.crew, "role")
        if card and state.card(card).column in ("done", "cancelled"):
            raise RefusedError(f"Card {card} is {state.card(card).column}. Retry it first.")
        if serf.agent:  # An unknown one would stop the daemon for every card.
            choose_profile(load_profiles(factory.project.harnesses), serf.seat)
        if name in state.crew:
            require_worker(name, state.crew)
        else:
            copied = store.blobs.text(state.files.get(f"serfs/{serf.role}/prompt.md"))
            folder = factory.project.serfs / name
            write_file(folder / "serf.md", render_serf(name, serf).encode(errors="replace"))
            write_file(folder / "prompt.md", (copied or STOCK_PROMPT).encode())
    with factory.transaction() as transaction:  # This also records the new files.
        if card:
            spec = transaction.state.card(card).spec.changed("The card", serf=name)
            transaction.append(e.CardEdited(card=card, spec=spec))


def crew_tree(factory: Factory) -> list[CrewMember]:
    """Return the crew as trees, in which each serf is listed under its parent."""
    with factory.session() as state:
        unplaced = dict(sorted(state.crew.items()))

    def member(name: str) -> CrewMember:
        """Take the serf `name` and its descendants out of `unplaced`, and return their tree."""
        serf = unplaced.pop(name)
        seat = state.seat(name)
        children = [
            member(n) for n in list(unplaced) if n in unplaced and unplaced[n].parent == name
        ]
        one_shots = sorted(path.name for path in (factory.project.serfs / name).glob("children/*"))
        return CrewMember(name, serf, seat.label if seat.player else "", one_shots, children)

    roots_first = sorted(unplaced, key=lambda name: unplaced[name].parent in unplaced)
    return [member(name) for name in roots_first if name in unplaced]


def track_records(factory: Factory) -> dict[str, list[Judgement]]:
    """Return each model's past verdicts on cards, with how each turned out."""
    records = defaultdict(list)
    with factory.session() as state:
        for card in state.all_cards():
            for judgement in judgements(card, card.delivery.commit in state.reverted):
                records[judgement.model].append(judgement)
    return records
