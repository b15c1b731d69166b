"""`factory migrate`: imports the folders of wisbech/serf and wisbech/bandit."""

from bandit_py.actions.maintain.migrate.migration import Migration as Migration  # MOVED
from bandit_py.actions.maintain.migrate.migration import migrate as migrate  # MOVED
