"""Makes the demo's project and its cards."""

import json
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bandit_py.actions.everyday.init import configure, initialise
from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.factory import Factory, Warn
from bandit_py.core.cards.card import Column
from bandit_py.system.git.repository import FACTORY_IDENTITY, Git

SCRIPTED_AGENT = Path(__file__).with_name("agent.py")


@dataclass(frozen=True)
class DemoCard:
    """One card of the demo, with the code and the tests that it starts from."""

    title: str
    accept: str
    module: str
    code: str  # The module before the card is done.
    cases: tuple[tuple[str, str], ...]  # Each call to test, with its expected result.
    plot: str  # What the scripted agent does with the card.
    column: Column = "done"  # Where the card ends with that agent.
    has_check: bool = True  # The card names its tests as its check.


CARDS = (
    DemoCard(
        "Count each item's quantity in the total",
        "the total is the sum of price times quantity",
        "cart",
        "def total(items):\n    return sum(price for price, quantity in items)\n",
        (("total([])", "0"),),
        "the agent writes a test that proves nothing",
        has_check=False,
    ),
    DemoCard(
        "Make slugs safe for URLs",
        "a slug has only lower-case letters, digits and single hyphens",
        "slugs",
        'def slug(title):\n    return title.replace(" ", "-")\n',
        (('slug("Blue Mug!")', '"blue-mug"'),),
        "the agent has a question",
    ),
    DemoCard(
        "Ship orders of 50 or more for free",
        "shipping is 0 from a total of 50, and 5 below it",
        "shipping",
        "def shipping(total):\n    return 5\n",
        (("shipping(20)", "5"), ("shipping(50)", "0")),
        "the agent claims a false success, then rewrites the test",
        "review",
    ),
)


def make_demo(
    warn: Warn, scripted: bool, slow: bool = False
) -> tuple[Factory, tuple[DemoCard, ...]]:
    """Create the demo's project in a temporary folder, and return it with its cards.

    If `scripted`, a script stands in for the agent, and `slow` makes it type at a readable pace.
    """
    root = Path(tempfile.mkdtemp(prefix="factory-demo-")).resolve()
    for card in CARDS:
        (root / f"{card.module}.py").write_text(card.code)
        (root / f"test_{card.module}.py").write_text(_test_file(card))
    git = Git(root, FACTORY_IDENTITY)
    git.run("init", "--quiet", "--initial-branch=main")
    git.run("add", "--all")
    git.run("commit", "--quiet", "--no-gpg-sign", "--message=A small shop")
    factory, _ = initialise(root, warn)
    settings: dict[str, object] = {"rounds": 2, "refine": "off"}
    unittest = f"{shlex.quote(_python())} -m unittest"
    settings["checks"] = [{"name": "test", "command": f"{unittest} test_cart"}]
    if scripted:
        settings["agent"] = _install_script(factory, slow)
    configure(factory, **settings)
    for card in CARDS:
        checks = [f"{unittest} test_{card.module}"] if card.has_check else []
        add_card(factory, {"title": card.title, "accept": [card.accept], "checks": checks})
    return factory, CARDS


def _install_script(factory: Factory, slow: bool) -> str:
    """Write a profile for the scripted agent into the project, and return its name."""
    args = ["-I", str(SCRIPTED_AGENT)]
    if slow:
        args.append("--slow")
    profile = {
        "name": "scripted",
        "protocol": "headless",
        "command": sys.executable,
        "args": args,
    }
    (factory.project.harnesses / "scripted.json").write_text(json.dumps(profile, indent=2) + "\n")
    return "scripted"


def _python() -> str:
    """Return the command with which the demo's checks run Python."""
    return "python3" if shutil.which("python3") else sys.executable


def _test_file(card: DemoCard) -> str:
    """Return the source of a unittest module that tests the card's cases."""
    function = card.cases[0][0].partition("(")[0]
    tests = (
        f"    def test_{function}_{number}(self):\n        self.assertEqual({call}, {expected})\n"
        for number, (call, expected) in enumerate(card.cases, 1)
    )
    return (
        f"import unittest\n\nfrom {card.module} import {function}\n\n\n"
        f"class Test{function.title()}(unittest.TestCase):\n" + "\n".join(tests)
    )
