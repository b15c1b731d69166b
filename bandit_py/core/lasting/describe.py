"""Says which lasting checks are broken, and by what."""

from collections.abc import Iterable, Sequence

from bandit_py.core import events as e
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.lasting.state import LastingState
from bandit_py.core.text import list_some, one_line

MAX_NAMED = 20


def name_checks(checks: Iterable[BrokenCheck]) -> str:
    """Return the checks' names with their cards, as in "hidden check 1 of card 7"."""
    return list_some([f"{check.name} of card {check.card}" for check in checks], MAX_NAMED)


def describe_breaks(checks: Sequence[BrokenCheck]) -> str:
    """Return a clause on what a change does to earlier cards' checks."""
    clauses = []
    if red := [check for check in checks if not check.needs_edits]:
        clauses.append(f"it breaks {name_checks(red)}")
    if edited := [check for check in checks if check.needs_edits]:
        clauses.append(f"it edits or drops tests of {name_checks(edited)}")
    return ", and ".join(clauses)


def describe_result(event: e.LastingChecked) -> str:
    """Return one line on how the landed cards' checks stand on a target."""
    place = f"{event.branch} at {event.tip[:8]}"
    if event.broken:
        return f"red on {place}: {name_checks(event.broken)}. See: factory report"
    return f"no check of a landed card is red on {place}"


def describe_broken(lasting: LastingState) -> list[str]:
    """Return a line for each commit that has broken landed cards' checks, with what to do."""
    groups: dict[tuple[str, str | None], list[BrokenCheck]] = {}
    for target, checks in lasting.broken.items():
        for check in checks:
            if check.card in lasting.cards.get(target, ()):
                groups.setdefault((target, check.commit), []).append(check)
    lines = []
    for (target, commit), group in groups.items():
        first = group[0]
        since = ", and even where it landed"
        if commit:
            since = f" since commit {commit[:8]} ({one_line(first.subject or '', 80)})"
        lines.append(
            f"Red on {target}{since}: {name_checks(group)}. "
            f"Mend it, or retire that card's checks: factory edit {first.card} --once"
        )
    return lines
