"""Detects whether this process belongs to one of the factory's agents, which may only read."""

import os
from functools import cache

from bandit_py.core.state import State

READ_ONLY_REFUSAL = (
    "An agent at work in the factory may look, but not decide: it cannot approve work, or change "
    "cards, checks or settings. Say what you need in your reply, with BLOCKED: if you cannot go on."
)


def has_agent_role() -> bool:
    """Tell whether the environment marks this process as an agent's.

    It is the only test that works where there is no log to read, as in a workspace.
    """
    return "FACTORY_ROLE" in os.environ


def is_agent(state: State) -> bool:
    """Tell whether this process was started by an agent or a check that the factory runs.

    Checks count too, since they run an agent's code.
    """
    if has_agent_role():
        return True
    tokens = {card.step.token for card in state.open_cards() if card.step} | state.errands.keys()
    if not tokens:
        return False
    from bandit_py.system.process.reaper import mark

    return any(name in _inherited_names() for token in tokens for name in mark(token))


@cache
def _inherited_names() -> set[str]:
    """Return the names of the environment variables of this process and its ancestors.

    An agent can empty the environment of a command that it runs, but not its own.
    """
    import psutil

    from bandit_py.system.process.reaper import environment_of

    names = list(os.environ)
    for parent in psutil.Process().parents():
        names += environment_of(parent)
    return set(names)
