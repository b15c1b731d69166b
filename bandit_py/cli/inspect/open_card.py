"""`factory open`."""

from bandit_py.cli.options import AsJson, CardId, open_current_factory
from bandit_py.cli.output import say, say_json


def print_workspace(number: CardId, as_json: AsJson = False) -> None:
    """Print the path of a ready workspace with a card's work: cd "$(factory open 3)"."""
    from bandit_py.actions.inspect.open_card import open_card

    path = str(open_card(open_current_factory(), number))
    if as_json:
        say_json({"path": path})
    else:
        say(path)
