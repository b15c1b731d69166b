"""The script of tmux.py, in a pane of the stand-in for herdr."""

from functools import partial

from tests.harness.contract import tmux

LACKS = tmux.LACKS
agent = partial(tmux.agent, kind="herdr")
