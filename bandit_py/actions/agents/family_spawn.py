"""Makes and adopts child factories."""

import math
import secrets
from pathlib import Path

from bandit_py.actions.agents.family import FamilyMember, family_tree
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.config.serf import NAME
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.family import MAX_CHILDREN, MAX_GENERATIONS
from bandit_py.core.state import State
from bandit_py.daemon.family.relatives import store_at
from bandit_py.store.files import read_file, write_file
from bandit_py.store.store import Store
from bandit_py.system.git.repository import Git


def spawn(
    factory: Factory, name: str, path: Path | None, mission: str | None, budget: float | None
) -> tuple[e.ChildSpawned, bool]:
    """Create or adopt the child factory `name`. Return its record, and whether it is new.

    For an existing child, only the values that are given change.
    """
    from bandit_py.actions.everyday.init import initialise

    with factory.session() as state:
        factory.store.require_human()
        old = state.family.children.get(name)
        if not (path or old):
            raise FactoryError(f"Say where the repository of {name} is, with --path DIR.")
        _require_valid(name, budget)
        kept = old.spawn if old else e.ChildSpawned(name=name, path="", bond=secrets.token_hex(8))
        child = e.ChildSpawned(
            name=name,
            bond=kept.bond,
            path=str(path.resolve()) if path else kept.path,
            mission=kept.mission if mission is None else mission,
            budget_usd=kept.budget_usd if budget is None else budget,
        )
        _require_within_limits(state, child)
    lineage = _lineage(factory.store)
    _require_adoptable(factory, child, lineage)
    root = Path(child.path)
    if not (root / ".git").exists():
        root.mkdir(parents=True, exist_ok=True)
        git = Git(root)
        git.run("init", "--quiet")
        git.run("commit", "--allow-empty", "--no-gpg-sign", "-m", "Start", env=git.identity)
    child_factory, is_new = initialise(root, factory.store.warn)
    if is_new:
        _configure_new_child(factory, child_factory, child.mission)
    terms = child.model_dump(include={"name", "bond", "mission", "budget_usd"})
    with factory.transaction() as transaction, child_factory.transaction() as child_transaction:
        _require_within_limits(transaction.state, child)
        child_transaction.append(e.FactoryAdopted(lineage=tuple(lineage), **terms))
        transaction.append(child)
    return child, is_new


def _require_valid(name: str, budget: float | None) -> None:
    """Raise unless `name` can name a factory, and `budget` is None or an amount of dollars."""
    if not NAME.fullmatch(name):
        raise FactoryError(f"'{name}' cannot name a factory. Use a-z, 0-9 and hyphens.")
    if budget is not None and not 0 <= budget < math.inf:
        raise FactoryError(f"--budget {budget} is no amount. Give dollars, as in 20.")


def _require_within_limits(state: State, child: e.ChildSpawned) -> None:
    """Raise if the child's path is taken, or this factory has no room or budget left for it."""
    family = state.family
    budget = child.budget_usd
    others = [other for name, other in family.children.items() if name != child.name]
    if duplicate := next(
        (other.spawn.name for other in others if other.spawn.path == child.path), None
    ):
        raise RefusedError(f"{child.path} is the child {duplicate} already.")
    if len(others) >= MAX_CHILDREN:
        raise RefusedError(f"A factory has {MAX_CHILDREN} children at most. Spawn from a child.")
    old = family.children.get(child.name)
    if old and budget is not None and budget <= (old.spawn.budget_usd or 0):
        return  # It asks for nothing more, so a child that has moved can be found again.
    granted = family.parent.budget_usd if family.parent else None
    limits = [
        state.settings.budget_usd,
        None if granted is None else granted + family.spent_before_usd,
    ]
    if known := [limit for limit in limits if limit is not None]:
        left = min(known) - (state.spent.cost_usd or 0) - sum(other.share_usd for other in others)
        if budget is None or budget > left + 1e-9:
            raise FactoryError(
                f"A child's budget comes out of this factory's, which has ${max(left, 0):,.2f} "
                "left. Give --budget with that much at most, or raise budget_usd."
            )


def _lineage(store: Store) -> list[str]:
    """Return the paths of this factory's ancestors and itself, the topmost first.

    Each ancestor's own log is read, since one may have been adopted in the meantime.
    """
    lineage: list[str] = []
    ancestor: Store | None = store
    while ancestor and len(lineage) <= MAX_GENERATIONS:
        lineage.insert(0, str(ancestor.project.root))
        with ancestor.locked() as state:
            parent = state.family.parent
        ancestor = store_at(parent.lineage[-1], store.warn) if parent else None
    return lineage


def _require_adoptable(factory: Factory, child: e.ChildSpawned, lineage: list[str]) -> None:
    """Raise if the child's folder is unfit, has another parent, or makes a cycle or too deep a
    tree.
    """
    root = Path(child.path)
    store = store_at(root, factory.store.warn)
    tree = family_tree(store) if store else FamilyMember(child.name, child.path)
    # An ancestor that was moved is not in the lineage, but has this factory below it.
    if any(member.path in lineage for member, _, _ in tree.walk()):
        raise FactoryError(f"{root} is this factory or one above it, which would be a cycle.")
    if not (root / ".git").exists() and root.exists() and (root.is_file() or any(root.iterdir())):
        raise FactoryError(f"{root} is not the top of a git repository. Run `git init` there.")
    if store and (parent := store.state.family.parent) and parent.bond != child.bond:
        # After a crash, or with a new log here, it gets a new bond: its old cards are not ours.
        is_ours = (parent.lineage[-1], parent.name) == (lineage[-1], child.name)
        if not is_ours and store_at(parent.lineage[-1], store.warn):
            raise RefusedError(f"{root} is a child of {parent.lineage[-1]} already.")
    if len(lineage) + _height(tree) > MAX_GENERATIONS:
        raise FactoryError(f"A family has {MAX_GENERATIONS} generations at most. Spawn higher up.")


def _height(member: FamilyMember) -> int:
    """Return the number of generations in the tree of `member`, counting itself."""
    return 1 + max(map(_height, member.children), default=0)


def _configure_new_child(factory: Factory, child: Factory, mission: str) -> None:
    """Give a new child its parent's agent settings, its mission, and its own detected checks."""
    from bandit_py.actions.everyday.init import configure
    from bandit_py.actions.everyday.init_checks import write_checks

    shared = {"agent", "model", "transport", "roles", "pool", "lean", "prices", "sandbox"}
    settings = factory.store.state.settings
    configure(child, **settings.model_dump(mode="json", include=shared, exclude_defaults=True))
    for profile in factory.project.harnesses.glob("*.json"):
        write_file(child.project.harnesses / profile.name, read_file(profile) or b"")
    if mission:
        write_file(
            child.project.home / "plan.md", f"# Mission\n\n{mission}\n".encode(errors="replace")
        )
    write_checks(child)
