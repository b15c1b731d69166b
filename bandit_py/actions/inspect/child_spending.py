"""Reads what child factories have spent."""

from collections.abc import Iterator
from contextlib import closing

from bandit_py.actions.factory import Warn
from bandit_py.actions.inspect.past_state import events_since
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.spending import SpentTurn, spent_turns
from bandit_py.daemon.family.relatives import open_child


def child_turns(
    spawn: e.ChildSpawned, since: float, warn: Warn, missed: list[str]
) -> Iterator[SpentTurn]:
    """Yield each turn since `since` in a child factory and its descendants.

    It reads the child's own log, since the child works on while no daemon here takes its reports.
    For a child that cannot be read, a sentence is added to `missed`.
    """
    try:
        with closing(open_child(spawn, warn)) as store, store.locked() as state:
            turns = spent_turns(events_since(store.log, since))
            children = list(state.family.children.values())
    except (FactoryError, OSError) as error:
        missed.append(f"What {spawn.name} spent is not counted. {error}")
        return
    for child in children:
        turns += child_turns(child.spawn, since, warn, missed)
    for turn in turns:
        yield turn._replace(key=("child", f"the child factory {spawn.name}"))
