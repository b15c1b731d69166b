"""Rebuilds the state and the board's folders from the log."""

from bandit_py.actions.factory import Factory


def replay(factory: Factory) -> int:
    """Rebuild the state and the folders from the whole log, and return its number of events."""
    factory.require_human()
    with factory.store.locked():
        factory.store.rebuild()
        numbers = range(1, factory.store.state.card_count + 1)
    with factory.session(*numbers) as state:
        return state.seq
