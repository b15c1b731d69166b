"""Applies a folder of presets/: settings, guidance, and the first card of an empty project."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from bandit_py.actions.everyday.init import configure, written_config
from bandit_py.actions.everyday.init_repository import is_empty, make_first_commit
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.card_file import read_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.record import Form, read_json_object
from bandit_py.daemon.file_edits import checked_out_branch, create_card
from bandit_py.gate.detect import detect
from bandit_py.shipped import PRESETS
from bandit_py.store.store import Transaction
from bandit_py.system.git.repository import Git

STACK_KEYS = ("checks", "setup", "keep")  # These depend on each other: all or none apply.


class Preset(Form):
    """A shipped starting point for one kind of project."""

    summary: str
    settings: dict[str, Any] = Field(default_factory=dict)
    guidance: dict[str, str] = Field(default_factory=dict)  # By role.
    scaffold: str | None = None  # A card, in Markdown.


@dataclass(frozen=True)
class AppliedPreset:
    """What applying a preset changed, and what it left alone."""

    settings: dict[str, Any]  # Those that were written.
    left_out: list[str]  # Keys for which the project has its own.
    scaffold: Card | None


def preset_names() -> list[str]:
    """Return the names of the shipped presets, sorted."""
    return sorted(path.parent.name for path in PRESETS.glob("*/preset.json"))


def load_preset(name: str) -> Preset:
    """Read the shipped preset `name`, or raise with a suggestion."""
    names = preset_names()
    if name.lower() not in names:
        raise FactoryError(f"There is no preset '{name}'. {suggest(name, names)}")
    path = PRESETS / name.lower() / "preset.json"
    card = path.with_name("scaffold.md")
    fields = read_json_object(path.read_bytes(), str(path))
    return Preset.read({**fields, "scaffold": card.read_text() if card.exists() else None}, name)


def apply_preset(factory: Factory, preset: Preset) -> AppliedPreset:
    """Add the preset's settings, guidance and scaffold card where missing. Replace nothing."""
    git = factory.git
    written = written_config(factory)
    make_first_commit(factory)
    taken = set(written)
    if "checks" in written or any(check.name == "test" for check in detect(git).checks):
        taken.update(STACK_KEYS)
    new = {key: value for key, value in preset.settings.items() if key not in taken}
    left_out = [k for k, v in preset.settings.items() if k in taken and written.get(k) != v]
    if new:
        configure(factory, **new)
    with factory.transaction() as transaction:
        state = transaction.state
        given = {(guidance.role, guidance.text) for guidance in state.guidance.values()}
        missing = (pair for pair in preset.guidance.items() if pair not in given)
        transaction.append(*(e.GuidanceGiven(role=role, text=text) for role, text in missing))
        card = None
        has_one = any(other.spec.scaffolds for other in state.open_cards())
        if preset.scaffold and "checks" not in left_out and not has_one and is_empty(git):
            card = _add_scaffold_card(transaction, git, preset.scaffold)
    return AppliedPreset(new, left_out, card)


def _add_scaffold_card(transaction: Transaction, git: Git, markdown: str) -> Card:
    """Create the card that sets up an empty project, and make the backlog's cards wait for it."""
    fields = read_card(markdown, "scaffold.md")
    fields |= {"onto": checked_out_branch(git), "scaffolds": True}
    card = create_card(transaction, git, Spec.read(fields, "scaffold.md"))
    for other in transaction.state.open_cards()[:-1]:
        if other.column == "backlog" and other.spec.onto == card.spec.onto:
            spec = other.spec.changed("The card", after=(*other.spec.after, card.id))
            transaction.append(e.CardEdited(card=other.id, spec=spec))
    return card
