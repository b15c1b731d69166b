"""Lists, for the actor of a card that came back, what landed first and why."""

from bandit_py.core import events as e
from bandit_py.core.events.results import Work
from bandit_py.core.text import one_line
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits

MAX_COMMITS = 12
MAX_PATHS = 100


def landed_first(context: StepContext, start: Work) -> list[str]:
    """Describe the newest commits that `start` took in from the target, oldest first.

    With a conflict, those are the ones that changed its files. A card's commit is described by the
    card, and any other by its subject.
    """
    earlier = context.card.attempt.work
    last = context.card.dialogue.last_event
    broke_a_check = isinstance(last, e.CardReturned) and not last.conflicts
    if earlier is None or earlier.base == start.base or not (start.conflicts or broke_a_check):
        return []
    paths = [] if broke_a_check else start.conflicts[:MAX_PATHS]
    listing = context.services.git.run(
        "rev-list",
        "--no-merges",
        "--no-commit-header",
        "--format=%H %s",
        f"--max-count={MAX_COMMITS}",
        "--reverse",
        f"{earlier.base}..{start.base}",
        "--",
        *(f":(literal){path}" for path in paths),
    )
    found = (line.partition(" ") for line in commits.printable_path(listing).split("\n") if line)
    return [
        f"{commit[:12]} {context.landed_cards.get(commit) or one_line(subject, 200)}"
        for commit, _, subject in found
    ]
