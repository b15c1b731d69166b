"""Runs the night, until only the card that never ends is at work."""

import sys
from pathlib import Path

from docs.sample_night.cards import CARDS, SHOP
from tests.kit.project import Project, wait_until

PRICES = {"small": {"input": 1, "output": 5}, "large": {"input": 3, "output": 15}}


def run_night(folder: Path) -> Project:
    """Return the shop in the morning. Its daemon still runs, so `close` the project."""
    project = Project(folder, None, "shop")
    project.installed = True
    project.create(SHOP, daily_budget_usd=5, model="small", prices=PRICES, consult="never")
    agent = str(Path(__file__).with_name("agent.py"))
    project.add_profile(
        "script", command=sys.executable, stream="claude", args=[agent], model_args=["{model_id}"]
    )
    project.configure(
        agent="script",
        pool=[{"model": name} for name in PRICES],
        checks=[{"name": "test", "command": "pytest --ignore test_cart.py"}],
    )
    for card in CARDS:
        project.task(card.title, *card.flags)
    project.spawn("start")
    for number in range(1, 6):
        project.run("wait", number)
    wait_until(lambda: project.events("step.started", card=6))
    return project
