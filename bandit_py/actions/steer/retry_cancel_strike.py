"""The old place of `retry`, `cancel` and `strike`."""

from bandit_py.actions.steer.cancel import cancel as cancel  # MOVED
from bandit_py.actions.steer.retry import named_cards as named_cards  # MOVED
from bandit_py.actions.steer.retry import retry as retry  # MOVED
from bandit_py.actions.steer.strike import strike as strike  # MOVED
